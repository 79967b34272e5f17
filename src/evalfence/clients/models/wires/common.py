"""What the wire formats share.

A reader may index into a reply freely: the client treats a reply of the wrong shape as a failed try.
"""

import json
import math
from dataclasses import dataclass
from typing import Any

from evalfence.clients.models.request import Json
from evalfence.records.trials import Output, ToolCall

CAP_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@dataclass(slots=True)
class Reply:
    """An output, and what is needed to price it."""

    output: Output
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reported_cost: float | None = None


class ErrorReply(Exception):
    """A failure that the server reported with status 200."""

    def __init__(self, error: Any) -> None:
        self.error = error


def with_cap_named(params: Json, name: str) -> Json:
    """A copy of the parameters with the output cap under this name. A null means unset."""
    return {name if key in CAP_NAMES else key: value for key, value in params.items() if value is not None}


def nest(body: Json, section: str, key: str, value: Any) -> None:
    """Sets one key of a section, and leaves the settings that the section came from unchanged."""
    present = body.get(section)
    body[section] = (present if isinstance(present, dict) else {}) | {key: value}


def data_url(part: Json) -> str:
    return f"data:{part['media_type']};base64,{part['data']}"


def is_image(part: Json) -> bool:
    return bool(part["media_type"].startswith("image/"))


def pdf_fields(part: Json) -> Json:
    return {"filename": part.get("name") or "document.pdf", "file_data": data_url(part)}


def named_schema(schema: Json) -> Json:
    return {"name": "answer", "schema": schema, "strict": _is_closed(schema)}


def _is_closed(schema: Any) -> bool:
    """Whether a schema has no optional or unlisted properties, which OpenAI's strict mode refuses."""
    if isinstance(schema, list):
        return all(map(_is_closed, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(map(_is_closed, schema.values()))


def text(value: Any) -> str:
    """Text from a reply. JSON can spell half of a surrogate pair, which no file or page can hold."""
    return "" if value is None else str.encode(value, errors="replace").decode()


def count(section: Any, name: str) -> int | None:
    """A token count from a section of a reply, or None if it is absent or implausible."""
    value = section.get(name) if isinstance(section, dict) else None
    return value if type(value) is int and 0 <= value < 10**12 else None


def reported_cost(usage: Json) -> float | None:
    cost = usage.get("cost")
    return float(cost) if isinstance(cost, int | float) and 0 <= cost < math.inf else None


def openai_reply(output: Output, usage: Json, details_name: str) -> Reply:
    details = usage.get(details_name)
    cached, written = count(details, "cached_tokens"), count(details, "cache_write_tokens")
    return Reply(output, cached, written, reported_cost(usage))


def tool_call(name: str, arguments: Any) -> ToolCall:
    if isinstance(arguments, str):
        try:
            # `int` refuses NaN and Infinity, which are not JSON.
            arguments = json.loads(arguments.strip() or "{}", parse_constant=int)
        except (ValueError, RecursionError):
            arguments = text(arguments)
    return ToolCall(text(name), {} if arguments is None else arguments)
