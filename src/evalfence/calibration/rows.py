"""One labelled row, and a judge's opinion of it."""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

Split = Literal["train", "dev", "test"]

PASS_FAIL = ("pass", "fail")
PREFERENCES = ("1", "2", "tie")


class Stratum(Struct, frozen=True):
    """The outputs of one run that were graded alike. `evalfence label` draws from each at its own rate."""

    run: str  # a hash
    grades: str  # a hash, so that the labels file does not tell a person how a row was graded
    outputs: Annotated[int, Meta(gt=0)]


class LabelledRow(Struct, frozen=True):
    where: str
    fields: dict[str, Any]  # what may fill the rubric
    outputs: tuple[Any, ...]  # one, or a pair
    label: str
    id: str = ""
    case: str = ""
    category: str = ""
    split: Split | None = None
    models: tuple[str, ...] = ()  # which wrote each output, blank where that is not known
    reason: str = ""
    group: str = ""  # a hash that the rows of one input share
    stratum: Stratum | None = None
    weight: float = 1

    @property
    def name(self) -> str:
        return f"{self.id} ({self.where})" if self.id else self.where


class Opinion(Struct, frozen=True):
    verdict: str | None  # in the words of the labels; None is unscored
    reasoning: str  # or why it is unscored
    orders: tuple[str | None, ...] = ()  # of a pair: the winner with output 1 shown first, and with output 2


class JudgedRow(NamedTuple):
    row: LabelledRow
    opinion: Opinion
