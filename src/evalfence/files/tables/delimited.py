"""Rows from CSV and TSV, whichever separator they were saved with."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.tables.formats import format_of
from evalfence.files.tables.grid import TOP_ROWS, Line, grid_rows, has_text, header_index, known_names
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.files.text import MAX_FILE_BYTES
from evalfence.records.structs import replace

_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(rb'"?sep=([\t!#-~])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)


class _BadQuote(ConfigError):
    pass


class Dialect(Struct, frozen=True):
    separator: str
    spaced: bool = False  # typed with a space after each separator
    quoted: bool = True


class _Fit(NamedTuple):
    """How well a separator splits the first lines. The greatest is the best."""

    known_names: int
    matching_share: float = 0  # of the lines, with as many fields as the header


def delimited_rows(text: str, filename: str, source: TableSource) -> Iterator[Row]:
    _, lines = split_table(text, filename, source)
    return grid_rows(lines, filename, source)


def split_table(text: str, filename: str, source: TableSource) -> tuple[Dialect, list[Line]]:
    """The dialect that a table was saved in, and its lines as cells."""
    csv.field_size_limit(MAX_FILE_BYTES)
    content = text.encode()  # StringIO would take four bytes for each character
    separators = "\t" + _SEPARATORS if format_of(filename) == "tsv" else _SEPARATORS  # the first wins a tie
    declared = _SEP_LINE.match(content)
    if declared:
        separators = declared[1].decode()
        content = content[declared.end() :]
    dialect = _dialect(content, separators, filename, source)
    try:
        return dialect, list(_lines(content, dialect, filename))
    except _BadQuote:
        if dialect.separator != "\t":
            raise
        # Plain TSV has no quoting, so there a quote may be just text.
        dialect = replace(dialect, quoted=False)
        lines = [line for line in _lines(content, dialect, filename) if has_text(line.cells)]
        widths = {len(line.cells) for line in without_title(lines, source)}
        if len(widths) > 1:
            raise
        return dialect, lines


def without_title(lines: list[Line], source: TableSource) -> list[Line]:
    """The lines from the header on, or all of them if the file has no header row."""
    return lines if source.header else lines[header_index(lines[:TOP_ROWS], source) :]


def _dialect(content: bytes, separators: str, filename: str, source: TableSource) -> Dialect:
    """The separator that fits the first lines best.

    csv.Sniffer misreads a table under a title. CleverCSV splits a lone column at its spaces, takes an apostrophe
    for a quote, and picks silently where two separators fit.
    """
    tops = {separator: _top(content, Dialect(separator)) for separator in separators}
    fits = {separator: _fit(top, source) for separator, top in tops.items()}
    best_fit = max(fits.values())
    best, *tied = [separator for separator, fit in fits.items() if fit == best_fit]
    if tied and best_fit.matching_share == 1 and best != "\t":
        raise ConfigError(
            f"{filename}: the columns could be split at {best!r} or at {tied[0]!r}. "
            f"Add a first line that says which, such as `sep={best}`."
        )
    return Dialect(best, spaced=_is_spaced(tops[best], best, source))


def _lines(content: bytes, dialect: Dialect, filename: str, strict: bool = True) -> Iterator[Line]:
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
                    f"{filename}:{number}: a quoted cell runs on to line {reader.line_num}, over lines that "
                    "look like rows of their own. If they are, close the quote."
                )
            yield Line(number, cells, warning)
            number = reader.line_num + 1
    except csv.Error:
        raise _BadQuote(
            f"{filename}:{number}: a quote in this row is not closed at the end of its cell. Put quotes round "
            'the whole cell, and write each quote inside it twice ("").'
        ) from None


def _reads_as_rows(cells: list[str], separator: str) -> bool:
    """Whether each line of a row has a whole row's separators, as when two stray quotes pair up."""
    lines = separator.join(cells).splitlines()
    is_prose = any(re.search(re.escape(separator) + r"\s", cell) for cell in cells if "\n" in cell)
    return len(cells) > 1 and not is_prose and all(line.count(separator) == len(cells) - 1 for line in lines)


def _top(content: bytes, dialect: Dialect) -> list[Line]:
    """The first lines that are not empty."""
    lines = _lines(content, dialect, "", strict=False)
    return list(islice((line for line in lines if has_text(line.cells)), TOP_ROWS))


def _fit(top: list[Line], source: TableSource) -> _Fit:
    if not top:
        return _Fit(0)
    lines = without_title(top, source)
    known = 0 if source.header else known_names(lines[0], source)
    width = len(source.header or lines[0].cells)
    if width == 1:
        return _Fit(known)
    matching = sum(len(line.cells) == width for line in lines)
    return _Fit(known, matching / len(lines))


def _is_spaced(top: list[Line], separator: str, source: TableSource) -> bool:
    """Whether a space follows every separator."""
    after_separators = [cell for line in without_title(top, source) for cell in line.cells[1:] if cell]
    # A cell that holds a quote, a separator or a line break was in quotes, which took the space's place.
    bare = [cell for cell in after_separators if not any(mark in cell for mark in (separator, '"', "\n"))]
    return bool(bare) and all(cell.startswith(" ") for cell in bare)
