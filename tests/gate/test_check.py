"""Floors, critical cases and unscored trials, through `evalfence check`."""

import pytest

from tests.support.model_server import error, last_text
from tests.support.workspace import app, numbered, wrong_on


def by_size(n):
    return "discount" if n < 2 else "plain"


def changed(workspace, cases, before, after, **settings):
    workspace.cases(cases)
    workspace.configure(**settings)
    workspace.write("app.py", wrong_on(before))
    workspace.record()
    workspace.write("app.py", wrong_on(after))
    return workspace.check()


def test_a_small_category_that_breaks_whole_blocks_and_only_moved_cases_run_again(workspace):
    verdict = changed(workspace, numbered(50, by_size), [], [0, 1])
    assert verdict["verdict"] == "block"
    assert verdict["overall"]["candidate"] == 0.96
    assert verdict["categories"]["discount"]["rule"] == "count"
    assert verdict["calls"]["target"] == 54
    assert [(case["id"], case["kind"]) for case in verdict["moved"]] == [("c0", "broke"), ("c1", "broke")]


def test_each_score_has_its_interval(workspace):
    overall = changed(workspace, numbered(10), range(3), range(3))["overall"]
    assert [round(end, 2) for end in overall["candidate_interval"]] == [0.40, 0.89]
    assert "70%&nbsp;<sub>40&#8209;89</sub>" in workspace.read("comment.md")


def test_a_category_that_fails_on_both_sides_or_is_too_thin_is_warned_about(workspace):
    verdict = changed(workspace, numbered(50, lambda n: "lone" if n == 49 else by_size(n)), [0, 1], [0, 1])
    failing, thin = verdict["warnings"]
    assert verdict["verdict"] == "allow"
    assert all(part in failing for part in ("`discount` scores 0% on 2 cases", "96%", "needs 5 cases"))
    assert all(part in thin for part in ("`lone`", "too few cases"))


@pytest.mark.parametrize("gate", [{"min_score": 0.99}, {"categories": {" Discount": {"min_score": 1}}}])
def test_a_floor_blocks_inside_the_margin(workspace, gate):
    verdict = changed(workspace, numbered(50, by_size), [], [0], gate=gate)
    assert verdict["verdict"] == "block"
    assert "under its floor" in verdict["reasons"][0]
    assert "blocks: floor" in workspace.read("comment.md")


def test_a_score_near_its_floor_gets_all_its_trials(workspace):
    near = changed(workspace, numbered(50), [0], [0], gate={"min_score": 0.95})
    far = changed(workspace, numbered(50), [0], [0], gate={"min_score": 0.5})
    assert (near["calls"]["target"], far["calls"]["target"]) == (150, 50)


def test_a_floor_that_the_baseline_missed_is_a_warning_until_it_is_raised(workspace):
    verdict = changed(workspace, numbered(20), range(5), range(5), gate={"min_score": 0.8})
    assert verdict["verdict"] == "allow"
    assert "which the baseline missed too" in verdict["warnings"][0]
    workspace.configure(gate={"min_score": 0.9})
    assert workspace.check()["verdict"] == "block"


def test_a_critical_case_runs_five_times_and_blocks_alone(workspace):
    cases = numbered(30)
    cases[7]["critical"] = True
    verdict = changed(workspace, cases, [], [7])
    assert verdict["reasons"] == ["1 critical case broke: `c7`."]
    assert (verdict["moved"][0]["baseline"], verdict["moved"][0]["candidate"]) == ([1] * 5, [0] * 5)


def test_a_new_critical_case_must_pass(workspace):
    changed(workspace, numbered(10), [], [10])
    workspace.cases([*numbered(10), numbered(11, critical=True)[10]])
    assert workspace.check()["reasons"] == ["1 new critical case did not pass: `c10`."]
    assert "`c10`" in workspace.read("comment.md").partition("Failing")[2]


def test_with_one_trial_nothing_is_run_again(workspace):
    changed(workspace, numbered(20), [], range(8))
    verdict = workspace.check("--trials", "1")
    assert (verdict["verdict"], verdict["calls"]["target"]) == ("block", 20)


def test_a_target_that_crashes_on_every_case_blocks_and_stores_no_baseline(workspace):
    changed(workspace, numbered(4), [0, 1], [0, 1])
    workspace.write("app.py", app("1 / 0"))
    assert "ZeroDivisionError" in workspace.check()["reasons"][0]
    done = workspace.call("run", "--out", "other.json")
    assert done.code == 3
    assert not (workspace.folder / "other.json").exists()


def test_each_of_several_graders_is_a_slice_of_its_own(workspace):
    workspace.cases(numbered(30))
    workspace.configure(graders=[{"type": "contains", "value": word, "name": word} for word in ("tone", "tool")])
    workspace.write("app.py", app("'tool' if inputs['n'] < 10 else 'tone tool'"))
    workspace.record()
    workspace.write("app.py", app("'' if inputs['n'] < 10 else 'tone tool'"))
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["change"]) == ("block", 0)
    assert [name for name, row in verdict["graders"].items() if row["blocks"]] == ["tool"]


def test_accepting_lets_a_block_through_and_says_who(workspace):
    changed(workspace, numbered(10), [], range(10))
    assert workspace.check("--accept", "maintainer")["accepted_by"] == "maintainer"
    assert "Accepted by `maintainer`" in workspace.read("comment.md")


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize(
    ("down", "wrong", "expected"),
    [([0], [], "allow"), (range(8), [], "error"), ([0], range(10, 20), "block"), (range(16), range(16, 30), "error")],
)
def test_unscored_trials_leave_a_verdict_only_if_they_could_not_change_it(workspace, model, down, wrong, expected):
    def reply(body):
        version, n = last_text(body).split()
        if version == "new" and int(n) in down:
            return error(503, "overloaded")
        return "wrong" if version == "new" and int(n) in wrong else "right"

    model.reply = reply
    workspace.cases(numbered(30))
    workspace.prompted(model, "old {{ n }}")
    workspace.record()
    workspace.write("prompt.md", "new {{ n }}")
    verdict = workspace.check("--accept", "maintainer") if expected == "error" else workspace.check()
    assert verdict["verdict"] == expected
    assert "scored" in " ".join(verdict["reasons"] + verdict["warnings"])


@pytest.mark.usefixtures("quick_retries")
def test_trials_that_the_baseline_lost_are_asked_for_again(workspace, model):
    model.reply = lambda body: error(503, "overloaded") if int(last_text(body).split()[1]) < 8 else "right"
    workspace.cases(numbered(30))
    workspace.prompted(model, "old {{ n }}")
    workspace.record()
    model.reply = lambda body: "right"
    workspace.write("prompt.md", "new {{ n }}")
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["cases"]) == ("allow", 30)
