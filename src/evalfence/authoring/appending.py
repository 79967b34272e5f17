"""Appends a row to a file of rows. Text is only ever inserted, and the file's own reader must agree.

A library that loads and dumps the file, as ruamel.yaml does, would also change the other rows' layout and line ends.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import webencodings
import yaml
from msgspec import Struct

from evalfence.authoring.draft import Draft
from evalfence.authoring.row_text import as_cell, as_json, as_yaml_item, quoted
from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.files.tables.delimited import split_table, without_title
from evalfence.files.tables.documents import json_list_start, json_value_end, path_to_rows
from evalfence.files.tables.formats import format_of
from evalfence.files.tables.grid import has_text
from evalfence.files.tables.read import Row, read_rows
from evalfence.files.tables.source import TableSource
from evalfence.files.yaml import Loader, parse_yaml
from evalfence.records.names import fold

ELSEWHERE = "list a file such as incidents.jsonl under `cases` too, and add the case there with --to."

_CANNOT_ADD = f"no row can be added without changing how the others are read. Add it by hand, or {ELSEWHERE}"
_LINES = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BEFORE_DASH = re.compile(r"(?<![^\r\n]) *(?=-\s)")

Insertion = tuple[int, str]  # a position in the text, and what to put there


def appended(project: Project, source: TableSource, content: bytes, rows: Sequence[Row], row: dict[str, Any]) -> Draft:
    """The project with `row` added to the one file that `source` names, which holds `content` and `rows`."""
    text, encoding = webencodings.decode(content, source.encoding)
    line_end = re.search(r"\r\n?|\n", text)
    newline = line_end[0] if line_end else "\n"
    file = _File(text.lstrip("\ufeff"), newline, ascii_only=not encoding.name.startswith("utf"), source=source)
    position, addition = file.insertion(row)
    try:
        added, _ = encoding.codec_info.encode(addition)
        tail, _ = encoding.codec_info.encode(file.text[position:])
    except UnicodeEncodeError as error:
        raise ConfigError(
            f"the file's encoding, {encoding.name}, has no {error.object[error.start]!r}. "
            f"Save the file as UTF-8, or {ELSEWHERE}"
        ) from None
    offset = len(content) - len(tail)
    draft = Draft.of(project, source.path, content[:offset] + added + content[offset:])
    with suppress(ConfigError):
        after = [each.values for each in read_rows(source, draft)]
        if after and after[:-1] == [each.values for each in rows]:
            return draft
    raise ConfigError(_CANNOT_ADD)


class _File(Struct):
    text: str
    newline: str
    ascii_only: bool
    source: TableSource

    def insertion(self, row: dict[str, Any]) -> Insertion:
        file_format = format_of(self.source.path)
        if file_format in ("csv", "tsv"):
            return self._in_table(row)
        item = _in_order(row, self.source.header) if self.source.header else row
        if file_format == "yaml":
            return self._in_yaml(item)
        start = json_list_start(self.text, self.source.path, self.source)
        if start is not None:
            return self._in_brackets(item, start, json_value_end(self.text, start))
        line = as_json(item, self.ascii_only)
        if file_format == "json" and not self.text.strip():
            return self._as_lines(["[", f"  {line}", "]"], len(self.text))
        return self._as_lines([line], len(self.text))

    def _as_lines(self, lines: Sequence[str], position: int) -> Insertion:
        """Inserts whole lines. A file that ends without a newline still does."""
        block = self.newline.join(lines)
        at_line_start = position == 0 or self.text[position - 1] in "\r\n"
        return position, block + self.newline if at_line_start else self.newline + block

    def _in_brackets(self, item: Any, start: int, end: int) -> Insertion:
        """Adds to the list in `text[start:end]`, laid out like its first item."""
        inside = self.text[start + 1 : end - 1].rstrip()
        gap = inside[: len(inside) - len(inside.lstrip())]
        margin = gap.rpartition(self.newline)[2]
        indented = re.match(rf"\s*[{{\[]{self.newline}{margin}([ \t]+)", inside)
        written = as_json(item, self.ascii_only, indented[1] if indented else None)
        if inside and not inside.endswith(","):
            gap = "," + (gap or " ")
        return start + 1 + len(inside), gap + written.replace("\n", self.newline + margin)

    def _in_yaml(self, item: Any) -> Insertion:
        lines = as_yaml_item(item, self.ascii_only).split("\n")
        document = parse_yaml(self.text, self.source.path).value
        if document is None:
            return self._as_lines(lines, len(self.text))
        rows = _yaml_node(self.text, path_to_rows(document, self.source.path, self.source))
        start = rows.start_mark.index
        end = rows.end_mark.index
        if rows.flow_style:
            return self._in_brackets(item, self.text.index("[", start), end)
        dash = _BEFORE_DASH.search(self.text, start - rows.start_mark.column)
        margin = dash[0] if dash else ""
        # The list's node runs on over the blank lines and comments below its last item.
        for line in reversed(_LINES.findall(self.text[:end])):
            is_comment = line.lstrip().startswith("#") and not line.startswith(f"{margin} ")
            if line.strip() and not is_comment:
                break
            end -= len(line)
        return self._as_lines([margin + line for line in lines], end)

    def _in_table(self, row: dict[str, Any]) -> Insertion:
        dialect, lines = split_table(self.text, self.source.path, self.source)
        lines = without_title([line for line in lines if has_text(line.cells)], self.source)
        names = self.source.header or (lines[0].cells if lines else list(row))
        cells = [as_cell(value, f"Reword it, or {ELSEWHERE}") for value in _in_order(row, names)]
        if lines:  # the new row ends in as many empty columns as the last one
            width = len(lines[-1].cells)
            cells = (cells + [""] * width)[:width]
        if dialect.quoted:
            last_line = self.text.rstrip().rpartition(self.newline)[2]
            quote_all = last_line.startswith('"') and last_line.endswith('"')
            cells = [quoted(cell, dialect.separator, quote_all) for cell in cells]
        separator = f"{dialect.separator} " if dialect.spaced else dialect.separator
        new_lines = [cells] if lines or self.source.header else [names, cells]
        return self._as_lines([separator.join(line) for line in new_lines], len(self.text))


def _yaml_node(text: str, path: Sequence[str | int]) -> Any:
    """PyYAML's node for the value at `path`, which knows where it starts and ends."""
    try:
        node = next(yaml.compose_all(text, Loader))
        for step in path:
            children = node.value if isinstance(step, int) else {key.value: child for key, child in node.value}
            node = children[step]
    except (yaml.YAMLError, KeyError):  # an anchor is defined twice, or the key comes from a merge
        raise ConfigError(_CANNOT_ADD) from None
    return node


def _in_order(row: dict[str, Any], names: Sequence[str]) -> list[Any]:
    """The row's values in the order of the columns, with None for those that it lacks."""
    given = {fold(name): value for name, value in row.items()}
    values = [given.pop(fold(name), None) for name in names]
    if given:
        name = min(given)
        flag = ", or pass --no-critical" if name == "critical" else ""
        raise ConfigError(
            f"the file has no column `{name}`. Add that column, and leave it blank in the other rows{flag}. "
            f"You can also {ELSEWHERE}"
        )
    return values
