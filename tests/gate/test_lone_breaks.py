"""Breaks that block with no margin, and the flakiness that must not pass for them."""

import pytest

from tests.support.workspace import app, numbered, wrong_on


def scripted(results):
    """An app whose first case gets these results in turn, over and over. `1` passes and `x` crashes."""
    answer = "{'1': 'right', '0': 'wrong'}[next(results)] if inputs['n'] == 0 else 'right'"
    return f"import itertools\nresults = itertools.cycle({results!r})\n" + app(answer)


def changed(workspace, before, after, critical=False, **gate):
    workspace.cases([case | {"critical": critical and case["n"] == 0} for case in numbered(30)])
    workspace.configure(gate=gate)
    workspace.write("app.py", scripted(before))
    workspace.record("--concurrency", "1")
    workspace.write("app.py", scripted(after) + "# changed\n")
    return workspace.check("--concurrency", "1")


def codes(verdict):
    return [finding["code"] for finding in verdict["findings"]]


@pytest.mark.parametrize("before", ["1", "0"])
def test_a_new_crash_blocks_alone(workspace, before):
    verdict = changed(workspace, before, "x")
    assert (codes(verdict), verdict["calls"]["target"]) == (["new-crashes", "crashes"], 34)
    assert "KeyError" in verdict["reasons"][0]


@pytest.mark.parametrize(("before", "after"), [("1", "xxxx1"), ("11x", "x"), ("x", "x")])
def test_a_crash_that_comes_and_goes_or_is_old_does_not(workspace, before, after):
    assert changed(workspace, before, after)["verdict"] == "allow"


@pytest.mark.parametrize(
    ("before", "after", "limit", "expected"),
    [("1", "0", 0, "block"), ("1", "0", 1, "allow"), ("1", "00001", 0, "allow"), ("110", "0", 0, "allow")],
)
def test_max_broken_counts_confirmed_breaks_only(workspace, before, after, limit, expected):
    assert changed(workspace, before, after, max_broken=limit)["verdict"] == expected


@pytest.mark.parametrize(("after", "expected"), [("0000001", "allow"), ("0", "block")])
def test_max_broken_takes_more_trials_of_a_case_that_was_once_flaky(workspace, after, expected):
    changed(workspace, "011", "1", max_broken=0)
    workspace.record("--baseline", "baseline.json")
    workspace.write("app.py", scripted(after))
    assert workspace.check("--concurrency", "1")["verdict"] == expected


def test_fixes_do_not_pay_for_breaks_under_max_broken_and_it_cannot_be_dropped(workspace):
    workspace.cases(numbered(30))
    workspace.configure(gate={"max_broken": 0})
    workspace.write("app.py", wrong_on([1, 2, 3]))
    workspace.record()
    workspace.configure()
    workspace.write("app.py", wrong_on([0]))
    assert codes(workspace.check()) == ["over-max-broken", "gate-loosened"]


def test_under_max_broken_the_case_that_would_break_cannot_be_dropped(workspace):
    changed(workspace, "1", "1", max_broken=0)
    workspace.write("app.py", wrong_on([0]))
    workspace.cases(numbered(30)[1:])
    assert codes(workspace.check()) == ["removal-hides-drop"]


@pytest.mark.parametrize(
    ("before", "after", "expected", "calls"),
    [
        ("1", "0", "block", 34),
        ("1", "00001", "block", 49),
        ("11110", "00101", "allow", 49),
        ("11110", "0", "block", 49),
        ("11010", "0", "block", 49),
        ("11010", "01", "allow", 34),
    ],
)
def test_a_critical_case_blocks_on_a_fall_beyond_its_own_flakiness(workspace, before, after, expected, calls):
    verdict = changed(workspace, before, after, critical=True)
    assert (verdict["verdict"], verdict["calls"]["target"]) == (expected, calls)


def test_a_critical_case_with_a_flaky_history_does_not_block_after_one_lucky_baseline(workspace):
    changed(workspace, "10100", "1", critical=True)
    workspace.record("--baseline", "baseline.json")
    workspace.write("app.py", scripted("00101"))
    assert workspace.check("--concurrency", "1")["verdict"] == "allow"


def test_a_quarantined_case_cannot_block_and_is_still_shown(workspace):
    verdict = changed(workspace, "1", "x", critical=True, quarantine=["c0"], max_broken=0, min_score=1)
    assert (codes(verdict), verdict["overall"]["cases"]) == (["no-regression", "crashes", "quarantined"], 29)
    assert "In quarantine and left out of the verdict, with a score of 0%" in workspace.read("comment.md")


@pytest.mark.parametrize(("before", "expected"), [("1", "block"), ("101", "allow"), ("0", "allow")])
def test_putting_a_passing_case_in_quarantine_needs_accepting(workspace, before, expected):
    changed(workspace, before, before)
    workspace.configure(gate={"quarantine": ["c0"]})
    assert workspace.check()["verdict"] == expected


def test_a_suite_that_is_all_in_quarantine_compares_nothing(workspace):
    verdict = changed(workspace, "1", "1", quarantine=[f"c{n}" for n in range(30)])
    assert codes(verdict)[0] == "no-shared-cases"


def test_an_unknown_id_in_quarantine_is_refused(workspace):
    workspace.cases(numbered(3))
    workspace.write("app.py", wrong_on([]))
    workspace.configure(gate={"quarantine": ["c11"]})
    assert "no case has the id `c11`. Did you mean `c1`?" in workspace.refusal()


def test_copies_of_one_input_count_once(workspace):
    workspace.cases(numbered(20) + [case | {"id": f"copy{case['n']}", "n": 0} for case in numbered(5)])
    workspace.configure()
    workspace.write("app.py", wrong_on([]))
    workspace.record()
    workspace.write("app.py", wrong_on([0]))
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["broke"], len(verdict["moved"])) == ("allow", 1, 6)
