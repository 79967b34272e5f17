"""The shape of a judge's file."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from evalfence.clients.models.settings import ModelSettings
from evalfence.records.settings import Settings


def _written_out(rubric: str) -> str:
    """Refuses a file's name, which the judge would be given as its whole rubric."""
    name = rubric.strip()
    if re.fullmatch(r"[\w./:-]+\.(md|txt|j2|jinja2?|ya?ml)", name, re.IGNORECASE):
        raise ValueError(
            f"`rubric` takes the text itself. To read a file, write `rubric: '{{% include \"{name}\" %}}'`."
        )
    return rubric


Rubric = Annotated[str, AfterValidator(_written_out)]


class Criterion(Settings):
    name: str
    """Its name in reasons."""
    rubric: Rubric = Field(min_length=1)
    """One pass/fail question, as a Jinja template. It follows the judge's own `rubric`."""
    weight: float = Field(1, gt=0)
    """Its share of the score, relative to the others."""


class Example(Settings):
    unknown_key_advice: ClassVar[str] = (
        "If you copied a labelled row, rename `label` to `verdict` and `reason` to `reasoning`, and put its inputs "
        "under `inputs`."
    )
    output: Any
    """An output to show the judge. Take it from the train split."""
    verdict: Literal["pass", "fail"]
    """The right verdict on it."""
    reasoning: str
    """Why, as the judge should put it."""
    inputs: dict[str, Any] = Field(default_factory=dict)
    """The values of the rubric's variables."""
    criterion: str | None = None
    """The name of the criterion that it is an example of, where there are criteria."""


class JudgeSettings(ModelSettings):
    rubric: Rubric = ""
    """What passes and what fails, as a Jinja template over the case's inputs and `expected`."""
    criteria: list[Criterion] = Field(default_factory=list, max_length=20)
    """Several pass/fail questions for partial credit. Each is one call."""
    pass_score: float = Field(1, gt=0, le=1)
    """With criteria, the score that counts as a pass in calibration."""
    examples: list[Example] = Field(default_factory=list, max_length=50)
    """Worked examples, shown before each output."""
    pairwise: bool = False
    """It picks the better of two outputs. It serves `experiment` and `calibrate`, and never gates."""
    structured_output: bool = True
    """Ask for the reply by JSON Schema. Turn it off for a server that refuses that."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        names = [criterion.name for criterion in self.criteria]
        if not (self.rubric.strip() or names):
            raise ValueError("a judge needs a `rubric`, or `criteria`.")
        if len(set(names)) < len(names):
            raise ValueError("two criteria have the same name. Rename one.")
        used = {example.criterion or None for example in self.examples}
        if not used.issubset(names or [None]):
            raise ValueError(
                "each example's `criterion` must name one of `criteria`, and is left out if there are none."
            )
        if self.pairwise and (names or self.examples):
            raise ValueError("a pairwise judge takes a `rubric` alone, with no `criteria` or `examples`.")
        return self
