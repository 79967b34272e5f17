"""A request in a form that belongs to no provider.

A message is `{role, content}`. Content is text, or a list of `{type: text, text}` and
`{type: file, media_type, name, data}` parts. An assistant turn may have `tool_calls`, each
`{id, name, arguments}`, which `tool` turns answer by `tool_call_id`. A tool is
`{name, description, parameters}`. Calls and tools may be nested under `function`, as OpenAI writes them.
An assistant turn and its calls may have `extra_content`, in which Gemini signs what it wrote.
"""

import json
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalfence.errors import suggest

Json = dict[str, Any]

_TURN_KEYS = {
    "system": (),
    "developer": (),
    "user": (),
    "assistant": ("tool_calls", "extra_content"),
    "tool": ("tool_call_id",),
}
MEDIA_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")


class Request(Struct):
    messages: list[Json]
    tools: Sequence[Json] = ()
    schema: Json | None = None  # asks for structured output


def parts_of(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(message: Json) -> str:
    return "".join(part["text"] for part in parts_of(message))


def calls_of(message: Json) -> list[Json]:
    """The turn's tool calls, flat, with their arguments as JSON text."""
    calls = []
    for call in message.get("tool_calls") or ():
        function = call.get("function", call)
        arguments = function.get("arguments") or {}
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        calls.append({"id": str(call["id"]), "name": function["name"], "arguments": text})
    return calls


def function_of(tool: Json) -> Json:
    """A tool's definition, flat."""
    function = {key: value for key, value in tool.get("function", tool).items() if value is not None}
    function.pop("type", None)
    function.setdefault("parameters", {"type": "object", "properties": {}})
    return function


def check_messages(messages: Any) -> None:
    """Raises ValueError for messages that a provider would refuse or misread."""
    if not isinstance(messages, list) or not messages:
        raise ValueError("the messages must be a list of one or more {role, content}")
    call_ids: set[str] = set()
    for number, message in enumerate(messages, 1):
        try:
            _check_turn(message)
            _check_content(message)
            _check_tool_use(message, call_ids)
        except ValueError as error:
            raise ValueError(f"message {number}: {error}") from None


def _check_turn(message: Any) -> None:
    if not _has_text(message, "role"):
        raise ValueError("it must be a mapping with `role` and `content`")
    role = message["role"]
    if role not in _TURN_KEYS:
        raise ValueError(f"unknown role `{role}`. {suggest(role, _TURN_KEYS)}")
    valid = ("role", "content", "name", *_TURN_KEYS[role])
    for key, value in message.items():
        if key not in valid and value is not None:
            raise ValueError(f"a {role} turn cannot have `{key}`. {suggest(str(key), valid)}")


def _check_content(message: Json) -> None:
    content = message.get("content")
    if isinstance(content, str) or (content is None and message.get("tool_calls")):
        return
    if not isinstance(content, list) or not content:
        raise ValueError("`content` must be text or a list of parts")
    for part in content:
        if _has_text(part, "type", "text") and part["type"] == "text":
            continue
        if not (_has_text(part, "type", "media_type", "data") and part["type"] == "file"):
            raise ValueError("a part must be {type: text, text} or {type: file, media_type, name, data}")
        if part["media_type"] not in MEDIA_TYPES:
            raise ValueError(f"cannot send `{part['media_type']}`; use {', '.join(MEDIA_TYPES)}")
        if message["role"] != "user":
            raise ValueError("only a user turn can hold a file")


def _check_tool_use(message: Json, call_ids: set[str]) -> None:
    calls = message.get("tool_calls") or []
    if not isinstance(calls, list) or not all(
        isinstance(call, dict) and "id" in call and _has_text(call.get("function", call), "name") for call in calls
    ):
        raise ValueError("`tool_calls` must be a list of {id, name, arguments}")
    for call in calls_of(message):
        try:
            arguments = json.loads(call["arguments"])
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            raise ValueError(f"the arguments of `{call['name']}` must be a JSON object")
        call_ids.add(call["id"])
    if message["role"] == "tool" and str(message.get("tool_call_id")) not in call_ids:
        raise ValueError("a tool turn needs a `tool_call_id` that is the `id` of an earlier tool call")


def _has_text(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in keys)
