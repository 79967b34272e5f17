"""Rows from CSV and TSV, whichever separator they were saved with."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from evalfence.errors import ConfigError
from evalfence.files.tables.grid import TOP_ROWS, Line, grid_rows, has_text, header_index, known_names
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.files.text import MAX_FILE_BYTES

_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(rb'"?sep=([\t!#-~])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)


class _BadQuote(ConfigError):
    pass


@dataclass(frozen=True)
class _Dialect:
    separator: str
    spaced: bool = False  # typed with a space after each separator
    quoted: bool = True


def delimited_rows(text: str, shown: str, source: TableSource) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)
    content = text.encode()  # StringIO would take four bytes for each character
    separators = "\t" + _SEPARATORS if shown.lower().endswith(".tsv") else _SEPARATORS
    if declared := _SEP_LINE.match(content):
        separators, content = declared[1].decode(), content[declared.end() :]
    dialect = _dialect(content, separators, shown, source)
    try:
        lines = list(_lines(content, dialect, shown))
    except _BadQuote:
        # Plain TSV has no quoting, so there a quote may be just text.
        plain = [line for line in _lines(content, replace(dialect, quoted=False), shown) if has_text(line.cells)]
        lengths = {len(line.cells) for line in plain[header_index(plain[:TOP_ROWS], source) :]}
        if dialect.separator != "\t" or len(lengths) > 1:
            raise
        lines = plain
    return grid_rows(lines, shown, source)


def _dialect(content: bytes, separators: str, shown: str, source: TableSource) -> _Dialect:
    tops = {separator: _top(content, _Dialect(separator)) for separator in separators}
    fits = {separator: _fit(top, source) for separator, top in tops.items()}
    best, *tied = (separator for separator, fit in fits.items() if fit == max(fits.values()))
    if tied and fits[best][2] == 1 and best != "\t":
        raise ConfigError(
            f"{shown}: the columns could be split at {best!r} or at {tied[0]!r}. "
            f"Add a first line that says which, such as `sep={best}`."
        )
    return _Dialect(best, spaced=_is_spaced(tops[best], best, source))


def _lines(content: bytes, dialect: _Dialect, shown: str, strict: bool = True) -> Iterator[Line]:
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline=""),
        delimiter=dialect.separator,
        skipinitialspace=dialect.spaced,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        strict=strict,
    )
    number = 1
    try:
        for cells in reader:
            warning = None
            if reader.line_num > number and _reads_as_rows(cells, dialect.separator):
                warning = (
                    f"{shown}:{number}: a quoted cell runs on to line {reader.line_num}, over lines that "
                    "look like rows of their own. If they are, close the quote."
                )
            yield Line(number, cells, warning)
            number = reader.line_num + 1
    except csv.Error:
        raise _BadQuote(
            f"{shown}:{number}: a quote in this row is not closed at the end of its cell. Put quotes round "
            'the whole cell, and write each quote inside it twice ("").'
        ) from None


def _reads_as_rows(cells: list[str], separator: str) -> bool:
    """Two stray quotes can pair up into a valid cell that holds the rows between them."""
    lines = separator.join(cells).splitlines()
    is_prose = any(re.search(re.escape(separator) + r"\s", cell) for cell in cells if "\n" in cell)
    return len(cells) > 1 and not is_prose and all(line.count(separator) == len(cells) - 1 for line in lines)


def _top(content: bytes, dialect: _Dialect) -> list[Line]:
    lines = _lines(content, dialect, "", strict=False)
    return list(islice((line for line in lines if has_text(line.cells)), TOP_ROWS))


def _fit(top: list[Line], source: TableSource) -> tuple[int, bool, float]:
    """Higher for the separator that gives known names, several columns, and rows that match them."""
    if not top:
        return 0, False, 0
    if source.header:
        known, width = 0, len(source.header)
    else:
        top = top[header_index(top, source) :]
        known, width = known_names(top[0], source), len(top[0].cells)
    if width == 1:
        return known, False, 0
    return known, True, sum(len(line.cells) == width for line in top) / len(top)


def _is_spaced(top: list[Line], separator: str, source: TableSource) -> bool:
    body = top if source.header else top[header_index(top, source) :]
    after_separators = [cell for line in body for cell in line.cells[1:] if cell]
    # A cell that holds a quote, a separator or a line break was in quotes, which took the space's place.
    bare = [cell for cell in after_separators if not any(mark in cell for mark in (separator, '"', "\n"))]
    return bool(bare) and all(cell.startswith(" ") for cell in bare)
