"""The exact tests, against SciPy and against counting every outcome."""

from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalfence.gate.noise.chance import all_drawn_broke, random_draw, sign_flip
from evalfence.gate.noise.intervals import interval


@given(st.lists(st.integers(-5, 5), max_size=9), st.sampled_from([3, 5]))
def test_sign_flip_counts_every_choice_of_signs(steps, trials):
    totals = [sum(choice) for choice in product(*((step, -step) for step in steps))]
    expected = sum(total <= sum(steps) for total in totals) / len(totals)
    assert sign_flip([step / trials for step in steps]) == pytest.approx(expected)


@given(st.integers(1, 50), st.integers(0, 50))
def test_sign_flip_of_whole_cases_is_the_sign_test(broke, fixed):
    expected = stats.binomtest(fixed, broke + fixed, alternative="less").pvalue
    assert sign_flip([-1.0] * broke + [1.0] * fixed) == pytest.approx(expected)


@pytest.mark.parametrize(("broke", "fixed"), [(62, 40), (65, 40), (560, 500), (2600, 2400)])
def test_sign_flip_stays_close_for_many_cases(broke, fixed):
    expected = stats.binomtest(fixed, broke + fixed, alternative="less").pvalue
    assert sign_flip([-1.0] * broke + [1.0] * fixed) == pytest.approx(expected, rel=0.05)


def test_sign_flip_of_continuous_scores_matches_a_permutation_test():
    changes = [-0.31, -0.12, 0.07, -0.45, -0.02, 0.19, -0.26, -0.08, -0.33, 0.11, -0.17, -0.05]
    exact = stats.permutation_test([changes], sum, permutation_type="samples", alternative="less")
    assert sign_flip(changes) == pytest.approx(exact.pvalue, rel=0.1)


@given(st.lists(st.sampled_from([-1, 0, 1]), min_size=1, max_size=10), st.integers(-3, 5), st.data())
def test_random_draw_counts_every_subset(cases, net, data):
    drawn = data.draw(st.integers(1, len(cases)))
    subsets = list(combinations(cases, drawn))
    expected = sum(-sum(subset) >= net for subset in subsets) / len(subsets)
    assert random_draw(drawn, net, len(cases), cases.count(-1), cases.count(1)) == pytest.approx(expected)


def test_draws_without_fixes_are_hypergeometric():
    assert random_draw(30, 9, 5000, 200, 0) == pytest.approx(stats.hypergeom.sf(8, 5000, 200, 30))
    assert all_drawn_broke(3, 50, 7) == pytest.approx(stats.hypergeom.pmf(3, 50, 7, 3))


def test_seven_of_ten_is_40_to_89_percent():
    assert interval(0.7, 10) == pytest.approx((0.40, 0.89), abs=0.005)


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_interval_is_wilsons(passed, failed):
    if cases := passed + failed:
        expected = stats.binomtest(passed, cases).proportion_ci(method="wilson")
        assert interval(passed / cases, cases) == pytest.approx(tuple(expected), abs=1e-9)
    else:
        assert interval(0, 0) == (0, 1)
