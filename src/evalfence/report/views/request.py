"""What a case asks, as a person reads it: each input under its name, and a conversation turn by turn."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from evalfence.records.conversation import user_message
from evalfence.records.names import as_text
from evalfence.records.structs import replace
from evalfence.records.trials import USER_TURNS
from evalfence.records.wording import counted
from evalfence.report.document import Field
from evalfence.report.text import one_line

_INSTRUCTIONS = ("system", "developer")
_BRIEF_TURNS = 3
_BRIEF_INPUTS = 6
_INPUT_CHARACTERS = 150
_LAST_TURN_CHARACTERS = 300


def request_fields(inputs: Mapping[str, Any]) -> list[Field]:
    """Gives every input and every turn."""
    return [field for name, value in inputs.items() for field in _turns(name, value) or [_input(name, value)]]


def brief_request(inputs: Mapping[str, Any]) -> list[Field]:
    """Gives the first few inputs. Of a conversation it gives the user's last message and what led up to it."""
    conversations = []
    others = []
    for name, value in inputs.items():
        turns = _turns(name, value)
        if turns:
            conversations += _last_turns(turns)
        else:
            others.append(_input(name, value))
    if len(others) > _BRIEF_INPUTS:
        others[_BRIEF_INPUTS:] = [Field("", f"… and {counted(len(others) - _BRIEF_INPUTS, 'more input')}")]
    return others + conversations


def preview(fields: list[Field]) -> str:
    """The request in one line: the user's last message, or else the start of each input."""
    asked = [field for field in fields if field.speaker == "user"]
    if asked:
        return one_line(asked[-1].text)
    return " · ".join(one_line(field.text, 120 // min(len(fields), 3)) for field in fields[:3])


def without_script(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The inputs apart from a scripted conversation's turns, which are shown among their answers."""
    return {name: value for name, value in inputs.items() if name != USER_TURNS}


def turns_left_out(count: int, which: str) -> list[Field]:
    return [Field("", f"… {counted(count, f'{which} turn')}")] if count > 0 else []


def _input(name: str, value: Any) -> Field:
    return Field(name, as_text(value), limit=_INPUT_CHARACTERS)


def _last_turns(turns: list[Field]) -> list[Field]:
    spoken = [turn for turn in turns if turn.speaker != "system"] or turns
    asked = [index for index, turn in enumerate(spoken) if turn.speaker == "user"]
    last_asked = asked[-1] if asked else len(spoken) - 1
    spoken[last_asked] = replace(spoken[last_asked], limit=_LAST_TURN_CHARACTERS)
    start = max(0, last_asked + 1 - _BRIEF_TURNS)
    end = last_asked + _BRIEF_TURNS
    return [*turns_left_out(start, "earlier"), *spoken[start:end], *turns_left_out(len(spoken) - end, "later")]


def _turns(name: str, value: Any) -> list[Field]:
    """The turns of a script or of chat messages, which a cell holds as JSON. Any other value has none."""
    if isinstance(value, str) and value.startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return []
    if not isinstance(value, list) or not all(each and isinstance(each, dict) for each in value):
        return []
    if name == USER_TURNS:
        return [_turn({"role": "user", "content": user_message(turn)}) for turn in value]
    return [_turn(message) for message in value] if all("role" in each for each in value) else []


def _turn(message: dict[str, Any]) -> Field:
    role = as_text(message["role"])
    text = "\n".join(_said(message))
    if role in _INSTRUCTIONS:
        return Field(role, text, is_background=True, speaker="system")
    return Field(role, text, limit=_INPUT_CHARACTERS, speaker="user" if role in ("user", "human") else "other")


def _said(message: dict[str, Any]) -> Iterator[str]:
    """A message's text, and then whatever else it holds, such as the tools that it called."""
    content = message.get("content") or []
    for part in content if isinstance(content, list) else [content]:
        is_text = isinstance(part, dict) and isinstance(part.get("text"), str)
        yield part["text"] if is_text else as_text(part)
    for name, value in message.items():
        if value and name not in ("role", "content", "tool_call_id"):
            yield f"{name}: {as_text(value)}"
