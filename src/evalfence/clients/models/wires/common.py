"""What the wire formats share.

A reader may index into a reply freely: the client treats a reply of the wrong shape as a failed try.
"""

import json
import math
from typing import Any

from msgspec import Struct

from evalfence.clients.models.prices import Billing
from evalfence.clients.models.request import Json
from evalfence.clients.models.wires.schemas import is_closed
from evalfence.records.trials import Output, ToolCall

CAP_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# What a reader raises on a reply that it did not expect.
WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Reply(Struct):
    """An output, and what is needed to price it."""

    output: Output
    billing: Billing
    problem: str | None = None  # why the output is no answer, and may not be graded

    def is_blank(self) -> bool:
        """Whether it shows no sign that the model ran, as when a provider drops a request and still says 200."""
        output = self.output
        has_content = output.value or output.tool_calls or output.reasoning or output.output_tokens
        return output.finish == "stop" and not (has_content or self.problem)


class ErrorReply(Exception):
    """A reply that holds an error, whatever its status."""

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
    return {"name": "answer", "schema": schema, "strict": is_closed(schema)}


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


def label(section: Any, name: str) -> str | None:
    """A name from a section of a reply, or None if it is absent."""
    value = section.get(name) if isinstance(section, dict) else None
    return value if isinstance(value, str) else None


def openai_billing(body: Json, details_name: str) -> Billing:
    usage = body.get("usage") or {}
    return Billing(
        cached_tokens=count(usage.get(details_name), "cached_tokens"),
        cache_write_tokens=count(usage.get(details_name), "cache_write_tokens"),
        service_tier=label(body, "service_tier"),
        reported_cost=reported_cost(usage),
    )


def tool_call(name: str, arguments: Any) -> ToolCall:
    if isinstance(arguments, str):
        try:
            # `int` refuses NaN and Infinity, which are not JSON.
            arguments = json.loads(arguments.strip() or "{}", parse_constant=int)
        except (ValueError, RecursionError):
            arguments = text(arguments)
    return ToolCall(text(name), {} if arguments is None else arguments)
