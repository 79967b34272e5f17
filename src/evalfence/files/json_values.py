"""Finding a JSON value in text, and a part of it by path."""

import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator
from pydantic_core import from_json

MISSING: Any = object()

_FENCE = re.compile(r"^[ \t]*```[^\n`]*$", re.MULTILINE)


def parse_json(value: Any) -> Any:
    """The value that a text holds as a whole, or MISSING. Other values pass through."""
    if not isinstance(value, str):
        return value
    try:
        return from_json(value, allow_inf_nan=False)
    except ValueError:
        return MISSING


def find_json(value: Any) -> Any:
    """The JSON in a reply: all of it, else its last fenced block, else what its outermost braces hold, else MISSING."""
    found = parse_json(value)
    if found is not MISSING:
        return found
    blocks = [block for block in _FENCE.split(value)[1::2] if block.lstrip().startswith(("{", "["))]
    if blocks:
        # An earlier block is a draft, and does not stand in for a last one that is broken.
        found = parse_json(blocks[-1])
    if found is MISSING:
        found = parse_json(value[value.find("{") : value.rfind("}") + 1])
    return found


@cache
def picker(path: str) -> Callable[[Any], Any]:
    """A function that reads `path` from a value, as a key or else as JMESPath. It gives MISSING for nothing."""
    search = _compile(path) if not path.isidentifier() else lambda _: None

    def pick(value: Any) -> Any:
        if isinstance(value, dict) and path in value:
            return value[path]
        if value is MISSING:
            return MISSING
        found = search(value)
        return MISSING if found is None else found

    return pick


def _compile(path: str) -> Callable[[Any], Any]:
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        expression = jmespath.compile(path)
    except (JMESPathError, RecursionError):
        if re.fullmatch(r"[\w -]+", path):  # a plain key such as `line-total`
            return lambda _: None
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
