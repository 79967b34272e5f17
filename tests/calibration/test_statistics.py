import random
import warnings
from collections import Counter
from math import comb, isnan, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

from evalfence.calibration.interval import kappa_interval
from evalfence.calibration.measures import band, measure_agreement
from evalfence.calibration.rows import PASS_FAIL, PREFERENCES, JudgedRow, LabelledRow, Opinion
from evalfence.calibration.splitting import PERCENT, assign
from evalfence.records.statistics import cohens_kappa, precision_and_recall, sign_test, wilson_interval


def cells_of(classes):
    return st.lists(st.tuples(st.sampled_from(classes), st.sampled_from(classes)), min_size=1, max_size=60)


def row(label, group):
    return LabelledRow("labels.csv:1", {}, ("a",), label, group=str(group))


def by_scikit_learn(cells):
    with warnings.catch_warnings(action="ignore"):
        value = cohen_kappa_score(*zip(*cells, strict=True))
    return None if isnan(value) else pytest.approx(value)


@given(cells_of(PASS_FAIL))
def test_the_reports_kappa_and_the_gates_agree_with_scikit_learn(cells):
    found = measure_agreement(
        [JudgedRow(row(label, n), Opinion(verdict, "")) for n, (label, verdict) in enumerate(cells)], PASS_FAIL
    )
    assert found.kappa == found.confusion.kappa == by_scikit_learn(cells)
    assert found.kappa is None or -1 <= found.interval[0] <= found.kappa <= found.interval[1] <= 1


@given(cells_of(PREFERENCES))
def test_kappa_with_ties_agrees_with_scikit_learn(cells):
    assert cohens_kappa(Counter(cells)) == by_scikit_learn(cells)


def test_the_interval_matches_the_large_sample_one_and_widens_for_rows_of_one_input():
    cells = [("pass", "pass"), ("fail", "fail")] * 170 + [("pass", "fail"), ("fail", "pass")] * 30
    margin = 1.96 * (0.85 * 0.15 / 400) ** 0.5 / 0.5
    assert kappa_interval([{cell: 1} for cell in cells], 0.7) == pytest.approx((0.7 - margin, 0.7 + margin), abs=0.012)
    low, high = kappa_interval([Counter(sorted(cells)[n : n + 10]) for n in range(0, 400, 10)], 0.7)
    assert high - low > 5 * margin
    assert kappa_interval([{cell: 1} for cell in cells[:10]], 1)[0] < 0.6


def test_bands_are_landis_and_kochs():
    found = [band(value) for value in (-0.01, 0, 0.21, 0.6, 0.61, 0.81, 1)]
    assert found == ["poor", "slight", "fair", "moderate", "substantial", "almost perfect", "almost perfect"]


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_sign_test_is_the_binomial_tail(wins, losses):
    tosses = wins + losses
    ways = sum(comb(tosses, heads) for heads in range(wins, tosses + 1))
    assert sign_test(wins, losses) == pytest.approx(ways / 2**tosses)


@given(cells_of(PREFERENCES))
def test_precision_and_recall_agree_with_scikit_learn(cells):
    figures = precision_and_recall(Counter(cells))
    true, predicted = zip(*cells, strict=True)
    precisions, recalls, _, _ = precision_recall_fscore_support(true, predicted, zero_division=nan)
    for found, *expected in zip(figures.values(), precisions, recalls, strict=True):
        assert list(found) == [None if isnan(value) else pytest.approx(value) for value in expected]


@given(st.integers(0, 200), st.integers(1, 200))
def test_wilsons_interval_agrees_with_scipy(passes, fails):
    count = passes + fails
    expected = binomtest(passes, count).proportion_ci(method="wilson")
    assert wilson_interval(passes / count, count) == pytest.approx(tuple(expected))


@given(st.lists(st.sampled_from(PASS_FAIL), max_size=300))
def test_each_label_is_split_in_proportion(labels):
    rows, _ = assign([row(label, n) for n, label in enumerate(labels)], {})
    counts = Counter((each.label, each.split) for each in rows)
    for label in PASS_FAIL:
        assert all(abs(counts[label, split] - labels.count(label) * part / 100) < 1 for split, part in PERCENT.items())


@given(st.lists(st.builds(row, st.sampled_from(PASS_FAIL), st.integers(0, 30)), max_size=80), st.integers(0, 80))
def test_groups_stay_together_and_stay_put(rows, cut):
    early, places = assign(rows[:cut], {})
    assert assign(rows, {})[0][:cut] == early
    shuffled, later = assign(random.Random(0).sample(rows, len(rows)), places)
    assert later.items() >= places.items()
    assert all(each.split == later[each.group] for each in shuffled)


def test_an_explicit_split_is_obeyed_and_takes_its_group_along():
    chosen = LabelledRow("labels.csv:2", {}, ("b",), "fail", split="train", group="0")
    assert [each.split for each in assign([row("pass", 0), chosen], {"0": "dev"})[0]] == ["train", "train"]
