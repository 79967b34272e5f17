"""One case's scores on both sides, and which way the case moved."""

from collections.abc import Sequence
from math import fsum
from typing import Literal

from msgspec import Struct

from evalfence.records.structs import replace

Kind = Literal["broke", "fixed", "flaky"]

ROUNDING = 1e-9
# A case has moved when its score changes by this much. Smaller changes count only in the shift test.
MOVE = 0.2 - ROUNDING


class Pair(Struct):
    """One case on both sides: a score from 0 to 1 for each trial, in order, with at least one on each side."""

    id: str
    category: str
    before: Sequence[float]
    after: Sequence[float]
    before_limit: int  # the most trials that the side can be run to
    after_limit: int
    inputs: str = ""  # the same for copies of one input; blank where it has no copy
    latest: Sequence[float] = ()  # the baseline's last few trials, reaching into its history; by default `before`
    steady: bool = False  # it has never moved in the baseline's history
    mended: bool = False  # the baseline only crashed, so its gain is no churn and makes up for no loss
    tags: Sequence[str] = ()
    label: str = ""  # the right answer, where this score is a classifier's

    @property
    def shared(self) -> int:
        """The number of trials that both sides have."""
        return min(len(self.before), len(self.after))

    def swapped(self) -> "Pair":
        """The same trials with the sides exchanged, so that a gain reads as a loss."""
        return replace(
            self, before=self.after, after=self.before, before_limit=self.after_limit, after_limit=self.before_limit
        )


def mean(scores: Sequence[float]) -> float:
    return fsum(scores) / len(scores)


def difference(pair: Pair) -> float:
    """The change in the mean score, over as many trials as both sides have.

    Equal counts make a gain and a loss mirror images when nothing changed, whichever cases were run again.
    """
    shared = pair.shared
    if shared == 1:  # as for most cases, and far quicker
        return pair.after[0] - pair.before[0]
    return mean(pair.after[:shared]) - mean(pair.before[:shared])


def shift(pair: Pair) -> float:
    """The mean of two changes: that of the mean score, and that of the worst trial.

    The worst trial makes a reliable case that starts to fail weigh more than a flaky one that wobbles.
    """
    shared = pair.shared
    worst = min(pair.after[:shared]) - min(pair.before[:shared])
    return (difference(pair) + worst) / 2


def confirmed_change(pair: Pair) -> float:
    """The gap between the trials and the baseline's latest: negative for a loss, and 0 where the two overlap."""
    before = pair.latest or pair.before
    fall = min(before) - max(pair.after)
    rise = min(pair.after) - max(before)
    return -fall if fall > 0 else max(rise, 0.0)


def broke(pair: Pair, least: float = MOVE) -> bool:
    """Whether every trial is at least `least` below every one of the baseline's latest."""
    return confirmed_change(pair) <= -least


def gained(pair: Pair) -> bool:
    """Whether the case counts as fixed in the count test.

    Trials that only one side has can clear a case of breaking, but not of being fixed: they never tilt to a block.
    """
    before = pair.latest or pair.before
    shared = pair.shared
    return min(pair.after[:shared]) - max(before[:shared]) >= MOVE


def kind(pair: Pair, least: float = MOVE) -> Kind | None:
    """How a reviewer is told that the case moved, or None if it did not."""
    if broke(pair, least):
        return "broke"
    if confirmed_change(pair) >= least:
        return "fixed"
    return "flaky" if abs(difference(pair)) >= least else None
