"""Which further trials are worth their cost."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, field

from evalfence.gate.noise.pairs import MOVE, Pair, difference
from evalfence.gate.noise.slices import Slice, SliceName
from evalfence.records.trials import TRIALS

# The net share of cases turned flaky that makes a close call, in the whole suite and in a part of it.
_SUSPECT_IN_SUITE = 0.015
_SUSPECT_IN_PART = 0.15


class Reruns(Struct):
    """The total number of trials wanted for each case id, on each side."""

    baseline: dict[str, int] = field(default_factory=dict)
    candidate: dict[str, int] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.baseline or self.candidate)


def for_moved(pairs: Sequence[Pair], subscores: Mapping[SliceName, Sequence[Pair]]) -> Reruns:
    """Every trial for the cases that moved, on any grader or field."""
    moved: set[str] = set()
    for scored in (pairs, *subscores.values()):
        moved.update(pair.id for pair in scored if abs(difference(pair)) >= MOVE)
    return _in_full(pair for pair in pairs if pair.id in moved)


def for_close_call(pairs: Sequence[Pair], slices: Iterable[Slice]) -> Reruns:
    """Every trial for the slices that may have got flakier.

    One trial shows every case that broke or was fixed, but misses most that now fail only some of the time.
    """
    doubtful: set[str] = set()
    for part in slices:
        suspect = _SUSPECT_IN_SUITE if len(part.pairs) == len(pairs) else _SUSPECT_IN_PART
        if _may_be_flakier(part.pairs, suspect):
            doubtful.update(pair.id for pair in part.pairs)
    return _in_full(pair for pair in pairs if pair.id in doubtful)


def _may_be_flakier(pairs: Sequence[Pair], suspect: float) -> bool:
    repeated = [pair for pair in pairs if pair.shared > 1]
    flakier = sum(_lost_reliability(pair.before, pair.after) for pair in repeated)
    steadier = sum(_lost_reliability(pair.after, pair.before) for pair in repeated)
    return flakier >= 2 and flakier - steadier >= suspect * len(pairs)


def _lost_reliability(old: Sequence[float], new: Sequence[float]) -> bool:
    """Whether the old trials agreed, and the new ones are sometimes worse."""
    old_agree = max(old) - min(old) < MOVE
    new_agree = max(new) - min(new) < MOVE
    return old_agree and not new_agree and min(old) - min(new) >= MOVE


def _in_full(pairs: Iterable[Pair]) -> Reruns:
    wanted = Reruns()
    for pair in sorted(pairs, key=lambda pair: pair.id):
        if min(TRIALS, pair.before_limit) > len(pair.before):
            wanted.baseline[pair.id] = min(TRIALS, pair.before_limit)
        if min(TRIALS, pair.after_limit) > len(pair.after):
            wanted.candidate[pair.id] = min(TRIALS, pair.after_limit)
    return wanted
