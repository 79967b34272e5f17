"""Reads figures and tool calls as apps and other tools write them."""

from typing import Any

from evalfence.errors import TrialFailed
from evalfence.files.json_values import MISSING, parse_json
from evalfence.records.names import as_text
from evalfence.records.trials import ToolCall


def amount(value: Any) -> float | None:
    """A cost, a time or a count as a number, or None if it is not a plausible one."""
    number = parse_json(value)
    return float(number) if type(number) in (int, float) and 0 <= number < 1e15 else None


def whole(value: Any) -> int | None:
    """An `amount` as a whole number."""
    number = amount(value)
    return None if number is None else int(number)


def read_tool_calls(calls: Any) -> tuple[ToolCall, ...]:
    """Reads tool calls in our own form, or as the SDKs of OpenAI, Anthropic and Gemini give them."""
    calls = parse_json(calls)
    if calls is MISSING or not calls:
        return ()
    return tuple(_tool_call(call) for call in (calls if isinstance(calls, list) else [calls]))


def _tool_call(call: Any) -> ToolCall:
    if isinstance(call, dict) and isinstance(call.get("function"), dict):
        call = call["function"]
    if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
        raise TrialFailed(f"a tool call has no `name`: {as_text(call)}")
    written = call.get("arguments", call.get("input", call.get("args")))
    arguments = parse_json(written)
    return ToolCall(call["name"], written if arguments is MISSING else arguments)
