"""Verdicts that the real gate gives on made-up runs."""

import json
from datetime import UTC, datetime, timedelta

from evalfence.gate.comparison import Comparison
from evalfence.gate.experiment import Experiment, Variant
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.check import compare, conclude
from evalfence.pipeline.stops import KeyMissing
from evalfence.records.policy import Policy
from evalfence.records.run import Bill, GraderInfo, Milestone, Run, Spend, TargetInfo
from evalfence.records.trials import Case, CaseRun, Grade, Output, Trial
from evalfence.report.render import verdict_reports
from evalfence.report.views.verdict import Setting, View

NOW = datetime(2026, 3, 20, 12, tzinfo=UTC)
ON_GITHUB = Setting(
    command="evalfence check --base 4f2a9c1d07be",
    full_report="https://github.com/acme/support/actions/runs/1#artifacts",
    accept_with="add the label `evalfence-accept`",
)
TEAMS = ["billing", "refund", "shipping", "login"]


def page(verdict):
    return verdict_reports(View(verdict))["html"]()


def entry(number, category, answers, expected=None):
    expected = category if expected is None else expected
    trials = []
    for answer in answers:
        right, label = answer == expected, expected if len(expected) < 40 else None
        reason = "" if right else f"expected {expected[:40]}, got {answer[:40]}"
        grade = Grade("exact", float(right), reason, wanted=label, found=None if right else answer[:40])
        trials.append(Trial(float(right), Output(answer, cost=0.0002, latency=0.4), grades=(grade,)))
    inputs = {"text": f"Ticket {number}: I need some help with my order, please."}
    case = Case(f"t{number}", inputs, expected, category, file="evals/cases.jsonl", line=number + 1)
    return CaseRun(case, graders=("exact",), trials=trials)


def run(entries, old=False, grader=None):
    target = TargetInfo("model", "openai/small", "old" if old else "new")
    made = Run("support", NOW - timedelta(days=2 * old), "4f2a9c1d07be" if old else "b81e0d3", "", target, {}, Policy())
    made.graders, made.cases = {"exact": grader or GraderInfo("exact", "exact")}, entries
    made.bill = Bill(Spend(len(entries), 0.0002 * len(entries)), seconds=12)
    scores = enumerate([0.86, 0.88, 0.87, 0.92, 0.95, 0.94] * old)
    made.history = [Milestone(f"{n}c0ffee", NOW - timedelta(days=30 - 4 * n), score, 40) for n, score in scores]
    return made


def tickets(wrong, count=40, teams=TEAMS):
    """Each wrong ticket goes to the team before its own."""
    return [entry(n, teams[n % len(teams)], [teams[(n - (n in wrong)) % len(teams)]] * 3) for n in range(count)]


def gated(before, after):
    return compare(run(before, old=True), run(after))


def first(candidate):
    return conclude(Comparison.of(None, candidate))


def allow():
    return gated(tickets({2, 7}), tickets({2, 4, 11}))


def block():
    return gated(tickets({2, 7}), tickets({2, *range(1, 30, 4)}))


def accepted():
    return block().accepted("octocat")


def error():
    after = tickets(set())
    for each in after[5:]:
        each.trials = [Trial(None, error="openai/small answered 503 five times")]
    return gated(tickets(set()), after)


def early_error():
    return Verdict("support", [KeyMissing("OPENAI_API_KEY is not set.")])


def first_run():
    return first(run(tickets({2, 6, 7})))


def many_categories():
    teams = [f"intent_{n:02}" for n in range(77)]
    stray = set(range(0, 770, 31))
    return gated(tickets({5, 300}, 770, teams), tickets({*stray, *range(12, 770, 77)}, 770, teams))


def many_moved():
    return gated(tickets(set(range(1700, 2000)), 4000), tickets(set(range(1700)), 4000))


def rewritten(old, new, count=8):
    before, after = ([entry(n, "all", [text] * 3, old) for n in range(count)] for text in (old, new))
    return gated(before, after)


def long_outputs():
    def order(price):
        return json.dumps({"items": [{"sku": f"A{n}", "price": price if n == 31 else 5} for n in range(60)]})

    def letter(days):
        filler = " ".join(f"Step {n} is to check the parcel against the list that came with it." for n in range(20))
        return f"{filler} You may return it within {days} days. {filler}"

    sides = [(order(5), order(500)), (letter(30), letter(14))] * 4
    before, after = ([entry(n, "all", [pair[s]] * 3, pair[0]) for n, pair in enumerate(sides)] for s in (0, 1))
    return gated(before, after)


def judged(trust, scores, agreement=None, pass_score=1):
    entries = tickets(set(), len(scores))
    for each, given in zip(entries, scores, strict=True):
        each.trials = [Trial(s, Output("Hello"), grades=(Grade("tone", s, "It reads as polite."),)) for s in given]
    return first(run(entries, grader=GraderInfo("tone", "judge", trust, agreement, pass_score)))


MAIN = [allow, block, accepted, error, early_error, first_run, long_outputs]


def experiment():
    variants = []
    for name, cost, wrong in (("openai/mini", 0.00005, {2, 7, 8}), ("openai/nano", 0.00001, set(range(16)))):
        entries = tickets(wrong)
        for trial in (trial for each in entries for trial in each.trials):
            trial.output.cost = cost
        variants.append(Variant(name, gated(tickets({2, 7}), entries)))
    return Experiment(first(run(tickets({2, 7}))), variants)
