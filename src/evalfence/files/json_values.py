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
    """Also looks in the last fenced block of a longer reply, then between its outermost braces."""
    if (whole := parse_json(value)) is not MISSING:
        return whole
    # An earlier block is a draft, and does not stand in for a last one that is broken.
    blocks = [block for block in _FENCE.split(value)[1::2] if block.lstrip().startswith(("{", "["))]
    places = [*blocks[-1:], value[value.find("{") : value.rfind("}") + 1]]
    return next((found for place in places if (found := parse_json(place)) is not MISSING), MISSING)


@cache
def picker(path: str) -> Callable[[Any], Any]:
    """Reads a key, or else a JMESPath expression. It gives MISSING where there is nothing."""
    search = _compile(path) if not path.isidentifier() else lambda _: None

    def pick(value: Any) -> Any:
        if isinstance(value, dict) and path in value:
            return value[path]
        return MISSING if value is MISSING or (found := search(value)) is None else found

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
