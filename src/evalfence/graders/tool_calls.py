"""The right tools were called, with the right arguments."""

from collections.abc import Sequence
from typing import Any, Literal

from evalfence.clients.services import Services
from evalfence.errors import ConfigError
from evalfence.files.json_values import MISSING, parse_json
from evalfence.graders.base import Answer, Result, quoted
from evalfence.graders.exact import differences
from evalfence.graders.reference import ReferenceGrader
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

    def _wanted(self, case: Case) -> list[ToolCall]:
        written = self.reference(case)
        reference = written if (parsed := parse_json(written)) is MISSING else parsed
        calls = reference if isinstance(reference, list) else [reference]
        if len(calls) > MAX_WANTED_CALLS or not all(map(_is_call, calls)):
            raise ConfigError(
                f"the `{self.title}` grader cannot read {quoted(written)}. "
                f"Write a tool's name, `{{name, arguments}}`, or a list of up to {MAX_WANTED_CALLS} of these."
            )
        return [ToolCall(call) if isinstance(call, str) else ToolCall(**call) for call in calls]

    def check_case(self, case: Case) -> None:
        super().check_case(case)
        self._wanted(case)

    def holds_answer(self, text: str, case: Case) -> bool:
        return False

    def wanted_label(self, case: Case) -> str | None:
        return None

    def info(self) -> GraderInfo:
        return GraderInfo(self.title, self.type)

    def _faults(self, call: ToolCall, wanted: ToolCall) -> list[str]:
        if wanted.arguments is None:
            return []
        return list(differences(call.arguments, wanted.arguments, False, not self.exact_arguments, wanted.name))

    async def check(self, answer: Answer, services: Services) -> Result:
        calls, wanted = answer.output.tool_calls, self._wanted(answer.case)
        made = f"called {', '.join(call.name for call in calls[:20]) or 'no tool'}"
        options = [
            [i for i, c in enumerate(calls) if c.name == want.name and not self._faults(c, want)] for want in wanted
        ]
        if self.negate and wanted:  # a list of forbidden calls: any one of them is enough
            return Result(any(options), made)
        taken: dict[int, int] = {}
        for position, want in enumerate(wanted):
            if not _assign(position, options, taken, set()):
                near = next((c for i, c in enumerate(calls) if c.name == want.name and i not in taken), None)
                return Result(
                    0, "; ".join(self._faults(near, want)[:5]) if near else f"{made}; a call of {want.name} is missing"
                )
        if self.ordered and not _in_order(options):
            return Result(0, f"{made}, but the order must be {', '.join(want.name for want in wanted)}")
        extra = [call.name for index, call in enumerate(calls) if index not in taken]
        if extra and not self.ignore_extra:
            return Result(0, f"{made}; {extra[0]} was not expected")
        return Result(1, made)


def _is_call(call: Any) -> bool:
    if isinstance(call, dict):
        return isinstance(call.get("name"), str) and call.keys() <= {"name", "arguments"}
    return isinstance(call, str) and bool(call)


def _assign(position: int, options: Sequence[Sequence[int]], taken: dict[int, int], tried: set[int]) -> bool:
    """Gives a wanted call one that was made, moving earlier choices where that makes room."""
    for index in options[position]:
        if index not in tried:
            tried.add(index)
            if index not in taken or _assign(taken[index], options, taken, tried):
                taken[index] = position
                return True
    return False


def _in_order(options: Sequence[Sequence[int]]) -> bool:
    last = -1
    for fitting in options:
        if not (later := [index for index in fitting if index > last]):
            return False
        last = later[0]
    return True
