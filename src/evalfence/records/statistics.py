"""The statistics that the gate, calibration and the reports share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import sqrt
from statistics import NormalDist
from typing import TypeVar

Number = TypeVar("Number", int, float)

# How many items have each (true label, predicted label). A count may be a weight.
ConfusionMatrix = Mapping[tuple[str, str], float]

Z_95 = NormalDist().inv_cdf(0.975)


def total(figures: Iterable[Number | None]) -> Number | None:
    """The sum, which is unknown if any of the figures is."""
    listed = list(figures)
    known = [figure for figure in listed if figure is not None]
    return sum(known) if len(known) == len(listed) else None


def wilson_interval(mean: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a rate. Partial scores vary less than passes and fails, so for them it errs wide."""
    centre = mean * count + Z_95**2 / 2
    spread = Z_95 * sqrt(max(0.0, mean * (1 - mean)) * count + Z_95**2 / 4)
    low = (centre - spread) / (count + Z_95**2)
    high = (centre + spread) / (count + Z_95**2)
    # Rounding must not put an end past the mean, or outside 0 to 1.
    return max(0.0, min(low, mean)), min(1.0, max(high, mean))


def sign_test(wins: int, losses: int) -> float:
    """The exact one-sided p-value: how often fair coins would give at least this many wins."""
    from scipy.special import bdtr

    return float(bdtr(losses, wins + losses, 0.5))


def accuracy(matrix: ConfusionMatrix) -> float:
    """The share of items whose two labels agree. The matrix must not be empty."""
    return _agreed(matrix) / sum(matrix.values())


def cohens_kappa(matrix: ConfusionMatrix) -> float | None:
    """Agreement beyond chance, for any number of labels. None where both sides gave one label throughout."""
    true, predicted = label_totals(matrix)
    total = sum(matrix.values())
    by_chance = sum(count * predicted[label] for label, count in true.items())
    if by_chance >= total**2:
        return None
    return (total * _agreed(matrix) - by_chance) / (total**2 - by_chance)


def precision_and_recall(matrix: ConfusionMatrix) -> dict[str, tuple[float | None, float | None]]:
    """Both figures for each label. Precision is None for a label never predicted, and recall for one never true."""
    true, predicted = label_totals(matrix)
    figures = {}
    for label in sorted(true.keys() | predicted.keys()):
        hits = matrix.get((label, label), 0)
        precision = hits / predicted[label] if predicted[label] else None
        recall = hits / true[label] if true[label] else None
        figures[label] = (precision, recall)
    return figures


def label_totals(matrix: ConfusionMatrix) -> tuple[defaultdict[str, float], defaultdict[str, float]]:
    """How often each label is the true one, and how often it is predicted."""
    true: defaultdict[str, float] = defaultdict(float)
    predicted: defaultdict[str, float] = defaultdict(float)
    for (true_label, predicted_label), count in matrix.items():
        true[true_label] += count
        predicted[predicted_label] += count
    return true, predicted


def _agreed(matrix: ConfusionMatrix) -> float:
    return sum(count for (true_label, predicted_label), count in matrix.items() if true_label == predicted_label)
