"""One more row in a file of rows. Text is only ever inserted, and the file's own reader must agree."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

import webencodings

from evalfence.authoring.draft import Draft
from evalfence.authoring.spelling import as_cell, as_json, as_yaml_item, quoted
from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.files.tables.grid import TOP_ROWS, Line, has_text, header_index, known_names
from evalfence.files.tables.read import Row, read_rows
from evalfence.files.tables.source import TableSource
from evalfence.records.names import fold

ELSEWHERE = "list a file such as incidents.jsonl under `cases` too, and add the case there with --to."
TABLES = (".csv", ".tsv")

_LINES = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_JSON_MARKS = re.compile(r'"(?:[^"\\]+|\\.)*+"|[\[\]{},]')
_MOST_TRIES = 6

Insertion = tuple[int, str]


def appended(project: Project, source: TableSource, content: bytes, rows: Sequence[Row], row: dict[str, Any]) -> Draft:
    """`source` names the one file that holds `content` and `rows`."""
    text, encoding = webencodings.decode(content, source.encoding)
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    file = _File(text, newline, not encoding.name.startswith("utf"), source, rows)
    for position, addition in islice(file.insertions(row), _MOST_TRIES):
        try:
            added, rest = (encoding.codec_info.encode(part)[0] for part in (addition, text[position:]))
        except UnicodeEncodeError as error:
            raise ConfigError(
                f"{encoding.name} has no {error.object[error.start]!r}. Save the file as UTF-8, or {ELSEWHERE}"
            ) from None
        offset = len(content) - len(rest)
        draft = Draft.of(project, source.path, content[:offset] + added + content[offset:])
        with suppress(ConfigError):
            after = [each.values for each in read_rows(source, draft)]
            if after and after[:-1] == [each.values for each in rows]:
                return draft
    raise ConfigError(f"no row can be added without changing how the others are read. Add it by hand, or {ELSEWHERE}")


@dataclass
class _File:
    text: str
    newline: str
    ascii_only: bool
    source: TableSource
    rows: Sequence[Row]

    def insertions(self, row: dict[str, Any]) -> Iterator[Insertion]:
        """The likeliest first. A file's extension does not settle its shape."""
        suffix = PurePath(self.source.path).suffix.lower()
        if suffix in TABLES:
            return self._in_table(row)
        item = _in_order(row, self.source.header) if self.source.header else row
        if suffix in (".yaml", ".yml"):
            return chain(self._in_block(item), self._in_brackets(item))
        line = as_json(item, self.ascii_only)
        if suffix != ".json":
            return chain([self._line(line)], self._in_brackets(item))
        last = line if self.text.strip() else f"[{self.newline}  {line}{self.newline}]"
        return chain(self._in_brackets(item), [self._line(last)])

    def _line(self, line: str, position: int | None = None) -> Insertion:
        """A file that ends without a newline still does."""
        position = len(self.text) if position is None else position
        at_line_start = not position or self.text[position - 1] in "\r\n"
        return position, line + self.newline if at_line_start else self.newline + line

    def _in_block(self, item: Any) -> Iterator[Insertion]:
        lines, indent = _LINES.findall(self.text), 0
        end = len(lines)
        if self.rows:
            start = min(self.rows[-1].line, end)
            if not (dash := next(filter(None, (re.match(r" *(?=-\s)", x) for x in reversed(lines[:start]))), None)):
                return
            indent, end = dash.end(), start
            for number, line in enumerate(lines[start:], start + 1):
                if line.strip() and line.startswith(" " * (indent + 1)):
                    end = number
                elif line.strip() and not line.lstrip().startswith("#"):
                    break
        block = self.newline.join(" " * indent + line for line in as_yaml_item(item, self.ascii_only).split("\n"))
        yield self._line(block, sum(map(len, lines[:end])))
        yield self._line(block)

    def _in_brackets(self, item: Any) -> Iterator[Insertion]:
        for _, start, end in sorted(_lists(self.text, len(self.rows))):
            inside = self.text[start + 1 : end].rstrip()
            gap = inside[: len(inside) - len(inside.lstrip())]
            margin = gap.rpartition(self.newline)[2]
            spread = re.match(rf"\s*[{{\[]{self.newline}{margin}([ \t]+)", inside)
            written = as_json(item, self.ascii_only, spread[1] if spread else None).replace("\n", self.newline + margin)
            comma = "," if inside and not inside.endswith(",") else ""
            yield start + 1 + len(inside), comma + (gap or " " * len(comma)) + written

    def _in_table(self, row: dict[str, Any]) -> Iterator[Insertion]:
        declared = re.match(r'"?sep=(.).*', self.text, re.IGNORECASE)
        body = self.text[declared.end() if declared else 0 :]
        first = "\t" if self.source.path.lower().endswith(".tsv") else ","
        tables = {each: self._header(body, each) for each in (declared[1] if declared else first + ",;\t|")}
        separator, (header, width) = max(tables.items(), key=lambda table: self._fit(*table[1]))
        names = self.source.header or header.cells or list(row)
        cells = [as_cell(value, f"Reword it, or {ELSEWHERE}") for value in _in_order(row, names)]
        cells = (cells + [""] * width)[: max(width, 1 + max(i for i, name in enumerate(names) if name.strip()))]
        spaced = header.cells[1:] and all(cell.startswith(" ") for cell in header.cells[1:] if cell)
        gap = f"{separator} " if spaced else separator
        last = self.text.rstrip().rpartition(self.newline)[2]
        always = last.startswith('"') and last.endswith('"')
        heading = "" if self.source.header or header.cells else gap.join(names) + self.newline
        yield self._line(heading + gap.join(quoted(cell, separator, always) for cell in cells))
        yield self._line(heading + gap.join(cells))  # plain TSV, in which a quote is text

    def _header(self, body: str, separator: str) -> tuple[Line, int]:
        """The header, and the number of fields in a row, when split at this separator."""
        reader = csv.reader(io.StringIO(body, newline=""), delimiter=separator)
        top = list(islice((Line(reader.line_num, cells) for cells in reader if has_text(cells)), TOP_ROWS))
        if not top:
            return Line(0, []), 0
        top = top[0 if self.source.header else header_index(top, self.source) :]
        return top[0], len(top[:2][-1].cells)

    def _fit(self, header: Line, width: int) -> tuple[int, int]:
        return known_names(header, self.source), min(width, len(header.cells))


def _in_order(row: dict[str, Any], names: Sequence[str]) -> list[Any]:
    given = {fold(name): value for name, value in row.items()}
    values = [given.pop(fold(name), None) for name in names]
    if given:
        name = min(given)
        plain = "pass --no-critical, " if name == "critical" else ""
        raise ConfigError(f"it has no column `{name}`. Add one, blank in the other rows, {plain}or {ELSEWHERE}")
    return values


def _lists(text: str, length: int) -> Iterator[tuple[int, int, int]]:
    """The depth and brackets of each list that could have this many items."""
    opened: list[list[int]] = []  # its position and its commas
    for mark in _JSON_MARKS.finditer(text):
        if mark[0] in "[{":
            opened.append([mark.start(), 0])
        elif opened and mark[0] == ",":
            opened[-1][1] += 1
        elif opened and mark[0] in "]}":
            start, commas = opened.pop()
            if mark[0] == "]" and commas in (length - 1, length):
                yield len(opened), start, mark.start()
