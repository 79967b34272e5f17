"""A pull request that changes the eval itself."""

import pytest

from tests.support.workspace import app, numbered, wrong_on


def by_size(n):
    return "discount" if n < 2 else "plain"


@pytest.fixture
def suite(workspace):
    workspace.cases(numbered(40, by_size))
    workspace.configure()
    workspace.write("app.py", wrong_on([]))
    return workspace


def test_added_removed_and_edited_cases_are_listed_and_not_compared(suite):
    suite.record()
    cases = numbered(42, by_size)
    cases[5]["expected"] = "other"
    del cases[9]
    suite.cases(cases)
    verdict = suite.check()
    changes = verdict["changes"]
    assert (changes["added"], changes["removed"], changes["edited"]) == (["c40", "c41"], ["c9"], ["c5"])
    assert (verdict["verdict"], verdict["overall"]["cases"], verdict["overall"]["change"]) == ("allow", 38, 0)


def test_renamed_ids_and_categories_are_followed_with_their_floors(suite):
    suite.configure(gate={"categories": {"discount": {"min_score": 1}}})
    suite.record()
    suite.cases([case | {"id": f"x{case['n']}"} for case in numbered(40, lambda n: "rebate" if n < 2 else "plain")])
    suite.configure()
    assert suite.check()["verdict"] == "allow"
    suite.write("app.py", wrong_on([0]))
    assert suite.check()["reasons"] == ["`rebate` is 50% on 2 cases, under its floor of 100%."]


def test_moving_a_case_to_another_category_does_not_hide_a_wipe_out(suite):
    suite.record()
    suite.cases(numbered(40, lambda n: "discount" if n == 0 or n > 30 else "plain"))
    suite.write("app.py", wrong_on([0, 1]))
    assert suite.check()["categories"]["discount"]["blocks"]


def test_a_stricter_grader_regrades_the_baseline_and_is_no_regression(suite):
    suite.write("app.py", app("'right' if inputs['n'] > 12 else 'all right'"))
    suite.configure(graders=[{"type": "contains"}])
    suite.record()
    suite.configure()
    verdict = suite.check()
    assert (verdict["verdict"], verdict["overall"]["baseline"], verdict["overall"]["change"]) == ("allow", 0.675, 0)


@pytest.mark.parametrize(("lifted", "expected"), [(1, "allow"), (10, "block")])
def test_a_grader_edit_that_lifts_the_baseline_beyond_the_margin_is_a_loosening(suite, lifted, expected):
    suite.write("app.py", app(f"'all right' if inputs['n'] >= 40 - {lifted} else 'right'"))
    suite.record()
    suite.configure(graders=[{"type": "contains"}])
    verdict = suite.check()
    assert verdict["verdict"] == expected
    assert ("loosened" in verdict["reasons"][0]) == (expected == "block")


def test_a_loosening_in_a_module_that_the_grader_imports_is_seen_too(suite):
    suite.write("app.py", wrong_on(range(20, 30)))
    suite.write("rules.py", "import lists\n\ndef fine(output, case):\n    return output in lists.FINE\n")
    suite.write("lists.py", "FINE = ['right']")
    suite.configure(graders=[{"type": "python", "function": "rules.py:fine"}])
    suite.record()
    suite.write("lists.py", "FINE = ['right', 'wrong']")
    assert "loosened" in suite.check()["reasons"][0]


@pytest.mark.parametrize(("wrong", "expected"), [([], "allow"), (range(10, 20), "block")])
def test_old_outputs_that_a_new_grader_cannot_read_keep_their_scores(suite, wrong, expected):
    suite.record()
    suite.write("app.py", app(f"{{'answer': 'wrong' if inputs['n'] in {list(wrong)} else 'right', 'why': 'so'}}"))
    suite.configure(graders=[{"type": "exact", "field": "answer"}])
    verdict = suite.check()
    assert (verdict["verdict"], verdict["overall"]["baseline"]) == (expected, 1)


def test_a_grader_that_can_no_longer_pass_anything_does_not_blind_the_gate(suite):
    suite.record()
    suite.configure(graders=[{"type": "exact", "field": "anwser"}])
    assert suite.check()["verdict"] == "block"


