"""What a baseline learns from the changes that are merged, through the command line."""

import re

import pytest

from tests.support.workspace import app, numbered, wrong_on


@pytest.fixture
def suite(workspace):
    workspace.cases(numbered(50))
    workspace.configure()
    return workspace


def start(suite, wrong=()):
    suite.write("app.py", wrong_on(wrong))
    suite.record()


def propose(suite, wrong, *arguments):
    suite.write("app.py", wrong_on(wrong))
    return suite.check("--out", "next.json", *arguments)


def keep(suite):
    (suite.folder / "next.json").replace(suite.folder / "baseline.json")


def merge(suite, wrong, *arguments):
    verdict = propose(suite, wrong, *arguments)
    keep(suite)
    return verdict


def codes(verdict):
    return [finding["code"] for finding in verdict["findings"]]


def test_small_losses_cannot_add_up(suite):
    start(suite)
    assert [merge(suite, range(count))["verdict"] for count in (1, 2, 3)] == ["allow"] * 3
    verdict = propose(suite, range(4))
    assert (codes(verdict), verdict["overall"]["rule"]) == (["losses-add-up"], "decline")
    assert "from 100% to 92% on 50 cases, as 4 broke" in verdict["reasons"][0]
    assert all(f"c{n}" in suite.read("comment.md") for n in range(4))


def test_a_change_that_does_no_harm_is_not_blocked_for_earlier_losses(suite):
    start(suite)
    assert merge(suite, range(6))["verdict"] == "block"
    assert propose(suite, range(6))["verdict"] == "allow"
    assert codes(propose(suite, range(7))) == ["losses-add-up"]


def test_accepting_a_loss_starts_the_count_anew(suite):
    start(suite)
    assert merge(suite, range(6), "--accept", "a maintainer")["accepted_by"]
    assert propose(suite, range(7))["verdict"] == "allow"


def test_losses_are_counted_from_a_better_run(suite):
    start(suite, range(3))
    assert [merge(suite, range(count))["verdict"] for count in (0, 1, 2, 3)] == ["allow"] * 4
    assert "from 100% to 92%" in propose(suite, range(4))["reasons"][0]
    assert [past["score"] for past in suite.json("baseline.json")["history"]] == [0.94, 1, 0.98, 0.96]


def test_small_shifts_in_partial_scores_cannot_add_up(suite):
    suite.write("rules.py", "def score(output, case):\n    return float(output)\n")
    suite.configure(graders=[{"type": "python", "function": "rules.py:score"}])
    suite.write("app.py", app(0.9))
    suite.record()
    verdicts = []
    for score in (0.893, 0.886):
        suite.write("app.py", app(score))
        verdicts.append(codes(suite.check("--out", "next.json")))
        keep(suite)
    assert verdicts == [["no-regression"], ["losses-add-up"]]


def flip_the_same_few(suite, versions=8):
    start(suite, [0, 1, 2])
    for version in range(versions):
        assert merge(suite, [0, 1, 2] if version % 2 else [3, 4, 5])["verdict"] == "allow"


def test_breaks_among_cases_that_always_held_weigh_more_than_known_flips(suite):
    flip_the_same_few(suite)
    assert propose(suite, range(6))["verdict"] == "allow"
    assert suite.read("comment.md").count("known to flip") == 3

    verdict = propose(suite, [3, 4, 5, 30, 31])
    assert (codes(verdict), verdict["steady"]["cases"]) == (["steady-cases-broke"], 44)
    assert {case["id"] for case in verdict["moved"] if case["past"] == "held"} == {"c30", "c31"}
    assert suite.read("comment.md").count("had always held") >= 2


def test_a_suite_that_churns_earns_a_wider_margin(suite):
    start(suite, range(5))
    narrow = propose(suite, range(5))["overall"]["margin"]
    for version in range(1, 5):
        merge(suite, range(5 * version, 5 * version + 5))
    assert propose(suite, range(20, 25))["overall"]["margin"] > narrow


def test_a_large_improvement_does_not_pass_for_churn(suite):
    start(suite, range(30))
    merge(suite, [])
    assert propose(suite, range(4))["verdict"] == "block"


def test_small_improvements_do_not_pass_for_churn(suite):
    suite.cases(numbered(20))
    start(suite, range(3))
    for still_wrong in (2, 1, 0):
        merge(suite, range(still_wrong))
    assert propose(suite, range(10, 14))["verdict"] == "block"


def test_versions_in_which_nothing_could_flip_teach_nothing(suite):
    flip_the_same_few(suite, 4)
    merge(suite, [0, 1, 2])
    learnt = suite.json("baseline.json")
    for version in range(12):
        suite.write("app.py", wrong_on([0, 1, 2]) + f"# note {version}\n")
        suite.check("--out", "next.json")
        keep(suite)
    latest = suite.json("baseline.json")
    assert latest["churn"] == learnt["churn"]
    assert [case["history"] for case in latest["cases"]] == [case["history"] for case in learnt["cases"]]


def test_history_is_bounded(suite):
    flip_the_same_few(suite, 12)
    assert {len(case["history"]) for case in suite.json("baseline.json")["cases"]} == {10}


def test_history_stands_in_for_repeats_of_the_baseline(workspace, model):
    def propose_prompt(version):
        workspace.prompted(model, "{{ 'wrong' if n == 0 and " + f"{version} == 3" + " else 'right' }} " + f"v{version}")
        return workspace.check("--out", "next.json")

    workspace.cases(numbered(20))
    model.reply = lambda body: re.sub(r" v\d", "", body["messages"][-1]["content"])
    workspace.prompted(model, "right v0{# {{ n }} #}")
    workspace.record("--trials", "1")
    for version in (1, 2):
        assert propose_prompt(version)["calls"]["target"] == 20
        keep(workspace)
    verdict = propose_prompt(3)
    assert (verdict["calls"]["target"], verdict["moved"][0]["kind"]) == (22, "broke")


def test_doctor_lists_the_flaky_and_the_never_passing_cases(suite):
    source = "import itertools\ncalls = itertools.count()\n"
    suite.write("app.py", source + app("'wrong' if inputs['n'] == 9 or inputs['n'] == 4 and next(calls) else 'right'"))
    suite.record("--concurrency", "1")
    merge(suite, [9])
    printed = " ".join(suite.call("doctor", "--baseline", "baseline.json").printed.split())
    assert "Look at `c4` with" in printed
    assert "Never passed: 1 case (`c9`)" in printed
