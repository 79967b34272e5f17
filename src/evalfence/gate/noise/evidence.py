"""What the trials say about each case, and about a slice of cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import fsum

from evalfence.gate.noise.types import Kind, Pair

ROUNDING = 1e-9
# A case has moved when its score changes by this much. Smaller changes still count towards a drop.
MOVE = 0.2 - ROUNDING


def mean(scores: Sequence[float]) -> float:
    return fsum(scores) / len(scores)


def difference(pair: Pair) -> float:
    """The change in score over as many trials as both sides have.

    Equal counts make a gain and a loss mirror images when nothing changed, whichever cases were
    run again. Three trials against one would turn a flaky case into a likely small gain or a rare big loss.
    """
    shared = min(len(pair.before), len(pair.after))
    change = (fsum(pair.after[:shared]) - fsum(pair.before[:shared])) / shared
    return change if abs(change) > ROUNDING else 0.0


def kind(pair: Pair, least: float = MOVE) -> Kind | None:
    """Broke or fixed if every trial on one side is below every trial on the other."""
    if min(pair.before) - max(pair.after) >= least:
        return "broke"
    if min(pair.after) - max(pair.before) >= least:
        return "fixed"
    return "flaky" if abs(difference(pair)) >= least else None


def lost(pair: Pair) -> bool:
    """It broke outright: no trial keeps more than half of the old score."""
    return max(pair.after) <= min(pair.before) / 2 and kind(pair) == "broke"


@dataclass(slots=True)
class Evidence:
    """The differences in one slice, less the cases that did not change."""

    cases: int
    broke: list[float] = field(default_factory=list)
    fixed: list[float] = field(default_factory=list)
    unsteady: list[float] = field(default_factory=list)
    lost: int = 0

    @property
    def differences(self) -> list[float]:
        return self.broke + self.fixed + self.unsteady

    @property
    def drop(self) -> float:
        """In cases' worth of score."""
        return -fsum(self.differences)

    @property
    def wiped_out(self) -> bool:
        return self.lost == self.cases > 0

    def forgiving(self, tolerance: float) -> "Evidence":
        """What is left once the accepted drop is taken off the losses, the broken cases first."""
        if not tolerance:
            return self
        allowance = tolerance * self.cases

        def left(differences: list[float]) -> list[float]:
            nonlocal allowance
            remaining = []
            for change in sorted(differences):
                forgiven = min(allowance, max(0.0, -change))
                allowance -= forgiven
                if abs(change + forgiven) > ROUNDING:
                    remaining.append(change + forgiven)
            return remaining

        return Evidence(self.cases, left(self.broke), self.fixed, left(self.unsteady), self.lost)


def gather(cases: int, changed: Iterable[tuple[Pair, float]]) -> Evidence:
    """The evidence in a slice of `cases`, from those with a difference."""
    evidence = Evidence(cases)
    for pair, change in changed:
        shared = min(len(pair.before), len(pair.after))
        if kind(pair) == "broke":
            evidence.broke.append(change)
            evidence.lost += lost(pair)
        # Spare trials may clear a case of breaking but not of being fixed, or they would tilt the count.
        elif min(pair.after[:shared]) - max(pair.before[:shared]) >= MOVE:
            evidence.fixed.append(change)
        else:
            evidence.unsteady.append(change)
    return evidence
