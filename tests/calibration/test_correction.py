"""As a script, `python tests/calibration/test_correction.py` prints the coverage of every setting."""

from itertools import product
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.calibration.correction import corrected_rate
from evalfence.records.agreement import Confusion

JUDGES = [(0.85, 0.85), (0.95, 0.8), (0.8, 0.95), (0.93, 0.93)]  # how often it is right on passes, and on fails
LABELS = [(25, 25), (70, 30), (100, 100)]
SETTINGS = list(product(JUDGES, LABELS, [50, 200, 1000], [0.5, 0.7, 0.9]))


def coverage(draws):
    random, covered = np.random.default_rng(0), {}
    for setting in SETTINGS:
        (on_passes, on_fails), (passes, fails), cases, truth = setting
        seen = truth * on_passes + (1 - truth) * (1 - on_fails)
        samples = random.binomial([passes, fails, cases], [on_passes, on_fails, seen], (draws, 3)).tolist()
        found = (corrected_rate(n / cases, cases, Confusion(tp, fails - tn, passes - tp, tn)) for tp, tn, n in samples)
        covered[setting] = np.mean([low <= truth <= high for _, low, high in filter(None, found)])
    return covered


def test_the_interval_covers_the_truth_93_to_97_times_in_100_at_each_level_of_each_factor():
    covered = coverage(4000)
    for factor in range(4):
        for level in {setting[factor] for setting in SETTINGS}:
            assert 0.93 <= mean(share for setting, share in covered.items() if setting[factor] == level) <= 0.97
    assert min(covered.values()) >= 0.93


def test_the_estimate_is_rogan_and_gladens_and_fewer_labels_widen_the_interval():
    many, few = (corrected_rate(0.69, 500, Confusion(9 * n, 2 * n, n, 8 * n)) for n in (100, 3))
    assert many[0] == few[0] == pytest.approx(0.7)
    assert few[1] < many[1] < many[2] < few[2]


@pytest.mark.parametrize("counts", [(25, 25, 25, 25), (5, 20, 20, 5), (28, 22, 22, 28), (30, 0, 2, 0), (0, 0, 0, 0)])
def test_a_judge_no_better_than_chance_is_not_corrected(counts):
    assert corrected_rate(0.8, 100, Confusion(*counts)) is None


@given(st.floats(0, 1), st.integers(1, 10**5), st.tuples(*(st.integers(0, most) for most in (200, 30, 30, 200))))
def test_the_interval_has_width_and_holds_the_estimate(rate, cases, counts):
    estimate, low, high = corrected_rate(rate, cases, Confusion(*counts)) or (rate, 0, 1)
    assert 0 <= low <= estimate <= high <= 1
    assert low < high


if __name__ == "__main__":
    for setting, share in coverage(20_000).items():
        print(f"{share:.4f}", *setting)
