"""Chains of merged changes, in which each check's run is the next baseline."""

import random

import pytest

from benchmarks.gate.chains import Repository
from evalfence.gate.noise.assess import Strictness, assess_as_is
from evalfence.gate.noise.history import learn
from evalfence.gate.noise.pairs import Pair
from evalfence.records.history import Churn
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


@pytest.mark.parametrize(("cases", "categories", "lost"), [(14, 1, 3), (20, 4, 3), (50, 4, 4), (200, 4, 6)])
def test_one_break_in_each_change_soon_blocks(cases, categories, lost):
    repository = Repository([f"c{n % categories}" for n in range(cases)], [1] * cases, random.Random(0))
    blocks = [repository.merge([0] * broken + [1] * (cases - broken)).blocks for broken in range(1, lost + 1)]
    assert blocks == [False] * (lost - 1) + [True]


def test_a_few_steady_cases_that_hold_teach_less_than_many():
    def learnt(steady):
        pairs = [Pair(str(n), "all", [1], [float(n < 49)], 1, 1, steady=n < steady) for n in range(50)]
        return learn(Churn(), assess_as_is(pairs, {}, Strictness())).steady_rate

    assert learnt(steady=45) < learnt(steady=10) < Churn().steady_rate


def test_partial_scores_that_slip_on_a_few_cases_add_up_though_another_rises(workspace):
    workspace.write("rules.py", "def fine(output, case):\n    return output\n")
    recorded(workspace, numbered(20), app("0.9"), graders=[RULES])
    sources = [
        app(f"[{low}, {low}, {low}, {low}, {high}, 0.9][min(inputs['n'], 5)]")
        for low, high in [(0.75, 0.91), (0.6, 0.92)]
    ]
    verdicts = [merged(workspace, source) for source in sources]
    assert [verdict["findings"][0]["code"] for verdict in verdicts] == ["no-regression", "losses-add-up"]
