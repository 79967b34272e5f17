"""The record that `evalfence calibrate --test` writes beside a judge, to be committed."""

from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct, field

from evalfence.errors import ConfigError
from evalfence.records.agreement import Confusion
from evalfence.records.structs import Damaged, from_json, to_json
from evalfence.records.wording import counted

T = TypeVar("T")

LEAST_KAPPA = 0.6
GOOD_KAPPA = 0.7
LEAST_LABELS = 30
LEAST_OF_EACH = 5
# Of kappa's interval. It stands above 0.4 so that such a judge seldom counts, however often labels are added.
LEAST_LOW_END = 0.45
_LEAST_OF_EACH_WITHOUT_INTERVAL = 10
OVERFIT_GAP = 0.1


class Calibration(Struct):
    evalfence_calibration: Literal[1, 2]
    created: datetime
    judge: str  # the fingerprint of its rubric, examples, model and parameters
    labels: str  # the file's path, from the judge's folder
    labels_digest: str
    test: Confusion
    dev_kappa: float | None
    times_opened: int  # the test split, this time included
    columns: dict[str, str] = field(default_factory=dict)  # as given to `calibrate`
    sentinel: dict[str, bool] = field(default_factory=dict)  # whether it passed some rows, by their hash
    unscored: int = 0  # test rows that got no verdict
    # Format 1 has none of these.
    kappa: float | None = None  # on test, with each row at its weight
    interval: tuple[float, float] | None = None
    weighted: Confusion | None = None  # `test` as it would be on a plain random sample of the outputs
    more_labels: int | None = None  # how many more would let it count

    @property
    def test_kappa(self) -> float:
        if self.kappa is None:
            return self.test.kappa or 0
        return self.kappa

    @property
    def overfit(self) -> bool:
        return self.dev_kappa is not None and self.dev_kappa - self.test_kappa > OVERFIT_GAP

    def labels_name(self, judge: str) -> str:
        return str(PurePosixPath(judge).parent / self.labels)

    def shortfall(self) -> str | None:
        """Why a judge with this record may not count."""
        problem = self._problem()
        if problem and self.more_labels:
            return f"{problem}; at this rate it needs about {counted(self.more_labels, 'more label')}, of new inputs"
        return problem

    def _problem(self) -> str | None:
        test = self.test
        least = _LEAST_OF_EACH_WITHOUT_INTERVAL if self.evalfence_calibration == 1 else LEAST_OF_EACH
        if test.total < LEAST_LABELS or min(test.passes, test.fails) < least:
            return (
                f"its test has {test.passes} passes and {test.fails} fails, "
                f"and needs {LEAST_LABELS} labels with {least} of each"
            )
        if self.test_kappa < LEAST_KAPPA:
            return f"its test kappa is {self.test_kappa:.3f}, under {LEAST_KAPPA}"
        if self.interval and self.interval[0] < LEAST_LOW_END:
            return f"the interval of its test kappa starts at {self.interval[0]:.3f}, under {LEAST_LOW_END}"
        return None

    def doubts(self) -> Iterator[str]:
        """Weaknesses that are worth a warning, but do not stop the judge from counting."""
        kappa = self.test_kappa
        if LEAST_KAPPA <= kappa < GOOD_KAPPA:
            yield f"its test kappa of {kappa:.2f} is under {GOOD_KAPPA}, so read the cases that it moves"
        if self.overfit:
            yield f"it looks overfit: kappa is {self.dev_kappa:.2f} on dev and {kappa:.2f} on test"
        if self.times_opened > 1:
            yield f"its test split has been opened {self.times_opened} times, and reuse flatters the kappa"
        if self.unscored:
            yield f"its kappa leaves out {self.unscored} of its test rows, which got no verdict"

    @staticmethod
    def decode(content: str, file_name: str) -> "Calibration":
        return decoded(Calibration, content, file_name, "delete it and run `evalfence calibrate --test`")


def encoded(record: object) -> bytes:
    return msgspec.json.format(to_json(record), indent=2) + b"\n"


def decoded(kind: type[T], content: str, file_name: str, remedy: str) -> T:
    try:
        return from_json(content, kind)
    except Damaged as damage:
        raise ConfigError(
            f"{file_name}: not a {kind.__name__.lower()} record that this release reads ({damage}). "
            f"Upgrade evalfence, or {remedy}."
        ) from None


def record_name(judge: str) -> str:
    return str(PurePosixPath(judge).with_suffix(".calibration.json"))


def labels_digest(content: bytes) -> str:
    """A hash of a labels file, which is the same on a checkout that has Windows line ends."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()
