"""Cuts a suite into the slices that are tested, and tallies what moved in each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import fsum
from typing import NamedTuple

from msgspec import Struct

from evalfence.gate.noise.count_test import Counts
from evalfence.gate.noise.pairs import Pair, broke, confirmed_change, difference, gained, mean, shift


class SliceName(NamedTuple):
    """Which score, on which cases. With nothing set it is the cases' own score, on the whole suite.

    `grader` and `field` pick the score. At most one of the others picks the cases.
    """

    grader: str | None = None
    category: str | None = None
    steady: bool = False  # only the cases that have never moved
    field: str | None = None  # of the objects that the grader compares
    tag: str | None = None
    label: str | None = None

    @property
    def score(self) -> "SliceName":
        """The same score, on every case that has it."""
        return SliceName(self.grader, field=self.field)

    @property
    def group(self) -> "SliceName":
        """The same cases, on their own score."""
        return self._replace(grader=None, field=None)

    @property
    def is_crossed(self) -> bool:
        """Whether it is a grader's or a field's score on only some of the cases."""
        return SUITE not in (self.score, self.group)

    @property
    def kind(self) -> str:
        """What a report lists it as."""
        for kind in ("label", "field", "grader", "tag", "category"):
            if getattr(self, kind) is not None:
                return kind
        return "steady" if self.steady else "suite"

    def order(self) -> tuple[str, ...]:
        return tuple(name or "" for name in (self.grader, self.field, self.label, self.tag, self.category))


SUITE = SliceName()
STEADY = SliceName(steady=True)


class Slice(Struct, frozen=True):
    name: SliceName
    pairs: Sequence[Pair]
    counts: Counts
    shifts: list[float]
    differences: list[float]
    confirmed_change: float  # summed over its cases


def cut(pairs: Sequence[Pair], subscores: Mapping[SliceName, Sequence[Pair]]) -> dict[SliceName, Slice]:
    """Each score, whole and by category, label and tag, and the steady cases where history has shown any.

    Names that hold the same cases on the same score get one Slice, which has the first of them as its name.
    """
    slices = {}
    scores = {SUITE: pairs} | {name: subscores[name] for name in sorted(subscores, key=SliceName.order)}
    for score, scored in scores.items():
        distinct: dict[frozenset[str], Slice] = {}
        for name, group in groups(score, scored).items():
            ids = frozenset(pair.id for pair in group)
            if ids not in distinct:
                distinct[ids] = tally(name, group)
            slices[name] = distinct[ids]
    if steady := [pair for pair in pairs if pair.steady]:
        slices[STEADY] = tally(STEADY, steady)
    return slices


def groups(score: SliceName, pairs: Sequence[Pair]) -> dict[SliceName, Sequence[Pair]]:
    """The cases of each slice of one score."""
    categories = defaultdict(list)
    labels = defaultdict(list)
    tags = defaultdict(list)
    for pair in pairs:
        categories[pair.category].append(pair)
        if pair.label:
            labels[pair.label].append(pair)
        for tag in pair.tags:
            tags[tag].append(pair)
    members = {score: pairs}
    if len(categories) > 1:
        members |= {score._replace(category=name): categories[name] for name in sorted(categories)}
    members |= {score._replace(label=name): labels[name] for name in sorted(labels)}
    members |= {score._replace(tag=name): tags[name] for name in sorted(tags)}
    return members


def tally(name: SliceName, pairs: Sequence[Pair]) -> Slice:
    """Copies of one input tend to move together, so they count once, the way that most of them went."""
    inputs = {pair.inputs or pair.id for pair in pairs}
    changed = {pair.inputs or pair.id for pair in pairs if not _unchanged(pair)}
    copies = defaultdict(list)
    for pair in pairs:
        key = pair.inputs or pair.id
        if key in changed:
            copies[key].append(pair)
    broken, fixed = 0, 0
    shifts, differences, confirmed = [], [], []
    for group in copies.values():
        net_broken = sum(map(broke, group)) - sum(map(gained, group))
        broken += net_broken > 0
        fixed += net_broken < 0
        shifts.append(mean([shift(pair) for pair in group]))
        differences.append(mean([difference(pair) for pair in group]))
        confirmed.append(mean([confirmed_change(pair) for pair in group]))
    return Slice(name, pairs, Counts(len(inputs), broken, fixed), shifts, differences, fsum(confirmed))


def _unchanged(pair: Pair) -> bool:
    shared = pair.shared
    return pair.mended or pair.after[:shared] == pair.before[:shared]
