"""A JSON Schema for structured output, fitted to the part of the standard that each provider takes."""

import json
from collections.abc import Callable
from typing import Any

from evalfence.clients.models.request import Json

_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_LISTED_SCHEMAS = ("anyOf", "oneOf", "allOf")

# What Anthropic takes, as in its SDK's `transform_schema`.
_ANTHROPIC_KEYWORDS = {"type", "description", "title", "$ref", "required", "items", *_NAMED_SCHEMAS, *_LISTED_SCHEMAS}
_ANTHROPIC_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")


def is_closed(schema: Json) -> bool:
    """Whether a schema has no optional or unlisted properties, which OpenAI's strict mode refuses."""
    open_objects = []

    def note(part: Json) -> Json:
        optional = set(part.get("properties", ())) ^ set(part.get("required", ()))
        if _is_object(part) and (optional or part.get("additionalProperties") is not False):
            open_objects.append(part)
        return part

    _rewritten(schema, note)
    return not open_objects


def for_anthropic(schema: Json) -> Json:
    """The schema with its objects closed, and with each keyword that Anthropic refuses moved to a description."""
    fitted: Json = _rewritten(schema, _fit_for_anthropic)
    return fitted


def _fit_for_anthropic(schema: Json) -> Json:
    fitted = {}
    refused = []
    for keyword, value in schema.items():
        if _anthropic_takes(keyword, value):
            fitted["anyOf" if keyword == "oneOf" else keyword] = value
        elif keyword != "additionalProperties":
            refused.append(f"{keyword}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}")
    if "enum" in fitted or "const" in fitted:
        fitted.pop("type", None)
    if _is_object(schema):
        fitted.setdefault("properties", {})
        fitted["additionalProperties"] = False
    if refused and "$ref" not in fitted:
        note = "{" + ", ".join(refused) + "}"
        fitted["description"] = f"{fitted['description']}\n\n{note}" if "description" in fitted else note
    return fitted


def _anthropic_takes(keyword: str, value: Any) -> bool:
    match keyword:
        case "format":
            return value in _ANTHROPIC_FORMATS
        case "minItems":
            return value in (0, 1)
        case "const":
            return not isinstance(value, dict | list)
        case "enum":
            return isinstance(value, list) and not any(isinstance(choice, dict | list) for choice in value)
    return keyword in _ANTHROPIC_KEYWORDS


def _is_object(schema: Json) -> bool:
    kind = schema.get("type", "object" if "properties" in schema else None)
    return "object" in kind if isinstance(kind, list) else kind == "object"


def _rewritten(schema: Any, rewrite: Callable[[Json], Json]) -> Any:
    """A copy with each schema within it rewritten. A property that is named `type` or `minimum` is no keyword."""
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
            copy[keyword] = {name: _rewritten(part, rewrite) for name, part in value.items()}
        elif keyword in _LISTED_SCHEMAS and isinstance(value, list):
            copy[keyword] = [_rewritten(part, rewrite) for part in value]
        elif keyword == "items":
            copy[keyword] = _rewritten(value, rewrite)
    return rewrite(copy)
