"""All that one calibration found. It holds no row of the test split."""

from msgspec import Struct

from evalfence.calibration.history import Version
from evalfence.calibration.measures import Agreement
from evalfence.calibration.probes import Probe
from evalfence.calibration.rows import Split
from evalfence.records.run import Spend


class RowDetail(Struct, frozen=True):
    """A dev row as a report prints it, with its secrets removed."""

    row: str
    inputs: dict[str, str]
    outputs: list[str]
    label: str
    reason: str  # people's
    verdict: str | None
    reasoning: str  # the judge's, or why it is unscored


class RecordStatus(Struct, frozen=True):
    """What the record that was just written means in the gate."""

    record: str
    may_count: bool
    shortfall: str | None
    overfit: bool
    more_labels: int | None  # how many more would let it count; None where more of the same would not


class CalibrationResult(Struct):
    judge: str
    model: str
    labels: str
    pairwise: bool
    splits: dict[Split, dict[str, int]]  # rows by label
    train: list[str]
    dev: Agreement | None
    disagreements: list[RowDetail]
    unscored: list[RowDetail]
    probes: dict[str, Probe]
    versions: list[Version]
    warnings: list[str]
    spend: Spend
    test: Agreement | None = None
    untuned: int = 0  # train and dev rows that served as test, since the judge was never tuned on them
    times_opened: int | None = None
    standing: RecordStatus | None = None

    @property
    def headline(self) -> tuple[Split, Agreement]:
        if self.test:
            return "test", self.test
        assert self.dev
        return "dev", self.dev

    @property
    def exit_code(self) -> int:
        return int(self.standing is not None and not self.standing.may_count)
