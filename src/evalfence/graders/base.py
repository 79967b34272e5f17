"""What a grader is. A new one declares its settings as fields, and writes `rate`.

One that compares with the case's `expected` starts from `reference.ReferenceGrader`.
"""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from itertools import zip_longest
from typing import Any, Literal

from msgspec import Struct
from pydantic import Field, PositiveInt

from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.services import Services
from evalfence.errors import Unscored
from evalfence.files.json_values import JsonPath
from evalfence.files.project import Project
from evalfence.graders.timed_regex import Pattern
from evalfence.records.names import as_text, fingerprint
from evalfence.records.parts import Part
from evalfence.records.run import GraderInfo, TargetInfo
from evalfence.records.settings import Settings
from evalfence.records.trials import Case, Output


class Unreadable(Exception):
    """The output lacks the part that the grader reads. That is a fail, negated or not."""


class GraderCrashed(Unscored):
    """The user's function or rubric raised on this output."""


class TrialView(Struct):
    """All that a grader sees of one trial."""

    case: Case
    output: Output  # with its tool calls
    answer: Any  # the output's value, or the part of it that the grader's `extract` and `field` pick
    request: Any = None  # the messages that a model was sent

    @property
    def text(self) -> str:
        """The answer as text."""
        return as_text(self.answer)

    @property
    def reply(self) -> Any:
        """The app's whole reply, also where the target's `output` picks one part of it."""
        return self.output.reply()

    @property
    def conversation(self) -> list[dict[str, Any]]:
        """The turns up to and with the output. The system prompt is left out, as it is what is being tested."""
        if self.request:
            turns = [turn for turn in self.request if turn["role"] not in ("system", "developer")]
        else:
            inputs = self.case.inputs
            asked = next(iter(inputs.values())) if len(inputs) == 1 else inputs
            turns = [{"role": "user", "content": asked}]
        return [*turns, {"role": "assistant", "content": self.output.value}]

    def result(self) -> dict[str, Any]:
        """The trial as JSON, which is what a rubric and a user's function both read as `result`."""
        calls = []
        for call, returned in zip_longest(self.output.tool_calls, self.output.tool_results):
            calls.append({"name": call.name, "arguments": call.arguments, "result": returned})
        return {
            "output": self.output.value,
            "context": self.output.context,
            "tool_calls": calls,
            "conversation": self.conversation,
            "reply": self.reply,
        }


class Rating(Struct):
    """A score from 0 to 1, before `negate`. The reason says what was found, so that it reads true either way."""

    score: float
    reason: str
    label: str | None = None  # the label that it read, where the answer holds more than that


class Grader(Settings):
    type: str
    name: str | None = None
    """Its name in reports."""
    negate: bool = False
    """Pass where the check fails. An output that cannot be read still fails."""
    advisory: bool = False
    """Show its scores without counting them, so that it cannot block."""
    categories: list[str] | None = Field(None, min_length=1)
    """Grade only the cases of these categories."""
    turn: PositiveInt | Literal["last"] | None = None
    """Grade only this turn of a conversation, counted from 1."""
    extract: Pattern | None = None
    """A pattern that reads the answer out of a longer reply: its last match, or that match's first group."""
    field: JsonPath | None = None
    """A key or JMESPath expression that picks part of a JSON output, also from a fenced block."""
    verbatim: bool = False
    """Keep look-alike characters apart, such as curly and straight quotes."""

    @abstractmethod
    async def rate(self, trial: TrialView, services: Services) -> Rating:
        """Scores one trial. Raises Unreadable where the output is at fault, and Unscored where it is not."""

    def check_fields(self, trial: TrialView) -> dict[str, bool]:
        """Whether each field of the answer is right, for a grader that compares objects field by field."""
        return {}

    def paths(self) -> list[str]:
        """The files that its settings name."""
        return []

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        """Reads its files. Returns whatever in them decides a grade, which goes into its fingerprint."""

    def parts(self) -> tuple[Part, ...]:
        """What it may read of a reply, beside the output. It is not compared with a baseline that lacks one of them."""
        return ()

    def needed_parts(self) -> tuple[Part, ...]:
        """Those of its parts that the target must report."""
        return self.parts()

    def validate_case(self, case: Case) -> None:
        """Raises ConfigError if it cannot grade this case. Called before any call is paid for."""

    def info(self) -> GraderInfo:
        """What a run stores about it."""
        return GraderInfo(self.title, self.type)

    def default_name(self) -> str:
        return f"{self.type} {self.field}" if self.field else self.type

    @cached_property
    def title(self) -> str:
        """Its name in reports. The suite adds to it where two graders would share one."""
        if self.name:
            return self.name
        return f"not {self.default_name()}" if self.negate else self.default_name()


class ModelGrader(Grader):
    """A grader that calls a model. It runs after the others, and each of its grades is paid for once."""

    skip_if_failed: str | None = None
    """The name of a grader. Where that one scores 0, this one is not asked, which saves its call."""

    def cache_key(self, trial: TrialView) -> str:
        """The key under which its grade for this trial is kept."""
        key = self.request_key(trial)
        return fingerprint(key, "verbatim") if self.verbatim else key

    @abstractmethod
    def request_key(self, trial: TrialView) -> str:
        """A hash of its settings and of what it sends to the model.

        Hash the request and not the Output, whose latency, cost and unread parts differ on every trial.
        """

    @abstractmethod
    def model_calls(self, case: Case) -> list[tuple[ModelSettings, str]]:
        """For an estimate: each call that grading one output takes, with the text sent beside that output."""

    @abstractmethod
    def secret_variables(self) -> list[str]:
        """The environment variables that hold its keys."""

    def warnings(self, target: TargetInfo) -> list[str]:
        """Reasons to doubt it, for every report."""
        return []


def quoted(value: Any, limit: int = 120) -> str:
    """A value as a reason shows it: cut to the limit, and in quotes if it is text."""
    if not isinstance(value, str):
        return as_text(value)[:limit]
    return f'"{value[:limit]}..."' if len(value) > limit else f'"{value}"'
