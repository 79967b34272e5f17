"""Chains of merged changes, in which each check's run is the next baseline."""

from tests.gate.test_ways_round import RULES, recorded
from tests.support.workspace import app, numbered, wrong_on


def merged(workspace, source, *arguments):
    workspace.write("app.py", source)
    verdict = workspace.check("--out", "next.json", *arguments)
    workspace.write("baseline.json", workspace.read("next.json"))
    return verdict


def test_single_trials_report_the_scores_that_were_measured(workspace):
    recorded(workspace, numbered(50))
    rows = [merged(workspace, wrong_on(range(lost)), "--trials", "1")["overall"] for lost in (1, 2, 3)]
    assert [(row["baseline"], row["candidate"]) for row in rows] == [(1, 0.98), (0.98, 0.96), (0.96, 0.94)]


def test_partial_scores_that_slip_on_a_few_cases_add_up(workspace):
    workspace.write("rules.py", "def fine(output, case):\n    return output\n")
    recorded(workspace, numbered(20), app("1"), graders=[RULES])
    verdicts = [merged(workspace, app(f"{score} if inputs['n'] < 4 else 1")) for score in (0.85, 0.7)]
    assert [verdict["findings"][0]["code"] for verdict in verdicts] == ["no-regression", "losses-add-up"]
