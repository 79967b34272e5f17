"""Changes that make things worse, and would get through if the eval's own changes covered for them."""

import pytest

from tests.support.workspace import app, numbered, wrong_on

RULES = {"type": "python", "function": "rules.py:fine"}


def by_size(n):
    return "discount" if n < 6 else "plain"


def recorded(workspace, cases, source=None, **settings):
    workspace.cases(cases)
    workspace.configure(**settings)
    workspace.write("app.py", source or wrong_on([]))
    workspace.record()


def words(*names):
    return [{"type": "contains", "value": word, "name": word} for word in names]


@pytest.mark.parametrize("gate", [{"min_score": 0.98}, {"categories": {"discount": {"min_score": 0.9}}}])
def test_easy_new_cases_do_not_lift_a_changed_target_over_a_floor(workspace, gate):
    recorded(workspace, numbered(40, by_size), gate=gate)
    workspace.cases(numbered(140, lambda n: by_size(n) if n < 40 else "discount"))
    assert workspace.check()["verdict"] == "allow"
    workspace.write("app.py", wrong_on([0]))
    assert "that it had in the baseline, under its floor" in workspace.check()["reasons"][0]


def test_moving_a_broken_case_out_from_under_a_floor_does_not_meet_it(workspace):
    recorded(workspace, numbered(40, by_size), gate={"categories": {"discount": {"min_score": 1}}})
    workspace.cases(numbered(40, lambda n: by_size(n) if n else "plain"))
    workspace.write("app.py", wrong_on([0]))
    assert workspace.check()["categories"]["discount"]["rule"] == "floor"


@pytest.mark.parametrize(("removed", "expected"), [(0, "block"), (20, "allow")])
def test_deleting_a_case_that_would_have_broken_a_floor_needs_accepting(workspace, removed, expected):
    recorded(workspace, numbered(40, by_size), gate={"categories": {"discount": {"min_score": 1}}})
    workspace.cases([case for case in numbered(40, by_size) if case["n"] != removed])
    workspace.write("app.py", wrong_on([removed]))
    verdict = workspace.check()
    assert verdict["verdict"] == expected
    assert ("1 passing case was removed or edited (`c0`)" in verdict["reasons"][0]) == (expected == "block")


@pytest.mark.parametrize(
    ("demanding", "grader"),
    [
        (lambda word: {"graders": [{"type": "contains", "value": word}]}, {"type": "length", "max_characters": 99}),
        (lambda word: {"metadata": word}, RULES),
    ],
)
def test_rewriting_what_cases_demand_to_suit_the_new_target_needs_accepting(workspace, demanding, grader):
    workspace.write("rules.py", "def fine(output, case):\n    return output == case['metadata']\n")
    recorded(workspace, [case | demanding("right") for case in numbered(40)], graders=[grader])
    workspace.cases([case | demanding("wrong" if case["n"] < 8 else "right") for case in numbered(40)])
    workspace.write("app.py", wrong_on(range(8)))
    assert "8 passing cases were removed or edited" in workspace.check()["reasons"][0]


@pytest.mark.parametrize("old_format", ["False", "0.5", "1 / 0"])
@pytest.mark.parametrize("reformatted", [20, 60])
def test_a_new_format_is_no_gain_that_could_hide_a_loss(workspace, old_format, reformatted):
    workspace.write("rules.py", "def fine(output, case):\n    return output == 'right'\n")
    recorded(workspace, numbered(60, lambda n: f"part {n // 20}"), graders=[RULES])
    workspace.write(
        "rules.py",
        f"def fine(output, case):\n    if case['n'] < {reformatted} and ':' not in output:\n"
        f"        return {old_format}\n    return output.endswith('right')\n",
    )
    answer = f"'answer: ' * (inputs['n'] < {reformatted}) + ('wrong' if inputs['n'] < 6 else 'right')"
    workspace.write("app.py", app(answer))
    assert workspace.check()["verdict"] == "block"


def test_a_stricter_grader_gives_no_cover_for_breaking_a_critical_case(workspace):
    recorded(workspace, [case | {"critical": not case["n"]} for case in numbered(40)])
    workspace.write("rules.py", "def fine(output, case):\n    return case['n'] > 0\n")
    workspace.configure(graders=[{"type": "exact"}, RULES])
    assert workspace.check()["verdict"] == "allow"
    workspace.write("app.py", wrong_on([0]))
    assert "the base's graders would block it" in workspace.check()["reasons"][0]


@pytest.mark.parametrize(("old", "new", "expected"), [(1, 0.5, "block"), (0.7, 0, "block"), (1, 0.9, "allow")])
def test_a_critical_case_with_partial_scores_is_guarded_too(workspace, old, new, expected):
    workspace.write("rules.py", f"def fine(output, case):\n    return {old} if output == 'right' else {new}\n")
    recorded(workspace, [case | {"critical": not case["n"]} for case in numbered(20)], graders=[RULES])
    workspace.write("app.py", wrong_on([0]))
    assert workspace.check()["verdict"] == expected


def test_losing_the_few_cases_that_passed_blocks(workspace):
    recorded(workspace, numbered(50), wrong_on(range(2, 50)))
    workspace.write("app.py", wrong_on(range(50)))
    assert workspace.check()["reasons"] == ["No case passes any more: this change broke the last 2 cases that passed."]


def test_loosening_one_grader_shows_where_another_still_fails(workspace):
    tone, tool = words("tone", "tool")
    recorded(workspace, numbered(40), app("'some' if inputs['n'] < 10 else 'some tone tool'"), graders=[tone, tool])
    workspace.configure(graders=[tone, tool | {"value": "some"}])
    assert "rise from 75% to 100% on `tool`" in workspace.check()["reasons"][0]


@pytest.mark.parametrize(("broken", "row"), [([0, 1], "tool in pair"), (range(2, 7), "tool"), (range(2, 5), None)])
def test_a_grader_that_breaks_on_a_few_cases_that_already_failed_shows(workspace, broken, row):
    def answering(numbers):
        return app(f"'tone ' * (inputs['n'] >= 10) + 'tool' * (inputs['n'] not in {list(numbers)})")

    cases = numbered(50, lambda n: "pair" if n < 2 else "plain")
    recorded(workspace, cases, answering([]), graders=words("tone", "tool"))
    workspace.write("app.py", answering(broken))
    verdict = workspace.check()
    assert verdict["verdict"] == ("block" if row else "allow")
    assert [name for name, figures in verdict["graders"].items() if figures["blocks"]] == [row] * bool(row)


def test_dropping_most_of_the_eval_is_warned_about(workspace):
    recorded(workspace, numbered(40))
    workspace.cases(numbered(10))
    assert "keeps 10 of 40 cases" in workspace.check()["warnings"][0]
