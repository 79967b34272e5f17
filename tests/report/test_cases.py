"""What the comment and the terminal say of a case."""

import json

import pytest

from evalfence.pipeline.check import compare
from evalfence.records.trials import ToolCall
from evalfence.report.render import experiment_reports, experiment_terminal, markdown, terminal
from evalfence.report.views.request import brief_request
from evalfence.report.views.verdict import Setting, View
from tests.calibration.conftest import Bench
from tests.report import agents, verdicts
from tests.support.workspace import app, numbered, wrong_on

FORMATS = pytest.mark.parametrize("render", [markdown, terminal])


def signed(text, sign):
    return " ".join(line for line in text.splitlines() if line.strip().startswith(sign))


@FORMATS
def test_an_agents_case_has_the_request_the_changed_argument_and_its_whole_id(render):
    text = render(View(agents.block()))
    assert "Please refund order A-0." in text
    assert "You are the support agent" not in text
    assert "amount: 49.9" in signed(text, "-")
    assert all(part in signed(text, "+") for part in ("amount: 499.0", "within 14 days", "Then you pay"))
    assert all(f"{agents.PREFIX}{number}" in text for number in (0, 3, 6, 9, 12, 24))
    assert (text.count("4 of them failed for the same reason"), text.count("expected 49.9, got 499.0")) == (1, 1)
    assert "Added or edited, and not passing: 1 case" in text


@FORMATS
@pytest.mark.parametrize("words", [100, 5000])
def test_a_changed_argument_is_shown_however_long_the_call(render, words):
    sides = [[agents.entry(n) for n in range(6)], [agents.overpaid(n) for n in range(6)]]
    for entry in (*sides[0], *sides[1]):
        output = entry.trials[0].output
        output.tool_calls = (ToolCall("email", {"body": "word " * words}), *output.tool_calls)
    assert "amount: 499.0" in signed(render(View(verdicts.gated(*sides))), "+")


def test_huge_tool_calls_that_did_not_change_leave_the_comment_room_for_the_case():
    sides = [
        [agents.entry(n, text=text, reason=why) for n in range(6)] for text, why in (("Yes.", ""), ("No.", "Curt"))
    ]
    for entry in (*sides[0], *sides[1]):
        entry.trials[0].output.tool_calls = (ToolCall("email", {"body": "word " * 50_000}),)
    comment = markdown(View(verdicts.gated(*sides)))
    assert "No." in signed(comment, "+")
    assert "more characters" in comment


@FORMATS
def test_without_case_text_no_part_of_a_case_is_given(render):
    verdict = agents.saying("private")
    assert "private" in render(View(verdict))
    assert "private" not in render(View(verdict, Setting(case_text=False)))


@FORMATS
@pytest.mark.parametrize(("cases", "labels"), [(20, 5), (100, 33)], ids=["a row", "the reason"])
def test_without_case_text_no_expected_answer_is_named(render, cases, labels):
    names = [f"private{n}" for n in range(labels)]
    sides = [verdicts.tickets(wrong, cases, names) for wrong in ((), set(range(1, cases, labels)))]
    for entry in (*sides[0], *sides[1]):
        entry.case.category = "all"
    verdict = verdicts.gated(*sides)
    assert verdict.labels["private1"].blocks
    assert "private" not in render(View(verdict, Setting(case_text=False)))


def test_a_conversation_in_a_cell_is_cut_to_the_last_request_and_what_led_up_to_it():
    turns = [{"role": ("user", "assistant")[n % 2], "content": f"turn {n}"} for n in range(7)]
    fields = brief_request({"messages": json.dumps(turns)})
    assert [field.text for field in fields] == ["… 4 earlier turns", "turn 4", "turn 5", "turn 6"]


def test_a_past_point_of_the_history_is_the_score_that_its_report_gave():
    verdict = agents.block()
    following = compare(verdict.candidate, verdicts.run(verdict.candidate.cases)).candidate
    assert following.history[-1].score == verdict.overall.candidate
    assert following.history[-1].categories["refunds"].score == verdict.categories["refunds"].candidate


