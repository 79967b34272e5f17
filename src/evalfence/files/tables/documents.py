"""Rows from JSONL, JSON and YAML."""

import json
import re
from collections.abc import Iterator
from typing import Any

from evalfence.errors import ConfigError, suggest
from evalfence.files.tables.columns import Path, find
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.files.tables.strict_json import TOO_DEEP, parse_json, syntax_error
from evalfence.files.yaml import parse_yaml
from evalfence.records.names import as_text, fold

_USUAL_KEYS = ("cases", "data", "examples", "items", "records", "rows", "samples", "tests")
_LINE = re.compile(r"(.*)\n?")
_PUNCTUATION = re.compile(r"[ \t\n,:]*")
_ARRAY_OF_MAPPINGS = re.compile(r"\s*\[\s*\{")
# Only finds where values end: `parse_json` reads each row.
_outline = json.JSONDecoder(parse_int=float)


def jsonl_rows(text: str, shown: str, source: TableSource) -> Iterator[Row]:
    if _ARRAY_OF_MAPPINGS.match(text) and not source.header:
        return json_rows(text, shown, source)
    return _row_per_line(text, shown, source)


def json_rows(text: str, shown: str, source: TableSource) -> Iterator[Row]:
    if not text or text.isspace():
        return
    start = len(text) - len(text.lstrip(" \t\n"))
    try:
        path = _path_to_rows(_outline.decode(text), shown, source)
    except RecursionError:
        raise ConfigError(f"{shown}: {TOO_DEEP}") from None
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or "\n" in text[start : error.pos].strip():
            raise syntax_error(error, shown, error.lineno) from None
        yield from _row_per_line(text, shown, source)  # JSONL under the name .json
        return
    for step in path:
        starts = [first for key, first, _ in _members(text, start) if key == step]
        start = starts[-1]
        if len(starts) > 1:
            line = text.count("\n", 0, start) + 1
            raise ConfigError(f"{shown}:{line}: the key `{step}` is given twice. Remove one of them.")
    line, counted = 1, 0
    for _, first, end in _members(text, start):
        line, counted = line + text.count("\n", counted, first), first
        yield _row(parse_json(text[first:end], shown, line), shown, line, source)


def yaml_rows(text: str, shown: str, source: TableSource) -> Iterator[Row]:
    document = parse_yaml(text, shown)
    if (items := document.value) is None:
        return
    path = _path_to_rows(items, shown, source)
    for step in path:
        items = items[step]
    for index, item in enumerate(items):
        if item is not None:
            yield _row(item, shown, document.line((*path, index)), source)


def _row_per_line(text: str, shown: str, source: TableSource) -> Iterator[Row]:
    # Not splitlines: a JSON string may hold a raw U+2028.
    for line, match in enumerate(_LINE.finditer(text), 1):
        # Files that were joined keep a byte-order mark at each seam.
        if content := match[1].lstrip("\ufeff").strip():
            yield _row(parse_json(content, shown, line), shown, line, source)


def _row(item: Any, shown: str, line: int, source: TableSource) -> Row:
    if isinstance(item, dict):
        return Row(item, shown, line)
    if not (source.header and isinstance(item, list)):
        raise ConfigError(
            f"{shown}:{line}: a row must be a mapping, but this is `{as_text(item)[:60]}`. "
            + source.remedy(
                'Write it like {"input": "...", "expected": "..."}', "name the items of a list with `header`"
            )
        )
    if len(item) != len(source.header):
        raise ConfigError(
            f"{shown}:{line}: the row has {len(item)} fields, but `header` has {len(source.header)}. "
            "Give it one for each name."
        )
    return Row(dict(zip(source.header, item, strict=True)), shown, line)


def _path_to_rows(value: Any, shown: str, source: TableSource) -> Path:
    if isinstance(value, list):
        return ()
    if not isinstance(value, dict):
        raise ConfigError(f"{shown}: holds a single value, not a list of rows. Write a list of mappings.")
    if source.rows is not None:
        found = find(value, source.rows, lambda held: held)
        if not found or not isinstance(found[1], list):
            raise ConfigError(f"{shown}: has no list under `{source.rows}`. {suggest(source.rows, value)}")
        return found[0]
    # With anything but plain notes beside the list, such as shared defaults, a guess could lose something.
    nested = [key for key, item in value.items() if isinstance(item, dict | list)]
    lists = [key for key in nested if isinstance(value[key], list)]
    if lists and len(nested) == 1 and fold(lists[0]) in _USUAL_KEYS:
        return (lists[0],)
    example = f", such as `rows: {max(lists, key=lambda key: len(value[key]))}`" if lists else ""
    raise ConfigError(
        f"{shown}: holds a mapping, not a list of rows. "
        + source.remedy("Make it a list", f"set `rows` to the key that holds them{example}")
    )


def _members(text: str, start: int) -> Iterator[tuple[str | int, int, int]]:
    """The key or index, start and end of each member of the valid array or object at `start`."""

    def next_token(position: int) -> int:
        gap = _PUNCTUATION.match(text, position)
        return gap.end() if gap else position

    first, index = next_token(start + 1), 0
    while text[first] not in "]}":
        key: str | int = index
        if text[start] == "{":
            key, end = _outline.raw_decode(text, first)
            first = next_token(end)
        _, end = _outline.raw_decode(text, first)
        yield key, first, end
        first, index = next_token(end), index + 1
