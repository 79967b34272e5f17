"""Which further trials are worth their cost."""

from collections.abc import Iterable, Mapping, Sequence

from evalfence.gate.noise.chance import sign_flip
from evalfence.gate.noise.evidence import MOVE, difference
from evalfence.gate.noise.slices import Groups
from evalfence.gate.noise.types import Pair, Reruns

TRIALS = 3
CLOSE_CALL = 0.15


def for_moved(pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]]) -> Reruns | None:
    """Every trial for the cases that moved, on any grader."""
    moved = {
        pair.id for scored in (pairs, *graders.values()) for pair in scored if abs(difference(pair)) >= MOVE
    }
    return _up_to(TRIALS, (pair for pair in pairs if pair.id in moved))


def for_close_call(groups: Groups) -> Reruns | None:
    if sign_flip(groups.overall.evidence.differences) <= CLOSE_CALL and not groups.overall.rule:
        return _up_to(TRIALS, groups.overall.pairs)
    return None


def _up_to(trials: int, pairs: Iterable[Pair]) -> Reruns | None:
    wanted = Reruns({}, {})
    for pair in sorted(pairs, key=lambda pair: pair.id):
        if (total := min(trials, pair.before_limit)) > len(pair.before):
            wanted.baseline[pair.id] = total
        if (total := min(trials, pair.after_limit)) > len(pair.after):
            wanted.candidate[pair.id] = total
    return wanted if wanted.baseline or wanted.candidate else None
