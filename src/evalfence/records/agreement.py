"""A judge's verdicts against people's labels, with pass as the positive class."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

Count = Annotated[int, Field(ge=0)]


@dataclass(frozen=True)
class Confusion:
    tp: Count
    fp: Count
    fn: Count
    tn: Count

    @property
    def passes(self) -> int:
        """The rows that people passed."""
        return self.tp + self.fn

    @property
    def fails(self) -> int:
        return self.fp + self.tn

    @property
    def total(self) -> int:
        return self.passes + self.fails

    @property
    def kappa(self) -> float | None:
        """Cohen's. None where both gave one and the same answer throughout."""
        by_chance = (self.tp + self.fp) * self.fails + self.passes * (self.fn + self.tn)
        return 2 * (self.tp * self.tn - self.fp * self.fn) / by_chance if by_chance else None
