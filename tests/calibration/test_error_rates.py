"""How often simulated judges earn a record. Run this file to print the figures in docs/judges.md."""

import random
from datetime import UTC, datetime
from functools import cache
from itertools import product
from math import sqrt
from statistics import fmean

import pytest

from evalfence.calibration.measures import measure_agreement
from evalfence.calibration.rows import PASS_FAIL, JudgedRow, LabelledRow, Opinion, Stratum
from evalfence.calibration.weighting import weighted
from evalfence.records.calibration import LEAST_KAPPA, Calibration
from evalfence.records.statistics import cohens_kappa

CELLS = [("pass", "pass"), ("fail", "pass"), ("pass", "fail"), ("fail", "fail")]
PASS_RATES = (0.3, 0.5, 0.7, 0.8, 0.9)
LENIENCIES = (0, 0.5, 1)
RETRIES = (30, 35, 40, 45, 50, 60, 70, 80, 100, 150, 200)


def chances(kappa, pass_rate, leniency):
    """The chance of each cell for a judge of this kappa. `leniency` is the share of its mistakes that are passes."""
    fail_rate = 1 - pass_rate
    tilt = (2 * leniency - 1) * (fail_rate - pass_rate)
    wrong = (1 - kappa) * 2 * pass_rate * fail_rate / (1 - (1 - kappa) * tilt)
    false_passes = wrong * leniency
    false_fails = wrong - false_passes
    return [pass_rate - false_fails, false_passes, false_fails, fail_rate - false_passes]


def at_random(generator, weights, count):
    return [(cell, number, None) for number, cell in enumerate(generator.choices(CELLS, weights, k=count))]


def in_threes(generator, weights, count):
    """Three outputs for each input, all with the same label and verdict."""
    return [row for row in at_random(generator, weights, count) for _ in range(3)][:count]


def as_label_picks(generator, weights, count):
    """By the judge's own verdict, in the square root proportions of `evalfence label`, from 1,000 outputs."""
    queue = []
    for verdict, part in (("pass", slice(0, 2)), ("fail", slice(2, 4))):
        stratum = Stratum("run", verdict, round(1000 * sum(weights[part])))
        cells = generator.choices(CELLS[part], weights[part], k=min(count, stratum.outputs))
        queue += [(turn / sqrt(stratum.outputs), cell, stratum) for turn, cell in enumerate(cells)]
    queue.sort(key=lambda entry: entry[0])
    return [(cell, number, stratum) for number, (_, cell, stratum) in enumerate(queue[:count])]


def earns_a_record(sample):
    inputs = {}
    for cell, number, stratum in sample:
        inputs.setdefault(number, []).append((cell, stratum))
    return _earns_a_record(tuple(sorted(map(tuple, inputs.values()), key=lambda rows: (rows[0][0], len(rows)))))


@cache
def _earns_a_record(inputs):
    rows = []
    verdicts = []
    for number, members in enumerate(inputs):
        for (label, verdict), stratum in members:
            rows.append(LabelledRow("", {}, (), label, group=str(number), stratum=stratum))
            verdicts.append(verdict)
    judged = [JudgedRow(row, Opinion(verdict, "")) for row, verdict in zip(weighted(rows), verdicts, strict=True)]
    matrix = dict.fromkeys(CELLS, 0)
    for row, opinion in judged:
        matrix[row.label, opinion.verdict] += row.weight
    if (cohens_kappa(matrix) or 0) < LEAST_KAPPA:  # saves drawing the interval
        return False
    test = measure_agreement(judged, PASS_FAIL)
    record = Calibration(2, datetime.now(UTC), "", "", "", test.confusion, None, 1)
    record.kappa = test.kappa
    record.interval = test.interval
    return record.shortfall() is None


def share_through(kappa, pass_rate, leniency, draw, counts, judges):
    """The share of judges that earn a record at any of these numbers of labels, each adding to the last."""
    generator = random.Random(0)
    weights = chances(kappa, pass_rate, leniency)
    through = 0
    for _ in range(judges):
        sample = draw(generator, weights, max(counts))
        through += any(earns_a_record(sample[:count]) for count in counts)
    return through / judges


@pytest.mark.parametrize(("pass_rate", "leniency"), list(product(PASS_RATES, LENIENCIES)))
def test_the_simulated_judges_have_the_kappa_that_they_are_given(pass_rate, leniency):
    weights = chances(0.4, pass_rate, leniency)
    assert min(weights) >= 0
    assert cohens_kappa(dict(zip(CELLS, weights, strict=True))) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("pass_rate", "leniency", "draw"), [(0.5, 0.5, at_random), (0.7, 0, in_threes), (0.8, 1, as_label_picks)]
)
def test_a_poor_judge_seldom_counts_even_when_labels_are_added(pass_rate, leniency, draw):
    assert share_through(0.4, pass_rate, leniency, draw, (30, 40, 50, 70), judges=400) <= 0.05


def test_a_good_judge_mostly_counts():
    assert share_through(0.9, 0.5, 0.5, at_random, [30], judges=200) > 0.85
    assert share_through(0.8, 0.5, 0.5, at_random, [50], judges=200) > 0.8


if __name__ == "__main__":
    POOR = [(0.4, counts) for counts in ([30], [50], [100], RETRIES)]
    GOOD = list(product((0.8, 0.9), ([30], [50])))
    for draw, (kappa, counts) in product((at_random, as_label_picks, in_threes), POOR + GOOD):
        settings = product(PASS_RATES, LENIENCIES)
        shares = [share_through(kappa, *setting, draw, counts, judges=1000) for setting in settings]
        figures = f"mean {fmean(shares):.1%}, {min(shares):.1%} to {max(shares):.1%}"
        print(f"{draw.__name__}, kappa {kappa}, labels {counts}: {figures}", flush=True)
