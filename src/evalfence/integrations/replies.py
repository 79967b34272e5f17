"""Reads figures, tool calls and retrieved context as apps and other tools write them."""

from typing import Any

from evalfence.errors import TrialFailed
from evalfence.files.json_values import MISSING, json_or_missing, picker
from evalfence.records.names import as_text
from evalfence.records.trials import ToolCall

# How a tool's result names its call: in OpenAI's chats and LangChain, for Anthropic, in OpenAI's Responses API, and in
# the Vercel AI SDK.
_CALL_ID_KEYS = ("tool_call_id", "tool_use_id", "call_id", "toolCallId")
_RESULT_KEYS = ("result", "output", "content")


def amount(value: Any) -> float | None:
    """A cost, a time or a count as a number, or None if it is not a plausible one."""
    number = json_or_missing(value)
    return float(number) if type(number) in (int, float) and 0 <= number < 1e15 else None


def whole(value: Any) -> int | None:
    """An `amount` as a whole number."""
    number = amount(value)
    return None if number is None else int(number)


def as_seconds(milliseconds: Any) -> float | None:
    number = amount(milliseconds)
    return None if number is None else number / 1000


def read_tool_calls(calls: Any) -> tuple[ToolCall, ...]:
    """Reads tool calls in our own form, or as the SDKs of OpenAI, Anthropic, Gemini and Vercel give them."""
    return tuple(map(_tool_call, _listed(calls)))


def read_tool_results(calls: Any, reply: Any) -> tuple[Any, ...]:
    """What each call returned: from the call itself, or from the message of the reply that answers its id.

    Empty where the reply holds no result at all.
    """
    listed = [call for call in _listed(calls) if isinstance(call, dict)]
    answers = _results_by_call_id(reply) if listed else {}
    results = []
    for call in listed:
        call_id = _first_of(call, (*_CALL_ID_KEYS, "id"))
        own = _first_of(call, _RESULT_KEYS)
        results.append(answers.get(as_text(call_id)) if own is None else own)
    return tuple(results) if any(result is not None for result in results) else ()


def read_context(path: str, reply: Any) -> Any:
    """What was retrieved. A null there is an empty list, since None stands for a target that reports no context."""
    context = picker(path)(reply)
    if context is MISSING:
        raise TrialFailed(
            f"the reply has no `{path}`. Correct `context`, or have it hold `[]` when nothing is retrieved"
        )
    return [] if context is None else context


def _listed(calls: Any) -> list[Any]:
    calls = json_or_missing(calls)
    if calls is MISSING or not calls:
        return []
    return calls if isinstance(calls, list) else [calls]


def _results_by_call_id(reply: Any) -> dict[str, Any]:
    results = {}
    waiting = [reply]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            call_id = _first_of(part, _CALL_ID_KEYS)
            result = _first_of(part, _RESULT_KEYS)
            if call_id is None or result is None:
                waiting += part.values()
            else:
                results[as_text(call_id)] = result
    return results


def _first_of(mapping: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((mapping[key] for key in keys if mapping.get(key) is not None), None)


def _tool_call(call: Any) -> ToolCall:
    if isinstance(call, dict) and isinstance(call.get("function"), dict):
        call = call["function"]
    name = _first_of(call, ("name", "toolName")) if isinstance(call, dict) else None
    if not isinstance(name, str):
        raise TrialFailed(f"a tool call has no `name`: {as_text(call)}")
    written = call.get("arguments", call.get("input", call.get("args")))
    arguments = json_or_missing(written)
    return ToolCall(name, written if arguments is MISSING else arguments)
