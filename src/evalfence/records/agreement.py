"""A judge's verdicts against people's labels, with pass as the positive class."""

from collections import Counter
from typing import Annotated, Self

from msgspec import Meta, Struct

from evalfence.records.statistics import cohens_kappa

Count = Annotated[int, Meta(ge=0)]


class Confusion(Struct, frozen=True):
    tp: Count
    fp: Count
    fn: Count
    tn: Count

    @classmethod
    def from_matrix(cls, matrix: Counter[tuple[str, str]]) -> Self:
        """Reads counts by people's label and the judge's verdict."""
        return cls(
            tp=matrix["pass", "pass"], fp=matrix["fail", "pass"], fn=matrix["pass", "fail"], tn=matrix["fail", "fail"]
        )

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
        return cohens_kappa(
            {("pass", "pass"): self.tp, ("fail", "pass"): self.fp, ("pass", "fail"): self.fn, ("fail", "fail"): self.tn}
        )
