"""The shape of evalfence.yaml."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from evalfence.files.tables.source import TableSource
from evalfence.graders.kinds import AnyGrader
from evalfence.records.policy import Policy
from evalfence.records.settings import Settings
from evalfence.suite.grading import name_apart
from evalfence.targets.kinds import AnyTarget


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class SuiteSettings(Settings):
    name: str = Field(min_length=1, max_length=60, coerce_numbers_to_str=True)
    """The suite's name. Its baselines, comment and status are kept under it."""
    cases: Annotated[
        list[TableSource],
        BeforeValidator(_listed, json_schema_input_type=str | TableSource | list[str | TableSource]),
    ] = Field(default_factory=list)
    """A path, a glob, the long form, or a list of these. Only a `tests` target has none."""
    target: AnyTarget
    """The system under test."""
    graders: list[AnyGrader] = Field(default_factory=list)
    """The checks on every output. A case scores its lowest grade."""
    gate: Policy = Field(default_factory=Policy)
    """Floors, limits and the allowance for noise."""

    @model_validator(mode="after")
    def _require_one_source_of_cases(self) -> Self:
        if not self.target.brings_cases and "cases" not in self.model_fields_set:
            raise ValueError("`cases` is missing. Add the path of your case file, as in `cases: cases.csv`.")
        for name in ("cases", "graders"):
            if self.target.brings_cases and getattr(self, name):
                raise ValueError(
                    f"with a `tests` target, each test is a case and grades itself, so `{name}` would do nothing. "
                    "Remove it."
                )
        return self

    @model_validator(mode="after")
    def _name_graders(self) -> Self:
        name_apart(self.graders)
        return self
