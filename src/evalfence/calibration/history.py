"""What `calibrate` remembers of a judge between runs. It holds hashes and figures, and no row's text."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath
from statistics import median_high
from typing import Literal

from msgspec import Struct, field

from evalfence.calibration.rows import LabelledRow, Split
from evalfence.records.names import fingerprint

_PLATEAU_VERSIONS = 3
_PLATEAU_GAIN = 0.02


class Version(Struct):
    judge: str  # its fingerprint
    created: datetime
    kappa: float | None  # on dev
    rows: int


class History(Struct):
    evalfence_history: Literal[1, 2]
    versions: list[Version] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # the columns by which rows are grouped
    splits: dict[str, Split] = field(default_factory=dict)  # by group
    opened: dict[str, int] = field(default_factory=dict)  # how often each test group has been
    shown: dict[str, str] = field(default_factory=dict)  # by `_stamp`, the group of each row reported on since a change
    tuned_on: list[str] = field(default_factory=list)  # the groups that were reported on before a change

    def upgrade(self) -> None:
        """Brings it to the present format. Format 1 does not say what was shown, so anything may have been."""
        if self.evalfence_history == 1:
            self.tuned_on = sorted(self.splits)
        self.evalfence_history = 2

    def note_changes(self, judge: str, rows: Sequence[LabelledRow]) -> None:
        """Takes all that was shown as tuned on, if the judge has changed since, or a shown row has changed or gone."""
        if self.shown.keys() <= {_stamp(judge, row) for row in rows}:
            return
        self.tuned_on = sorted({*self.tuned_on, *self.shown.values()})
        self.shown = {}

    def note_shown(self, judge: str, rows: Sequence[LabelledRow]) -> None:
        """Records that a report drew on these rows. A group leaves the test split once it is shown as another."""
        for row in rows:
            self.shown[_stamp(judge, row)] = row.group
            if row.split and self.splits[row.group] == "test":
                self.splits[row.group] = row.split

    def add_version(self, version: Version) -> None:
        """Puts it last, in place of any earlier measurement of the same judge."""
        self.versions = [*(known for known in self.versions if known.judge != version.judge), version]

    def open_test(self, rows: Sequence[LabelledRow], recorded: int, topping_up: bool) -> int:
        """Counts one more opening of these rows, and returns how often most of them have been opened.

        `recorded` is the calibration record's count, which stands in for a history that was lost.
        `topping_up` is the same test again with more labels, which is no new opening of the earlier ones.
        """
        start = 0 if self.opened else recorded
        for group in sorted({row.group for row in rows}):
            if not (topping_up and group in self.opened):
                self.opened[group] = self.opened.get(group, start) + 1
        return median_high(self.opened[row.group] for row in rows)

    def has_plateaued(self) -> bool:
        kappas = [version.kappa or 0 for version in self.versions]
        earlier = kappas[:-_PLATEAU_VERSIONS]
        latest = kappas[-_PLATEAU_VERSIONS:]
        return bool(earlier) and max(latest) < max(earlier) + _PLATEAU_GAIN


def _stamp(judge: str, row: LabelledRow) -> str:
    return fingerprint(judge, row.group, row.outputs, row.label)[:12]


def history_name(judge: str) -> str:
    return str(PurePosixPath(judge).with_suffix(".history.json"))