def test_a_format_that_the_grader_did_not_follow_is_said_first(suite):
    suite.record()
    suite.write("app.py", app("'The answer is right, since so.'"))
    verdict = suite.check()
    assert verdict["verdict"] == "block"
    assert "40 of 40 broken cases have the right answer inside them" in verdict["reasons"][0]


def test_a_comparison_with_no_case_in_common_needs_accepting(suite):
    suite.record()
    suite.cases([case | {"id": f"x{case['n']}", "n": -1 - case["n"]} for case in numbered(40, by_size)])
    verdict = suite.check()
    assert verdict["verdict"] == "block"
    assert any("No case is the same" in reason for reason in verdict["reasons"])


@pytest.mark.parametrize(
    ("old", "new", "wrong"),
    [({"min_score": 0.99}, {}, [5]), ({}, {"tolerance": 0.5}, range(5, 13)), ({}, {"alpha": 1e-9}, range(5, 13))],
)
def test_the_stricter_of_the_two_gates_applies(suite, old, new, wrong):
    suite.configure(gate=old)
    suite.record()
    suite.configure(gate=new)
    suite.write("app.py", wrong_on(wrong))
    verdict = suite.check()
    assert verdict["verdict"] == "block"
    assert "loosens the gate" in verdict["warnings"][0]


SECOND = {"type": "contains", "value": "r", "name": "second"}


@pytest.mark.parametrize(
    "graders",
    [
        [{"type": "exact"}],
        [{"type": "exact"}, SECOND | {"categories": ["plain"]}],
        [SECOND, SECOND | {"name": "third"}],
    ],
)
def test_removing_narrowing_or_swapping_out_a_grader_needs_accepting(suite, graders):
    suite.configure(graders=[{"type": "exact"}, SECOND])
    suite.record()
    suite.configure(graders=graders)
    assert "removes the grader" in suite.check()["reasons"][0]


@pytest.mark.parametrize("cases", [numbered(40, by_size)[2:], numbered(40, lambda n: "plain")])
def test_removing_a_category_or_merging_it_away_needs_accepting(suite, cases):
    suite.record()
    suite.cases(cases)
    assert suite.check()["reasons"][0] == "This change removes the category `discount`."


@pytest.mark.parametrize("count", [39, 40])
def test_removing_a_critical_case_or_its_mark_needs_accepting(suite, count):
    suite.cases([*numbered(39, by_size), numbered(40, by_size, critical=True)[39]])
    suite.record()
    suite.cases(numbered(count, by_size))
    assert suite.check()["reasons"] == ["This change removes 1 critical case: `c39`."]


@pytest.mark.parametrize("edit", [False, True])
def test_changing_the_target_and_dropping_the_cases_that_it_breaks_needs_accepting(suite, edit):
    suite.record()
    cases = numbered(40, by_size)
    suite.cases(cases[:32] + [case | {"expected": "wrong"} for case in cases[32:] if edit])
    # Removed cases could be broken by the next pull request, unseen.
    assert suite.check()["verdict"] == ("allow" if edit else "block")
    suite.write("app.py", wrong_on(range(32, 40)))
    assert "had they broken instead, that would block" in suite.check()["reasons"][0]


def test_in_a_repository_a_change_to_any_file_counts_as_a_change_to_an_unwatched_target(suite):
    suite.write("helper.py", "LIMIT = 40")
    suite.write("app.py", "import helper\n" + app("'right' if inputs['n'] < helper.LIMIT else 'wrong'"))
    suite.commit()
    suite.record()
    suite.cases([case | {"expected": "right" if case["n"] < 32 else "wrong"} for case in numbered(40, by_size)])
    assert suite.check()["verdict"] == "allow"
    suite.write("helper.py", "LIMIT = 32")
    assert suite.check()["verdict"] == "block"


def test_a_column_that_the_prompt_does_not_use_is_no_edit(workspace, model):
    cases = [{"text": f"order {n}", "expected": f"order {n}"} for n in range(10)]
    workspace.cases(cases)
    workspace.prompted(model, "{{ text }}")
    workspace.record()
    workspace.cases([case | {"source": "support"} for case in cases])
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["cases"], verdict["calls"]["target"]) == ("allow", 10, 0)
