"""The pure gate, on runs made in memory."""

import csv
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from evalfence.pipeline.check import compare
from evalfence.records.policy import Policy
from evalfence.records.run import Run, TargetInfo
from evalfence.records.trials import Case, CaseRun, Output, Trial
from evalfence.report.data.summary import summary
from tests.support.shared import shared_data


def run_of(cases, **gate):
    """Each case is (id, category, critical, scores)."""
    entries = [
        CaseRun(Case(key, {"q": key}, "a", category, critical), trials=[Trial(s, Output("a")) for s in scores])
        for key, category, critical, scores in cases
    ]
    target = TargetInfo("python", "app", "f")
    return Run("suite", datetime(2027, 1, 1, tzinfo=UTC), None, "f", target, {}, Policy(**gate), cases=entries)


scores = st.lists(st.sampled_from([0.0, 0.0, 1.0, 1.0, 1.0, 0.3, None]), min_size=3, max_size=3)
suites = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([False] * 9 + [True]), scores, scores), min_size=1)


def sides(suite):
    return [[(f"c{n}", row[0], row[1], row[side]) for n, row in enumerate(suite)] for side in (2, 3)]


@given(suites, st.randoms())
def test_the_order_of_cases_makes_no_difference(suite, rng):
    before, after = sides(suite)
    first = summary(compare(run_of(before), run_of(after, min_score=0.4)))
    rng.shuffle(before)
    rng.shuffle(after)
    assert summary(compare(run_of(before), run_of(after, min_score=0.4))) == first


@given(suites)
def test_the_numbers_add_up_and_a_row_that_blocks_is_never_allowed(suite):
    verdict = compare(*map(run_of, sides(suite)))
    for row in (verdict.overall, *verdict.categories.values()):
        assert row.change is None or abs(row.baseline + row.change - row.candidate) < 1e-9
        assert not (row.blocks and verdict.verdict == "allow")


@given(suites)
def test_a_run_is_never_worse_than_itself(suite):
    cases = [(key, group, critical, [s or 0.0 for s in scores]) for key, group, critical, scores in sides(suite)[0]]
    anything_passes = any(any(scores) for *_, scores in cases)
    assert compare(run_of(cases), run_of(cases)).verdict == ("allow" if anything_passes else "block")


def test_a_real_provider_update_that_rose_overall_is_blocked_for_the_category_that_fell():
    with shared_data("llmdrift/scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    march, june = (
        run_of((row["case_id"], row["category"], False, [float(row["score"])]) for row in rows if row["system"] == name)
        for name in ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613")
    )
    verdict = compare(march, june)
    assert (verdict.verdict, round(verdict.overall.change, 2)) == ("block", 0.22)
    assert verdict.categories["composite"].blocks
    assert round(verdict.categories["composite"].change, 2) == -0.22


def test_a_loss_too_small_to_print_is_not_called_unchanged():
    before = [(f"c{n}", "all", False, [1.0]) for n in range(3000)]
    after = [("c0", "all", False, [0.0]), *before[1:]]
    assert "moved by less than 0.1 points" in compare(run_of(before), run_of(after)).reasons[0]
