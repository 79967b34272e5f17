"""Rows from JSONL, JSON and YAML."""

import json
import re
from collections.abc import Iterator
from typing import Any

from evalfence.errors import ConfigError, suggest
from evalfence.files.tables.columns import KeyPath, find
from evalfence.files.tables.formats import format_of
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.files.tables.strict_json import parse_json, syntax_error
from evalfence.files.yaml import TOO_DEEP, parse_yaml
from evalfence.records.names import as_text, fold

_USUAL_KEYS = ("cases", "data", "examples", "items", "records", "rows", "samples", "tests")
_LINE = re.compile(r"(.*)\n?")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_ARRAY_OF_MAPPINGS = re.compile(r"\s*\[\s*\{")
# Only finds where values end: `parse_json` reads each row.
_outline = json.JSONDecoder(parse_int=float)


def json_rows(text: str, filename: str, source: TableSource) -> Iterator[Row]:
    """The rows of JSON or JSONL, whichever the text is."""
    start = json_list_start(text, filename, source)
    if start is None:
        source.refuse_rows(filename)
        yield from _row_per_line(text, filename, source)
        return
    line = 1
    counted_to = 0
    for _, first, end in _members(text, start):
        line += text.count("\n", counted_to, first)
        counted_to = first
        yield _row(parse_json(text[first:end], filename, line), filename, line, source)


def json_list_start(text: str, filename: str, source: TableSource) -> int | None:
    """The position of the `[` that opens the list of rows, or None if each line is a row."""
    is_named_json = format_of(filename) == "json"
    is_list = _ARRAY_OF_MAPPINGS.match(text) and not source.header
    if not (is_named_json or is_list) or not text or text.isspace():
        return None
    start = len(text) - len(text.lstrip(" \t\r\n"))
    try:
        path = path_to_rows(_outline.decode(text), filename, source)
    except RecursionError:
        raise ConfigError(f"{filename}: {TOO_DEEP}") from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and "\n" not in text[start : error.pos].strip():
            return None  # JSONL under the name .json
        raise syntax_error(error, filename, error.lineno) from None
    for step in path:
        starts = [first for key, first, _ in _members(text, start) if key == step]
        start = starts[-1]
        if len(starts) > 1:
            line = text.count("\n", 0, start) + 1
            raise ConfigError(f"{filename}:{line}: the key `{step}` is given twice. Remove one of them.")
    return start


def json_value_end(text: str, start: int) -> int:
    """The position just after the valid JSON value that begins at `start`."""
    return _outline.raw_decode(text, start)[1]


def yaml_rows(text: str, filename: str, source: TableSource) -> Iterator[Row]:
    document = parse_yaml(text, filename)
    items = document.value
    if items is None:
        return
    path = path_to_rows(items, filename, source)
    for step in path:
        items = items[step]
    for index, item in enumerate(items):
        if item is not None:
            yield _row(item, filename, document.line((*path, index)), source)


def _row_per_line(text: str, filename: str, source: TableSource) -> Iterator[Row]:
    # Not splitlines: a JSON string may hold a raw U+2028.
    for line, match in enumerate(_LINE.finditer(text), 1):
        # Files that were joined keep a byte-order mark at each seam.
        content = match[1].lstrip("\ufeff").strip()
        if content:
            yield _row(parse_json(content, filename, line), filename, line, source)


def _row(item: Any, filename: str, line: int, source: TableSource) -> Row:
    if isinstance(item, dict):
        return Row(item, filename, line)
    if not (source.header and isinstance(item, list)):
        raise ConfigError(
            f"{filename}:{line}: a row must be a mapping of names to values, but this is `{as_text(item)[:60]}`. "
            + source.remedy(
                'Write it like {"input": "...", "expected": "..."}', "name the items of a list with `header`"
            )
        )
    if len(item) != len(source.header):
        raise ConfigError(
            f"{filename}:{line}: the row has {len(item)} fields, but `header` has {len(source.header)}. "
            "Give it one for each name."
        )
    return Row(dict(zip(source.header, item, strict=True)), filename, line)


def path_to_rows(value: Any, filename: str, source: TableSource) -> KeyPath:
    """The keys that lead to a document's list of rows."""
    if isinstance(value, list):
        source.refuse_rows(filename)
        return ()
    if not isinstance(value, dict):
        raise ConfigError(
            f"{filename}: the file holds a single value, not a list of rows. "
            'Write it like [{"input": "...", "expected": "..."}].'
        )
    if source.rows is not None:
        found = find(value, source.rows, lambda held: held)
        if not found or not isinstance(found[1], list):
            raise ConfigError(f"{filename}: the file has no list under `{source.rows}`. {suggest(source.rows, value)}")
        return found[0]
    # With anything but plain notes beside the list, such as shared defaults, a guess could lose something.
    nested = [key for key, item in value.items() if isinstance(item, dict | list)]
    lists = [key for key in nested if isinstance(value[key], list)]
    if lists and len(nested) == 1 and fold(lists[0]) in _USUAL_KEYS:
        return (lists[0],)
    longest = max(lists, key=lambda key: len(value[key]), default=None)
    example = f", such as `rows: {longest}`" if longest else ""
    raise ConfigError(
        f"{filename}: the file holds a mapping, not a list of rows. "
        + source.remedy("Make it a list", f"set `rows` to the key that holds them{example}")
    )


def _members(text: str, start: int) -> Iterator[tuple[str | int, int, int]]:
    """The key or index, start and end of each member of the valid array or object at `start`."""

    def next_token(position: int) -> int:
        gap = _PUNCTUATION.match(text, position)
        return gap.end() if gap else position

    first = next_token(start + 1)
    index = 0
    while text[first] not in "]}":
        key: str | int = index
        if text[start] == "{":
            key, end = _outline.raw_decode(text, first)
            first = next_token(end)
        end = json_value_end(text, first)
        yield key, first, end
        first = next_token(end)
        index += 1
