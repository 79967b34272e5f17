"""How many more labels a judge needs."""

from collections.abc import Sequence
from math import ceil

from evalfence.calibration.interval import kappa_interval
from evalfence.calibration.measures import Agreement, tallies_by_input
from evalfence.calibration.rows import JudgedRow
from evalfence.records.calibration import LEAST_KAPPA, LEAST_LABELS, LEAST_LOW_END, LEAST_OF_EACH

_MOST_LABELS = 10_000


def more_labels_needed(judged: Sequence[JudgedRow], test: Agreement) -> int | None:
    """How many more would earn a record, if they were of new inputs and went like these. None where none would."""
    rarest = min(score.labels for score in test.classes.values())
    if test.kappa is None or test.kappa < LEAST_KAPPA or not rarest:
        return None
    inputs = tallies_by_input(judged)
    total = max(test.rows, LEAST_LABELS, ceil(test.rows * LEAST_OF_EACH / rarest))
    while True:
        low, _ = kappa_interval(inputs, test.kappa, scale=total / test.rows)
        if low >= LEAST_LOW_END:
            return total - test.rows
        if total > _MOST_LABELS:
            return None
        total += ceil(total / 10)
