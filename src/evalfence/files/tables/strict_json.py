"""JSON that can be stored again: no repeated keys, NaN, deep nesting or half characters."""

import json
import math
import re
from collections import Counter
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.yaml import MAX_DEPTH, TOO_DEEP

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class _Refused(Exception):
    """The JSON is valid, but cannot be stored. The decoder's hooks raise it, as they do not know their line."""


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise _Refused(f"the key `{key}` is given twice. Remove one of them.")
    return mapping


def _finite(spelling: str) -> float:
    number = float(spelling)
    if not math.isfinite(number):
        raise _Refused(f"`{spelling[:40]}` is not a finite number. Write null, or put it in quotes.")
    return number


_decode = json.JSONDecoder(object_pairs_hook=_mapping, parse_float=_finite, parse_constant=_finite).raw_decode


def parse_json(text: str, filename: str, line: int) -> Any:
    """The one value in `text`, which stands at `line` of the file."""
    text = text.strip()
    try:
        value, end = _decode(text)
        if end < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
        may_be_deep = len(text) > 2 * MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH
        return _storable(value, 0) if may_be_deep or _ESCAPED_SURROGATE.search(text) else value
    except json.JSONDecodeError as error:
        raise syntax_error(error, filename, line) from None
    except _Refused as error:
        problem = str(error)
    except RecursionError:
        problem = TOO_DEEP
    except ValueError:
        problem = "a number has too many digits. Put it in quotes."
    raise ConfigError(f"{filename}:{line}: {problem}")


def syntax_error(error: json.JSONDecodeError, filename: str, line: int) -> ConfigError:
    near = error.doc[max(0, error.pos - 30) : error.pos + 20]
    return ConfigError(
        f"{filename}:{line}: this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}, "
        f"near {near!r}). {_advice(error)}"
    )


def _advice(error: json.JSONDecodeError) -> str:
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "JSON has no comments, so remove this one."
    if error.doc.startswith(("]", "}"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        return "Remove the comma before the closing bracket."
    return "Check the quotes, commas and brackets there."


def held_in(value: Any, filename: str, line: int) -> Any:
    """The mapping or list that a string holds as JSON; any other value stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return parse_json(value, filename, line)
        except ConfigError:
            return value
    return value


def _storable(value: Any, depth: int) -> Any:
    """A copy with each half of a surrogate pair replaced. It refuses a value that is nested too deeply."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", value)
    if not isinstance(value, dict | list):
        return value
    if depth >= MAX_DEPTH:
        raise _Refused(TOO_DEEP)
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return _mapping([(_storable(key, depth), _storable(item, depth + 1)) for key, item in value.items()])
