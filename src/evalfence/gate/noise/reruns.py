"""Which further trials are worth their cost."""

from collections.abc import Iterable, Mapping, Sequence

from evalfence.gate.noise.evidence import MOVE, difference
from evalfence.gate.noise.rules import FLAKIER
from evalfence.gate.noise.slices import Group, Groups
from evalfence.gate.noise.types import Pair, Reruns
from evalfence.records.trials import TRIALS

# The net share of cases turned flaky that makes a close call, in the whole suite and in a part of it.
SUSPECT_IN_SUITE = 0.015
SUSPECT_IN_PART = 0.15


def for_moved(pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]]) -> Reruns | None:
    """Every trial for the cases that moved, on any grader."""
    moved = {pair.id for scored in (pairs, *graders.values()) for pair in scored if abs(difference(pair)) >= MOVE}
    return _up_to(TRIALS, (pair for pair in pairs if pair.id in moved))


def for_close_call(groups: Groups) -> Reruns | None:
    """Every trial for a slice that may have got flakier, unless the verdict is already a block.

    One trial shows every case that broke or was fixed, so doubt about those is not worth more calls.
    It misses most of the cases that now fail only some of the time.
    """
    everything = [groups.overall, *groups.categories.values(), *groups.graders.values()]
    if any(group.rule for group in everything):
        return None
    suite = groups.overall.pairs
    doubtful = {pair.id for group in everything if _may_be_flakier(group, len(suite)) for pair in group.pairs}
    return _up_to(TRIALS, (pair for pair in suite if pair.id in doubtful))


def _may_be_flakier(group: Group, suite: int) -> bool:
    cases, changes = group.evidence.cases, group.evidence.reliability
    worse = sum(change < 0 for change in changes)
    suspect = SUSPECT_IN_SUITE if cases == suite else SUSPECT_IN_PART
    could_block = 0.5**cases <= group.standard.alpha * FLAKIER
    return could_block and worse >= 2 and worse - (len(changes) - worse) >= suspect * cases


def _up_to(trials: int, pairs: Iterable[Pair]) -> Reruns | None:
    wanted = Reruns({}, {})
    for pair in sorted(pairs, key=lambda pair: pair.id):
        if (total := min(trials, pair.before_limit)) > len(pair.before):
            wanted.baseline[pair.id] = total
        if (total := min(trials, pair.after_limit)) > len(pair.after):
            wanted.candidate[pair.id] = total
    return wanted if wanted.baseline or wanted.candidate else None
