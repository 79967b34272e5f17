"""Our own JSON Schema checks, for where the library's would pass anything or take too long."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from difflib import get_close_matches
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from referencing.jsonschema import DRAFT202012

from evalfence.errors import ConfigError
from evalfence.graders.timed_regex import first_match

_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
# Keywords that check nothing by themselves.
_PASSIVE_KEYWORDS = {"title", "description", "default", "examples", "example", "definitions", "then", "else"}
_PASSIVE_KEYWORDS |= {"dependencies", "additionalItems", "minContains", "maxContains"}


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and first_match(pattern, instance) is None:
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
    for pattern, part in patterns.items():
        for key in _matching([pattern], instance):
            yield from validator.descend(instance[key], part, path=key, schema_path=pattern)


def _additional_properties(validator: Any, allowed: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
    """Checks `additionalProperties`. The library would match `patternProperties` again, with no time limit."""
    known = {*schema.get("properties", ()), *_matching(schema.get("patternProperties", ()), instance)}
    check = Draft202012Validator.VALIDATORS["additionalProperties"]
    yield from check(validator, allowed, instance, {"properties": known})


def _matching(patterns: Collection[str], instance: Any) -> list[str]:
    keys = instance if isinstance(instance, dict) else ()
    return [key for key in keys if any(first_match(pattern, key) is not None for pattern in patterns)]


def _unique_items(validator: Any, wanted: bool, instance: Any, schema: Any) -> Iterator[ValidationError]:
    """Checks `uniqueItems` by hashing, where the library compares every pair of objects."""
    if wanted and isinstance(instance, list) and len(set(map(_hashable, instance))) < len(instance):
        yield ValidationError("an item is repeated")


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return ("list", *map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)


KEYWORDS = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "uniqueItems": _unique_items,
}


def _is_date_time(text: str) -> bool:
    return bool(_DATE_TIME.fullmatch(text.upper()) and datetime.fromisoformat(text.upper()))


def formats() -> FormatChecker:
    """The library's formats, and three that it skips unless other packages happen to be installed."""
    checker = FormatChecker()
    checks = {
        "date-time": _is_date_time,
        "time": lambda text: _is_date_time(f"2000-01-01T{text}"),
        "uri": re.compile(r"[A-Za-z][A-Za-z\d+.-]*:\S*").fullmatch,
    }
    for name, check in checks.items():
        checker.checks(name, ValueError)(_on_text(check))
    return checker


def _on_text(check: Any) -> Any:
    return lambda value: not isinstance(value, str) or bool(check(value))


def refuse_misspelt_keywords(schema: Any) -> None:
    """Raises ConfigError for a misspelt keyword, which JSON Schema would ignore."""
    if not isinstance(schema, dict):
        return
    known = Draft202012Validator.VALIDATORS.keys() | _PASSIVE_KEYWORDS
    unknown = [key for key in schema if key not in known and not key.startswith(("$", "x-"))]
    for key in unknown:
        close = get_close_matches(key, known, n=1, cutoff=0.8)
        if close:
            raise ConfigError(f"the schema has the unknown keyword `{key}`. Did you mean `{close[0]}`?")
    for part in DRAFT202012.subresources_of(schema):
        refuse_misspelt_keywords(part)


def refuse_no_checks(schema: Any) -> None:
    """Raises ConfigError for a schema that checks nothing, like a provider's wrapper or a bare mapping of fields."""
    checks = Draft202012Validator.VALIDATORS.keys() | {"dependencies"}
    if isinstance(schema, dict) and schema and not checks & schema.keys():
        raise ConfigError(
            f"the schema would pass any JSON, as `{next(reversed(schema))}` is not a keyword that checks anything. "
            "Give the schema itself, such as `{type: object, properties: {...}}`."
        )
