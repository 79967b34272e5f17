"""The p-values against SciPy's own, and the sharing of alpha."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalfence.gate.noise.count_test import Counts, CountTest
from evalfence.gate.noise.levels import share_alpha
from evalfence.gate.noise.shift_test import sign_flip


@given(st.integers(0, 12), st.integers(0, 12), st.integers(1, 3000), st.integers(0, 5), st.integers(0, 200))
def test_the_count_test_is_the_documented_formula(broke, fixed, others, fixed_outside, others_outside):
    cases = broke + fixed + others
    outside = fixed_outside + others_outside
    test = CountTest(Counts(cases, broke, fixed), Counts(cases + outside, broke, fixed + fixed_outside), 1 / 26)
    a = 1 + fixed + fixed_outside / 2
    b = 26 + cases + outside / 2 - a
    sign_test = stats.binom.sf(broke - 1, broke + fixed, 0.5)
    assert test.p_value == pytest.approx(min(stats.betabinom.sf(broke - 1, cases, a, b), sign_test), abs=1e-9)


@given(st.lists(st.integers(-120, 120), min_size=2, max_size=10))
def test_the_shift_test_is_the_exact_permutation_test(steps):
    exact = stats.permutation_test([steps], np.sum, permutation_type="samples", alternative="less", n_resamples=np.inf)
    assert sign_flip([step / 120 for step in steps]) == pytest.approx(exact.pvalue, abs=1e-9)


def test_the_shift_test_stays_exact_on_many_cases():
    assert sign_flip([-1] * 5100 + [1] * 4900) == pytest.approx(stats.binom.cdf(4900, 10_000, 0.5))
    assert (sign_flip([-1] * 500), sign_flip([1] * 500), sign_flip([])) == (0, 1, 1)


@given(st.lists(st.integers(1, 60), min_size=2, max_size=30), st.sampled_from([0.01, 0.05, 0.2]))
def test_the_levels_that_the_slices_can_attain_add_up_to_no_more_than_alpha(sizes, alpha):
    whole = Counts(sum(sizes))
    main, *others = (CountTest(Counts(size), whole, 1 / 26) for size in (whole.cases, *sizes))
    main_level, level = share_alpha(alpha, [main], others)
    assert main.attainable(main_level) + sum(test.attainable(level) for test in others) <= alpha + 1e-12
    assert level >= 0.999 * (alpha - main.attainable(main_level)) / len(others)
