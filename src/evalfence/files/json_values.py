"""Finding a JSON value in text, and a part of it by path."""

import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator
from pydantic_core import from_json

MISSING: Any = object()

_FENCE = re.compile(r"^[ \t]*```[^\n`]*$", re.MULTILINE)
# An object or a list of objects, also one with its keys in the wrong quotes or in none.
_OBJECT_START = re.compile(r"""(?:\[\s{0,80}){0,8}\{\s{0,80}(?:(?P<json>")|'|\w{1,80}:)""")
_LIST_START = re.compile(r"""\[\s{0,80}(?:(?P<json>")|[-\d\[\]]|true|false|null)|\{\}""")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)


class UntypedText(str):
    """Text from a place that gives it no type, such as a spreadsheet's cell. It may stand for a number or a bool."""


def json_or_missing(value: Any) -> Any:
    """The value that a text holds as a whole, or MISSING. Other values pass through."""
    if not isinstance(value, str):
        return value
    try:
        return from_json(value, allow_inf_nan=False)
    except ValueError:
        return MISSING


def find_json(value: Any) -> Any:
    """The JSON in a reply: all of it, else its last fenced block, else its last object, else its last list.

    Gives MISSING for none. An earlier value is a draft, and does not stand in for a last one that is broken.
    """
    found = json_or_missing(value)
    if found is not MISSING:
        return found
    parts = _FENCE.split(value)
    blocks = [index for index in range(1, len(parts), 2) if parts[index].lstrip().startswith(("{", "["))]
    if blocks:
        found = json_or_missing(parts[blocks[-1]])
        if found is not MISSING:
            return found
        value = "".join(parts[blocks[-1] :])
    return _last_value(value, _OBJECT_START if _OBJECT_START.search(value) else _LIST_START)


def _last_value(text: str, opening: re.Pattern[str]) -> Any:
    """The last value that begins with `opening` and is not inside another, or MISSING."""
    found = MISSING
    start = opening.search(text)
    while start:
        end = _closing_position(text, start.start())
        value = json_or_missing(text[start.start() : end])
        if value is not MISSING or start["json"]:
            found = value
        start = opening.search(text, end)
    return found


def _closing_position(text: str, start: int) -> int:
    """The position after the bracket that closes the one at `start`, or the end of the text."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        if token[0] in ("{", "["):
            depth += 1
        elif token[0] in ("}", "]"):
            depth -= 1
        if depth == 0:
            return token.end()
    return len(text)


@cache
def picker(path: str) -> Callable[[Any], Any]:
    """A function that reads `path` from a value, as a key or else as JMESPath. It gives MISSING for nothing."""
    search = None if path.isidentifier() else _compile(path)  # a plain key needs no import of jmespath

    def pick(value: Any) -> Any:
        if isinstance(value, dict) and path in value:
            return value[path]
        if value is MISSING or search is None:
            return MISSING
        found = search(value)
        return MISSING if found is None else found

    return pick


def _compile(path: str) -> Callable[[Any], Any] | None:
    """A function that searches a value by JMESPath, or None where the path can only be a key."""
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        expression = jmespath.compile(path)
    except (JMESPathError, RecursionError):
        if re.fullmatch(r"[\w -]+", path):  # a plain key such as `line-total`
            return None
        raise ValueError(f"`{path[:200]}` is not a JMESPath expression. Write it like `items[0].total`.") from None

    def search(value: Any) -> Any:
        try:
            return expression.search(value)
        except JMESPathError:  # a function met the wrong type
            return None

    return search


def _checked(path: str) -> str:
    picker(path)
    return path


JsonPath = Annotated[str, AfterValidator(_checked)]
