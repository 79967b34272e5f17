"""The 95% interval of Cohen's kappa."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product

Cell = tuple[str, str]  # of the confusion matrix: people's label, and the judge's verdict
Tally = Mapping[Cell, float]  # the weight of one input's rows in each cell

_DRAWS = 4000
_TAILS = (0.025, 0.975)


def kappa_interval(inputs: Sequence[Tally], estimate: float, scale: float = 1) -> tuple[float, float]:
    """The interval by a Bayesian bootstrap of whole inputs, since the rows of one input are not independent.

    `scale` gives the interval that so many times as many inputs like these would have.
    """
    import numpy as np

    classes = sorted({name for tally in inputs for cell in tally for name in cell})
    cells = list(product(classes, classes))
    alike = Counter(tuple(tally.get(cell, 0) for cell in cells) for tally in inputs)
    tallies = sorted(alike)
    counts = [alike[tally] * scale for tally in tallies]
    # Half an input in each cell, or a small sample with no mistake would have an interval of no width.
    for label, verdict in cells:
        weight = _typical_weight(inputs, verdict)
        tallies.append(tuple(weight if cell == (label, verdict) else 0 for cell in cells))
        counts.append(0.5)
    draws = np.random.default_rng(0).gamma(counts, size=(_DRAWS, len(counts))) @ np.array(tallies)
    shares = draws / draws.sum(axis=1, keepdims=True)
    matrices = shares.reshape(_DRAWS, len(classes), len(classes))
    agreed = matrices.trace(axis1=1, axis2=2)
    by_chance = (matrices.sum(axis=1) * matrices.sum(axis=2)).sum(axis=1)
    low, high = np.quantile((agreed - by_chance) / (1 - by_chance), _TAILS)
    return min(estimate, float(low)), max(estimate, float(high))


def _typical_weight(inputs: Sequence[Tally], verdict: str) -> float:
    """How much would move if the judge were wrong to give this verdict on one input. Heavy inputs count for more."""
    weights = [sum(weight for (_, given), weight in tally.items() if given == verdict) for tally in inputs]
    if not any(weights):
        return 1
    return sum(weight**2 for weight in weights) / sum(weights)
