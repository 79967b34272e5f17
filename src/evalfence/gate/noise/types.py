"""What goes into the noise rules and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["broke", "fixed", "flaky"]

RULES = {
    "collapse": "every case broke",
    "zero": "no case passes any more",
    "wipeout": "every one of its cases broke",
    "one-way": "more cases broke, against those fixed, than chance explains",
    "drop": "the score fell by more than noise explains",
    "flakier": "answers that were reliable now fail some of the time",
    "cluster": "far more of its cases broke than in the rest of the suite",
}
"""Each rule's stable name, and the words that complete "blocked because ..."."""


@dataclass(slots=True)
class Pair:
    """One case on both sides: a score from 0 to 1 for each trial, in order, at least one a side.

    A limit is the most trials that the side can be run to.
    """

    id: str
    category: str
    before: Sequence[float]
    after: Sequence[float]
    before_limit: int
    after_limit: int


@dataclass
class Reruns:
    """The total number of trials wanted for each case id, on each side."""

    baseline: dict[str, int]
    candidate: dict[str, int]


@dataclass(frozen=True)
class Slice:
    """One row of the verdict. `rule` is the key in RULES of what blocks it, if anything does."""

    cases: int
    baseline: float
    candidate: float
    change: float
    margin: float
    rule: str | None


@dataclass
class Assessment:
    """`unproven_wipeouts` are categories wiped out amid so much breakage that chance could have done it."""

    overall: Slice
    categories: dict[str, Slice]
    graders: dict[str, Slice]
    moved: dict[str, Kind]
    unproven_wipeouts: list[str]

    @property
    def blocks(self) -> bool:
        return any(row.rule for row in (self.overall, *self.categories.values(), *self.graders.values()))
