"""A support agent's runs: conversations, tool calls, long answers and ids that share a prefix."""

from datetime import timedelta

from evalfence.gate.experiment import Experiment, Variant
from evalfence.pipeline.check import compare
from evalfence.records.structs import replace
from evalfence.records.trials import Case, CaseRun, Grade, Output, ToolCall, Trial
from tests.report import verdicts

PREFIX = "support/agent/regressions/2026-03/customer-asks-for-a-refund-after-the-parcel-was-returned/"
SYSTEM = "You are the support agent of a shop. Be brief, and never promise what the policy does not allow. " * 8
STEPS = [f"Step {n} is to check the parcel against the list that came with it." for n in range(70)]


def letter(days=30, who="we"):
    """About 1,000 words."""
    return " ".join([*STEPS[:5], f"Return it within {days} days.", *STEPS[5:65], f"Then {who} pay.", *STEPS[65:]])


def entry(number, amount=49.9, text=None, reason=""):
    messages = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": "Hello, I have a problem with an order."},
        {"role": "assistant", "content": "I am sorry to hear that. Which order is it?"},
        {"role": "user", "content": [{"type": "text", "text": f"Please refund order A-{number}. It came broken."}]},
    ]
    arguments = {"order": f"A-{number}", "note": "The customer says that it came broken.", "amount": amount}
    calls = (ToolCall("find_order", {"order": f"A-{number}"}), ToolCall("refund", arguments))
    output = Output(text or letter(), calls, cost=0.012, latency=1.4)
    score = float(not reason)
    trials = [Trial(score, output, grades=(Grade("tool_calls", score, reason or "called find_order, refund"),))] * 3
    category = ("refunds", "returns", "billing")[number % 3]
    case = Case(f"{PREFIX}{number}", {"messages": messages}, None, category, file="evals/agent.jsonl", line=number + 1)
    return CaseRun(case, graders=("exact",), trials=trials)


def overpaid(number):
    return entry(number, 499.0, reason="refund.amount: expected 49.9, got 499.0")


def baseline():
    """The fourth version, with the history of the three before it."""
    last = None
    for version, wrong in enumerate([{1, 2, 5}, {1, 2}, {1}, set()]):
        cases = [overpaid(n) if n in wrong else entry(n, text=letter(27 + version)) for n in range(24)]
        run = verdicts.run(cases)
        run.target = replace(run.target, fingerprint=str(version))
        run.created -= timedelta(days=20 - 5 * version)
        last = compare(last, run).candidate if last else run
    return last


def block():
    cases = [entry(n) for n in range(24)]
    for number in (0, 6, 9, 12):
        cases[number] = overpaid(number)
    cases[3] = entry(3, text=letter(14, "you"), reason="The policy allows 30 days, and the shop pays.")
    cases.append(entry(24, reason="called find_order, refund; a call of notify is missing"))
    return compare(baseline(), verdicts.run(cases))


def saying(text):
    """A block in which every text of the cases and their answers, other than ids and categories, holds this one."""

    def side(score):
        said = f"{text}{score}"
        output = Output(said, (ToolCall(text, {text: said}),), context=[said], tool_results=(said,), reasoning=said)
        trials = [Trial(score, output, grades=(Grade("exact", score, said, wanted=text),))] * 3
        messages = [{"role": text, "content": text}, {"role": "user", "content": text}]
        cases = [Case(f"c{n}", {"messages": messages, text: n}, text, "all") for n in range(6)]
        return [CaseRun(case, graders=("exact",), trials=trials) for case in cases]

    return verdicts.gated(side(1), side(0))


def experiment(baseline_cost=12.0):
    """Costs are per 1,000 cases. The third variant is the cheapest that passes."""

    def priced(cost, wrong=(), error=None):
        cases = [overpaid(n) if n in wrong else entry(n) for n in range(24)]
        for each in cases:
            each.trials[0].output.cost = cost / 1000
            if error:
                each.trials = [Trial(None, error=error)]
        return verdicts.run(cases)

    base = priced(baseline_cost, {4})
    runs = {
        "openai/nano with prompts/support-agent-short.md": priced(0.08, range(10)),
        "anthropic/medium with prompts/support-agent-short.md": priced(0.45),
        "openai/mini with prompts/support-agent-short.md": priced(0.21, {4}),
        "openai/retired with prompts/support-agent-short.md": priced(0, error="404: the model does not exist"),
    }
    return Experiment(verdicts.first(base), [Variant(name, compare(base, run)) for name, run in runs.items()])
