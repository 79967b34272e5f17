"""What every kind of grader does, and the settings that they all take."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field

from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.services import Services
from evalfence.errors import Unscored
from evalfence.files.json_values import MISSING, JsonPath, find_json, picker
from evalfence.files.project import Project
from evalfence.graders.timed_regex import Pattern, last_match
from evalfence.records.names import as_text, fold
from evalfence.records.run import GraderInfo, TargetInfo
from evalfence.records.settings import Settings
from evalfence.records.trials import Case, Grade, Output

LONGEST_LABEL = 60
_CUT_SHORT = {"length": " (the output was cut off at the token limit)", "refusal": " (the model refused)"}


class Unreadable(Exception):
    """The output lacks the part that the grader reads. That is a fail, negated or not."""


class GraderCrashed(Unscored):
    """The user's grader raised on this output."""


@dataclass(slots=True)
class Result:
    """`reason` says what was found, so that it reads true whether or not the check is negated."""

    score: float
    reason: str


@dataclass(slots=True)
class Answer:
    value: Any  # the output, or the part that `extract` and `field` pick
    output: Output
    case: Case

    @property
    def text(self) -> str:
        return as_text(self.value)


def quoted(value: Any, limit: int = 120) -> str:
    text = as_text(value)
    return f'"{text[:limit]}{"..." if len(text) > limit else ""}"' if isinstance(value, str) else text[:limit]


class Grader(Settings):
    type: str
    name: str | None = None
    """Its name in reports."""
    negate: bool = False
    """Pass where the check fails. An output that cannot be read still fails."""
    categories: list[str] | None = Field(None, min_length=1)
    """Grade only the cases of these categories."""
    extract: Pattern | None = None
    """A pattern that reads the answer out of a longer reply: its last match, or that match's first group."""
    field: JsonPath | None = None
    """A key or JMESPath expression that picks part of a JSON output, also from a fenced block."""

    @abstractmethod
    async def check(self, answer: Answer, services: Services) -> Result: ...

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        """Reads its files, and returns whatever in them decides a grade."""

    def paths(self) -> list[str]:
        """The files that its settings name."""
        return []

    def secret_variables(self) -> list[str]:
        return []

    def warnings(self, target: TargetInfo) -> list[str]:
        """Reasons to doubt it, for every report."""
        return []

    def check_case(self, case: Case) -> None:
        """Raises ConfigError if it cannot grade this case. Called before any spend."""

    def holds_answer(self, text: str, case: Case) -> bool:
        """Whether the right answer stands somewhere in a failed output."""
        return False

    def wanted_label(self, case: Case) -> str | None:
        """The right answer, if it could be a classifier's label."""
        return None

    def model_calls(self, case: Case) -> list[tuple[ModelSettings, str]]:
        """For an estimate: each call that grading one output takes, with the text sent beside that output."""
        return []

    def call_key(self, output: Output, case: Case) -> str | None:
        """For a grader that calls a model: a hash of all that its grade depends on."""
        return None

    @property
    def calls_a_model(self) -> bool:
        return False

    @property
    def opaque(self) -> bool:
        """Whether its grades may hang on files that the config does not name."""
        return False

    def default_name(self) -> str:
        return f"{self.type} {self.field}" if self.field else self.type

    def info(self) -> GraderInfo:
        return GraderInfo(self.title, self.type)

    @cached_property
    def title(self) -> str:
        return self.name or ("not " if self.negate else "") + self.default_name()

    def applies_to(self, case: Case) -> bool:
        return self.categories is None or fold(case.category) in map(fold, self.categories)

    def pick(self, output: Output) -> Any:
        value = output.value
        if self.extract and (value := last_match(self.extract, as_text(value))) is None:
            raise Unreadable(f"nothing in the output matches the pattern {quoted(self.extract)}")
        if self.field:
            if (document := find_json(value)) is MISSING:
                raise Unreadable(f"the output is not JSON, so it has no {self.field}")
            if (value := picker(self.field)(document)) is MISSING:
                raise Unreadable(f"the output has no field {self.field}")
        return value

    async def grade(self, output: Output, case: Case, services: Services) -> Grade:
        found: Any = ""
        try:
            result = await self.check(Answer(found := self.pick(output), output, case), services)
            score = 1 - result.score if self.negate else result.score
            grade = Grade(self.title, float(score), result.reason)
        except Unreadable as problem:
            grade = Grade(self.title, 0.0, str(problem), readable=False)
        except Unscored as problem:
            return Grade(self.title, None, str(problem), readable=not isinstance(problem, GraderCrashed))
        grade.wanted = self.wanted_label(case)
        if grade.score == 0:
            grade.found = None if grade.wanted is None else as_text(found).strip()[: LONGEST_LABEL + 1]
            grade.reason += _CUT_SHORT.get(output.finish, "")
            grade.answer_inside = not self.negate and self.holds_answer(as_text(output.value), case)
        return grade