@pytest.mark.parametrize(("cost", "choice"), [(12, "openai/mini"), (0.2, "Baseline")])
def test_an_experiment_says_when_keeping_the_baseline_is_best(cost, choice):
    text = experiment_terminal(agents.experiment(cost), Setting())
    [chosen] = [line for line in text.splitlines() if line.endswith("best choice")]
    assert chosen.startswith(choice)
    keeps = choice == "Baseline"
    assert ("Keep the baseline" in text) == keeps
    data = json.loads(experiment_reports(agents.experiment(cost), Setting())["json"]())
    assert data["cheapest_passing"].startswith("openai/mini")
    assert (data["keep_baseline"], data["best_variant"]) == (keeps, None if keeps else data["cheapest_passing"])


def test_run_says_which_cases_failed_and_shows_whitespace_that_is_the_difference(workspace):
    workspace.cases([*numbered(5), {"id": "spaced", "n": 5, "expected": "a b"}])
    workspace.configure()
    workspace.write("app.py", app("{1: 'wrong', 5: 'a  b'}.get(inputs['n'], 'right')"))
    printed = workspace.call("run").printed
    assert all(part in printed for part in ("Not passing: 2 cases", "c1 (cases.jsonl:2)", 'expected "a·b", got "a··b"'))
    assert "c0" not in printed


def test_a_long_script_is_shown_up_to_the_turn_that_failed(workspace):
    script = [{"message": f"question {n}", "expected": f"answer {n}"} for n in range(1, 8)]
    workspace.cases([{"id": "chat", "user_turns": script, "critical": True}, {"id": "one", "user_turns": script[:1]}])
    workspace.configure()
    answer = "inputs['message'].replace('question', 'answer')"
    workspace.write("app.py", app(answer))
    workspace.record()
    workspace.write("app.py", app(f"{answer}.replace('5', 'five')"))
    workspace.check()
    comment = workspace.read("comment.md")
    assert all(part in comment for part in ("2 earlier turns", "user, turn 5  question 5", "2 later turns"))
    assert "answer five" in signed(comment, "+")


def test_retrieved_context_is_in_the_comment_only_where_it_changed(workspace):
    workspace.cases(numbered(6))
    workspace.configure(target={"python": "app.py:answer", "output": "text", "context": "found"})
    workspace.write("app.py", app("{'text': 'right', 'found': ['policy']}"))
    workspace.record()
    workspace.write("app.py", app("{'text': 'wrong', 'found': ['policy' if inputs['n'] else 'blog']}"))
    workspace.check()
    comment = workspace.read("comment.md")
    assert (comment.count("policy"), "blog" in signed(comment, "+")) == (1, True)


def test_view_opens_the_last_result_and_never_an_earlier_one(workspace, monkeypatch):
    opened = []
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert "no result to view" in workspace.refusal("view")
    workspace.cases(numbered(6))
    workspace.configure()
    workspace.write("app.py", wrong_on([]))
    workspace.record()
    workspace.write("app.py", wrong_on(range(5)))
    workspace.call("check", "--baseline", "baseline.json")

    assert "No browser could be started" in workspace.call("view").printed
    assert opened == [(workspace.folder / ".evalfence" / "last.html").as_uri()]
    assert "<h1>Blocked</h1>" in workspace.read(".evalfence/last.html")

    workspace.refusal("check", "--baseline", "missing.json")
    assert "no result to view" in workspace.refusal("view")


def test_a_case_with_a_reason_of_its_own_is_not_folded_behind_those_that_share_one():
    after = [*map(agents.overpaid, range(5)), agents.entry(5, text="No.", reason="It is curt.")]
    comment = markdown(View(verdicts.gated([agents.entry(n) for n in range(6)], after)))
    assert "It is curt." in comment.partition("<details>")[0]


def test_a_flagged_probe_leads_a_calibrations_findings_and_a_long_text_is_whole(workspace, model):
    bench = Bench(workspace, model)
    rows = bench.rows("dev", tp=10, fp=15, fn=15, tn=10)
    for row in rows:
        row["output"] += " and so on" * 600 + " the end" if "says-pass" in row["output"] else ""
    bench.labels(rows + bench.rows("dev", tn=2, question="short"))
    bench.result("--html", "r.html")
    page = workspace.read("r.html")
    assert page.partition("<h2>Findings</h2>")[2].partition("<li>")[2].startswith("The verbosity probe flagged")
    assert page.count("the end</dd>") >= 15
