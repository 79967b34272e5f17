"""What `calibrate` remembers of a judge between runs. It holds hashes and figures, and no row's text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from statistics import median_high
from typing import Literal

from evalfence.calibration.rows import LabelledRow, Split

_PLATEAU_VERSIONS = 3
_PLATEAU_GAIN = 0.02


@dataclass
class Version:
    judge: str  # its fingerprint
    created: datetime
    kappa: float | None  # on dev
    rows: int


@dataclass
class History:
    evalfence_history: Literal[1]
    versions: list[Version] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # the columns by which rows are grouped
    splits: dict[str, Split] = field(default_factory=dict)  # by group
    opened: dict[str, int] = field(default_factory=dict)  # how often each test group has been

    def add_version(self, version: Version) -> None:
        """Puts it last, in place of any earlier measurement of the same judge."""
        self.versions = [*(known for known in self.versions if known.judge != version.judge), version]

    def open_test(self, rows: Sequence[LabelledRow], recorded: int) -> int:
        """Counts one more opening of these rows, and returns how often most of them have been opened.

        `recorded` is the calibration record's count, which stands in for a history that was lost.
        """
        start = 0 if self.opened else recorded
        self.opened |= {row.group: self.opened.get(row.group, start) + 1 for row in rows}
        return median_high(self.opened[row.group] for row in rows)

    def has_plateaued(self) -> bool:
        kappas = [version.kappa or 0 for version in self.versions]
        earlier = kappas[:-_PLATEAU_VERSIONS]
        latest = kappas[-_PLATEAU_VERSIONS:]
        return bool(earlier) and max(latest) < max(earlier) + _PLATEAU_GAIN


def history_name(judge: str) -> str:
    return str(PurePosixPath(judge).with_suffix(".history.json"))
