"""Which rows can test a judge: its test split, and every other row that it was never tuned on."""

from collections.abc import Collection, Sequence

from evalfence.calibration.history import History
from evalfence.calibration.rows import LabelledRow
from evalfence.records.structs import replace


def without_tuned_tests(rows: Sequence[LabelledRow], history: History) -> list[LabelledRow]:
    """The rows, with any that `split` moved into test after the judge was tuned on it back in its old split."""
    tuned_on = set(history.tuned_on)
    return [
        replace(row, split=history.splits[row.group]) if row.split == "test" and row.group in tuned_on else row
        for row in rows
    ]


def held_out(rows: Sequence[LabelledRow], history: History, kept_back: Collection[str]) -> list[LabelledRow]:
    """The rows that serve as the test. Train and dev rows of the groups `kept_back` never do."""
    unfit = {*history.tuned_on, *kept_back}
    return [row for row in rows if row.split == "test" or row.group not in unfit]
