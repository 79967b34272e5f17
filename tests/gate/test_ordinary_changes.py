"""Everyday work on an eval, which must not be blocked or charged for."""

import pytest

from tests.gate.test_ways_round import recorded
from tests.support.model_server import last_text
from tests.support.workspace import app, numbered, wrong_on

TONE, TOOL, SOME = ({"type": "contains", "value": word} for word in ("tone", "tool", "some"))


@pytest.mark.parametrize("graders", [[TOOL, TONE], [SOME, TONE, TOOL], [TONE | {"name": "manner"}, TOOL]])
def test_graders_can_be_reordered_added_and_renamed(workspace, graders):
    answer = app("'some tool' if inputs['n'] < 10 else 'some tone tool'")
    recorded(workspace, numbered(40), answer, graders=[TONE, TOOL])
    workspace.configure(graders=graders)
    workspace.cases(numbered(40)[::-1])
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["change"]) == ("allow", 0)


@pytest.mark.parametrize("edit", ["", "# reworded\n"])
def test_a_new_grader_of_a_field_that_some_outputs_always_lacked_is_no_regression(workspace, edit):
    answer = app("{'total': 'right', 'nonce': os.urandom(8).hex()} | ({'unit': 'EUR'} if inputs['n'] > 9 else {})")
    total = {"type": "exact", "field": "total"}
    recorded(workspace, numbered(40), answer, graders=[total])
    workspace.configure(graders=[total, {"type": "exact", "field": "unit", "value": "EUR"}])
    workspace.write("app.py", edit + answer)
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["baseline"]) == ("allow", 0.75)


def test_a_new_format_does_not_shrink_a_graders_row_to_the_cases_that_failed(workspace):
    length = {"type": "length", "max_characters": 99}
    recorded(workspace, numbered(40), wrong_on(range(5)), graders=[{"type": "exact"}, length])
    workspace.write("app.py", app("{'answer': 'wrong' if inputs['n'] < 5 else 'right'}"))
    workspace.configure(graders=[{"type": "exact", "field": "answer"}, length])
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["graders"]["exact answer"]["cases"]) == ("allow", 40)


def test_cases_own_graders_can_follow_a_new_format(workspace):
    recorded(workspace, numbered(20, graders=[{"type": "exact"}]), graders=[])
    workspace.cases(numbered(20, graders=[{"type": "exact", "field": "answer"}]))
    workspace.write("app.py", app("{'answer': 'right'}"))
    assert workspace.check()["verdict"] == "allow"


def test_splitting_a_category_does_not_trip_the_floor_that_follows_it(workspace):
    gate = {"categories": {"all": {"min_score": 0.8}}}
    recorded(workspace, numbered(40), wrong_on(range(4)), gate=gate)
    workspace.cases(numbered(40, lambda n: "hard" if n < 8 else "easy"))
    workspace.configure()
    assert workspace.check()["verdict"] == "allow"


def test_a_floor_that_can_only_warn_costs_no_reruns(workspace):
    recorded(workspace, numbered(50), wrong_on(range(3)), gate={"min_score": 0.95})
    assert workspace.check()["calls"]["target"] == 50


def test_a_block_that_no_score_caused_is_not_checked_for_drift(workspace, model):
    model.reply = lambda body: "wrong" if last_text(body) == "new 5" else "right"
    cases = numbered(20, lambda n: "pair" if n < 2 else "plain")
    workspace.cases(cases)
    workspace.prompted(model, "old {{ n }}")
    workspace.record()
    workspace.cases(cases[2:])
    workspace.write("prompt.md", "new {{ n }}")
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["calls"]["target"]) == ("block", 18 + 2)


@pytest.mark.parametrize("command", [["run", "--trials", "1"], ["check", "--baseline", "baseline.json"]])
@pytest.mark.parametrize(("broken", "expected"), [(1, "allow"), (6, "block")])
def test_a_baseline_of_single_trials_serves(workspace, command, broken, expected):
    recorded(workspace, [case | {"critical": case["n"] == 39} for case in numbered(40)])
    assert workspace.call(*command, "--out", "next.json").code == 0
    workspace.write("baseline.json", workspace.read("next.json"))
    workspace.write("app.py", wrong_on(range(broken)))
    assert workspace.check()["verdict"] == expected


def test_a_lone_graders_score_is_the_suites(workspace):
    recorded(workspace, numbered(20))
    workspace.cases(numbered(30))
    workspace.write("app.py", wrong_on(range(20, 30)))
    verdict = workspace.check()
    assert verdict["graders"]["exact"]["candidate"] == verdict["overall"]["candidate"] == 1


def test_many_tiny_categories_are_too_thin_to_protect(workspace):
    recorded(workspace, numbered(60, lambda n: f"intent {n // 2}"), gate={"alpha": 0.005})
    assert "too few cases to protect" in workspace.check()["warnings"][0]
