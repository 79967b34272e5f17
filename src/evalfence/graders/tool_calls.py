"""The right tools were called, with the right arguments."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from evalfence.clients.services import Services
from evalfence.errors import ConfigError
from evalfence.files.json_values import MISSING, json_or_missing
from evalfence.graders.base import Rating, TrialView, quoted
from evalfence.graders.differences import Equality
from evalfence.graders.pairing import pair_up
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.parts import Part
from evalfence.records.run import GraderInfo
from evalfence.records.trials import Case, ToolCall

MAX_WANTED_CALLS = 100


class ToolCalls(ReferenceGrader):
    type: Literal["tool_calls"]
    ordered: bool = False
    """The calls must come in the reference's order."""
    ignore_extra: bool = False
    """Allow other calls beside those of the reference."""
    exact_arguments: bool = False
    """Refuse arguments that the reference does not name."""
    compares_text: ClassVar[bool] = False

    def _wanted(self, case: Case) -> list[ToolCall]:
        written = self.reference(case)
        parsed = json_or_missing(written)
        reference = written if parsed is MISSING else parsed
        calls = reference if isinstance(reference, list) else [reference]
        if len(calls) > MAX_WANTED_CALLS or not all(map(_is_call, calls)):
            raise ConfigError(
                f"the `{self.title}` grader cannot read {quoted(written)}. "
                f"Write a tool's name, `{{name, arguments}}`, or a list of up to {MAX_WANTED_CALLS} of these."
            )
        return [_as_call(call) for call in calls]

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        self._wanted(case)

    def parts(self) -> tuple[Part, ...]:
        return ("tool_calls",)

    def info(self) -> GraderInfo:
        return GraderInfo(self.title, self.type)

    def _wrong_arguments(self, call: ToolCall, wanted: ToolCall) -> list[str]:
        """What keeps a call from being the wanted one. A forbidden call is not excused by its JSON or its types."""
        arguments = call.arguments
        if arguments is None or (isinstance(arguments, str) and not arguments.strip()):
            arguments = {}
        if isinstance(arguments, str) and not isinstance(wanted.arguments, str):
            return [] if self.negate else [f"{call.name}: the arguments are not a JSON object: {quoted(arguments)}"]
        if wanted.arguments is None:
            return []
        equality = Equality(ignore_extra=not self.exact_arguments, ignore_types=self.negate, verbatim=self.verbatim)
        return list(equality.differences(arguments, wanted.arguments, wanted.name))

    def _fitting(self, calls: Sequence[ToolCall], wanted: ToolCall) -> list[int]:
        """The indexes of the calls that have the wanted name and arguments."""
        namesakes = [index for index, call in enumerate(calls) if call.name == wanted.name]
        return [index for index in namesakes if not self._wrong_arguments(calls[index], wanted)]

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        calls = trial.output.tool_calls
        wanted = self._wanted(trial.case)
        made = f"called {', '.join(call.name for call in calls[:20]) or 'no tool'}"
        options = [self._fitting(calls, want) for want in wanted]
        if self.negate and wanted:  # a list of forbidden calls: any one of them is enough
            return Rating(any(options), made)
        taken = pair_up(options)
        for position, want in enumerate(wanted):
            if position in taken.values():
                continue
            for index, call in enumerate(calls):
                if call.name == want.name and index not in taken:
                    return Rating(0, "; ".join(self._wrong_arguments(call, want)[:5]))
            return Rating(0, f"{made}; a call of {want.name} is missing")
        if self.ordered and not _in_order(options):
            return Rating(0, f"{made}, but the order must be {', '.join(want.name for want in wanted)}")
        extra = [call.name for index, call in enumerate(calls) if index not in taken]
        if extra and not self.ignore_extra:
            return Rating(0, f"{made}; {extra[0]} was not expected")
        return Rating(1, made)


def _is_call(call: Any) -> bool:
    if isinstance(call, dict):
        return isinstance(call.get("name"), str) and call.keys() <= {"name", "arguments"}
    return isinstance(call, str) and bool(call)


def _as_call(call: str | dict[str, Any]) -> ToolCall:
    if isinstance(call, str):
        return ToolCall(call)
    written = call.get("arguments")
    if written == "":
        return ToolCall(call["name"], {})
    parsed = json_or_missing(written)  # OpenAI's API gives arguments as text that holds JSON
    return ToolCall(call["name"], written if parsed is MISSING else parsed)


def _in_order(options: Sequence[Sequence[int]]) -> bool:
    last = -1
    for fitting in options:
        later = [index for index in fitting if index > last]
        if not later:
            return False
        last = later[0]
    return True
