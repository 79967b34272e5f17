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

    Equal counts make a gain and a loss mirror images when nothing changed, whichever cases were run
    again. Three trials against one would turn a flaky case into a likely small gain or a rare big loss.
    """
    shared = min(len(pair.before), len(pair.after))
    if shared == 1:
        change = pair.after[0] - pair.before[0]
    else:
        change = (fsum(pair.after[:shared]) - fsum(pair.before[:shared])) / shared
    return change if abs(change) > ROUNDING else 0.0


def kind(pair: Pair, least: float = MOVE) -> Kind | None:
    """Broke or fixed if every trial on one side is at least `least` below every trial on the other."""
    change = abs(difference(pair))
    if change < least:
        return None
    if min(pair.before) - max(pair.after) >= least:
        return "broke"
    return "fixed" if min(pair.after) - max(pair.before) >= least else "flaky"


def lost(pair: Pair) -> bool:
    """It broke outright: no trial keeps more than half of the old score."""
    return kind(pair) == "broke" and max(pair.after) <= min(pair.before) / 2


@dataclass(slots=True)
class Evidence:
    """The differences in one slice, by the way that each case changed; unchanged cases are left out.

    `reliability` holds the cases that went from steady to worse some of the time, or the reverse.
    `lost` counts the cases that broke outright.
    """

    cases: int
    broke: list[float] = field(default_factory=list)
    fixed: list[float] = field(default_factory=list)
    reliability: list[float] = field(default_factory=list)
    other: list[float] = field(default_factory=list)
    lost: int = 0

    @property
    def differences(self) -> list[float]:
        return self.broke + self.fixed + self.reliability + self.other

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

        return Evidence(self.cases, left(self.broke), self.fixed, left(self.reliability), left(self.other), self.lost)


def gather(pairs: Sequence[Pair]) -> Evidence:
    evidence = Evidence(len(pairs))
    for pair in pairs:
        if not (change := difference(pair)):
            continue
        shared = min(len(pair.before), len(pair.after))
        before, after = pair.before[:shared], pair.after[:shared]
        better, worse = (after, before) if change > 0 else (before, after)
        # Spare trials can clear a case of breaking but not of being fixed: they never tilt towards a block.
        if kind(pair) == "broke":
            evidence.broke.append(change)
            evidence.lost += lost(pair)
        elif min(after) - max(before) >= MOVE:
            evidence.fixed.append(change)
        elif max(better) - min(better) < MOVE <= max(worse) - min(worse):
            evidence.reliability.append(change)
        else:
            evidence.other.append(change)
    return evidence


def combine(parts: Iterable[Evidence]) -> Evidence:
    whole = Evidence(0)
    for part in parts:
        whole.cases += part.cases
        whole.broke += part.broke
        whole.fixed += part.fixed
        whole.reliability += part.reliability
        whole.other += part.other
        whole.lost += part.lost
    return whole
