"""Weights that undo the way in which `evalfence label` picks outputs.

It shows rare verdicts more often than they occur. Unweighted, a judge that fails few outputs, rightly, and misses
most of the bad ones would look good.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from evalfence.calibration.rows import LabelledRow
from evalfence.records.structs import replace


def weighted(rows: Sequence[LabelledRow]) -> list[LabelledRow]:
    """The rows, each weighing as many outputs as it stands for. The weights of one run's rows average 1."""
    labelled = Counter(row.stratum for row in rows if row.stratum)
    run_outputs: defaultdict[str, int] = defaultdict(int)
    run_labels: defaultdict[str, int] = defaultdict(int)
    for stratum, count in labelled.items():
        run_outputs[stratum.run] += stratum.outputs
        run_labels[stratum.run] += count

    def weight(row: LabelledRow) -> float:
        if row.stratum is None:
            return 1
        share_of_outputs = row.stratum.outputs / run_outputs[row.stratum.run]
        share_of_labels = labelled[row.stratum] / run_labels[row.stratum.run]
        return share_of_outputs / share_of_labels

    return [replace(row, weight=weight(row)) for row in rows]
