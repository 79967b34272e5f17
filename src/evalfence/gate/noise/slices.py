"""Cuts a suite into the slices that are tested, and tallies what moved in each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalfence.gate.noise.count_test import Counts
from evalfence.gate.noise.pairs import Pair, broke, difference, gained, mean, shift


class SliceName(NamedTuple):
    """Which cases, on which score. With nothing set it is the whole suite."""

    grader: str | None = None
    category: str | None = None
    steady: bool = False  # only the cases that have never moved


SUITE = SliceName()
STEADY = SliceName(steady=True)


@dataclass(frozen=True, slots=True)
class Slice:
    pairs: Sequence[Pair]
    counts: Counts
    shifts: list[float]
    differences: list[float]


def cut(pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]]) -> dict[SliceName, Slice]:
    """The suite and each grader, whole and by category, and the steady cases where history has shown any."""
    members: dict[SliceName, Sequence[Pair]] = {}
    scores: dict[str | None, Sequence[Pair]] = {None: pairs}
    scores.update(sorted(graders.items()))
    for grader, scored in scores.items():
        members[SliceName(grader)] = scored
        categories = by_category(scored)
        if len(categories) > 1:
            for category, group in categories.items():
                members[SliceName(grader, category)] = group
    if steady := [pair for pair in pairs if pair.steady]:
        members[STEADY] = steady
    return {name: tally(group) for name, group in members.items()}


def by_category(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.category].append(pair)
    return dict(sorted(groups.items()))


def tally(pairs: Sequence[Pair]) -> Slice:
    """Copies of one input tend to move together, so they count once, the way that most of them went."""
    copies = defaultdict(list)
    for pair in pairs:
        copies[pair.inputs or pair.id].append(pair)
    broken, fixed = 0, 0
    shifts, differences = [], []
    for group in copies.values():
        if all(map(_unchanged, group)):
            continue
        net_broken = sum(map(broke, group)) - sum(map(gained, group))
        broken += net_broken > 0
        fixed += net_broken < 0
        shifts.append(mean([shift(pair) for pair in group]))
        differences.append(mean([difference(pair) for pair in group]))
    return Slice(pairs, Counts(len(copies), broken, fixed), shifts, differences)


def _unchanged(pair: Pair) -> bool:
    shared = pair.shared
    return pair.mended or pair.after[:shared] == pair.before[:shared]
