"""Lines of cells to rows: finds the header, and checks every row against it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from evalfence.errors import ConfigError
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.records.names import fold

TOP_ROWS = 20  # the header is among this many rows that are not empty

_USUAL_NAMES = {"id", "category", "expected", "critical", "graders", "metadata", "input", "output", "label"}
_LONGEST_NAME = 200  # a longer cell is not worth folding
_NAME = re.compile(r"[^\W\d][\w -]{0,39}")


class Line(NamedTuple):
    number: int
    cells: list[str]
    warning: str | None = None

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


def has_text(cells: Iterable[str]) -> bool:
    return any(map(str.strip, cells))


def known_names(line: Line, source: TableSource) -> int:
    """How many cells hold a name that marks a header."""
    mapped = {fold(name) for theirs in source.columns.values() for name in (theirs, theirs.partition(".")[0])}
    return len({fold(cell) for cell in line.cells if len(cell) < _LONGEST_NAME} & (_USUAL_NAMES | mapped))


def header_index(top: Sequence[Line], source: TableSource) -> int:
    """Which of the first lines is the header: the very first, unless those above a later one are plainly a title."""
    named = next((index for index, line in enumerate(top) if known_names(line, source)), None)
    if named is not None:
        follows_blank_line = top[named].number > top[named - 1].number + 1
        is_widest_yet = all(line.filled < top[named].filled for line in top[:named])
        if is_widest_yet or (follows_blank_line and known_names(top[named], source) > 1):
            return named
    wide = next((index for index, line in enumerate(top) if line.filled > 1), 0)
    if not wide:
        return 0
    # Without a sign of a title, this could be a file of one column with a comma in its text.
    is_padded = len(top[0].cells) > 1
    is_phrase = " " in top[0].cells[0].strip()
    has_blank_line = top[wide].number > top[0].number + wide
    holds_names = all(_NAME.fullmatch(cell) for cell in top[wide].cells if cell)
    return wide if holds_names and (is_padded or is_phrase or has_blank_line) else 0


def grid_rows(lines: Iterable[Line], filename: str, source: TableSource, padded: bool = False) -> Iterator[Row]:
    """The rows below the header. With `padded`, as in a sheet, a short row just ends in blank cells."""
    lines = (line for line in lines if has_text(line.cells))
    top = list(islice(lines, TOP_ROWS))
    if not top:
        return
    if source.header:
        header = Line(0, source.header)
    else:
        index = header_index(top, source)
        header = top[index]
        top = top[index + 1 :]
        _refuse_second_header(header, top, filename, source)
    names = _names(header, filename, source)
    width = max(names) + 1
    # Empty columns at the end are on every row; one extra on a single row is a stray separator.
    shortest = min((len(line.cells) for line in top), default=0)
    lengths = {width, len(header.cells), shortest}
    folded = [fold(name) for name in names.values()]
    for number, cells, warning in chain(top, lines):
        if padded:
            cells += [""] * (width - len(cells))
        elif len(cells) < width or len(cells) not in lengths or has_text(cells[len(header.cells) :]):
            raise _miscounted(Line(number, cells), header, filename)
        if len(cells) > len(names):
            _refuse_unnamed(Line(number, cells), names, filename)
        values = {name: cells[column] for column, name in names.items()}
        if _repeats_header(values.values(), folded):
            raise ConfigError(f"{filename}:{number}: this row repeats the header. Remove it.")
        yield Row(values, filename, number, from_cells=True, warning=warning)


def _repeats_header(cells: Iterable[str], folded_names: Sequence[str]) -> bool:
    pairs = zip(cells, folded_names, strict=True)
    return len(folded_names) > 1 and all(len(cell) < _LONGEST_NAME and fold(cell) == name for cell, name in pairs)


def _refuse_second_header(header: Line, below: Sequence[Line], filename: str, source: TableSource) -> None:
    """Refuses a header with no known name if a line below it has some, as the first may then be a title."""
    if known_names(header, source):
        return
    for line in below:
        known = known_names(line, source)
        if known > 1 or (known and line is below[0] and line.filled > 1):
            raise ConfigError(
                f"{filename}:{line.number}: this row looks like the header, but so does line "
                f"{header.number}. " + source.remedy("Remove the title", "name a column of the header in `columns`")
            )


def _names(header: Line, filename: str, source: TableSource) -> dict[int, str]:
    """The name of each column that has one, by its index."""
    names = {column: cell.strip() for column, cell in enumerate(header.cells) if cell.strip()}
    seen: dict[str, int] = {}
    for column, name in names.items():
        first = seen.setdefault(fold(name), column)
        if first != column:
            raise ConfigError(
                f"{filename}:{header.number}: columns {first + 1} and {column + 1} are both named "
                f"`{name[:60]}`. " + source.remedy("Rename one", "set `header` if the file has no header row")
            )
    return names


def _refuse_unnamed(line: Line, names: dict[int, str], filename: str) -> None:
    for column, cell in enumerate(line.cells):
        is_row_number = column == 0 and cell.isdecimal()  # as pandas and R write them
        if column not in names and cell.strip() and not is_row_number:
            raise ConfigError(
                f"{filename}:{line.number}: column {column + 1} holds {cell[:40]!r}, but the header gives "
                "it no name. Name the column or empty it."
            )


def _miscounted(line: Line, header: Line, filename: str) -> ConfigError:
    named = f"the header on line {header.number}" if header.number else "`header`"
    if len(line.cells) < len(header.cells):
        remedy = "Add the missing separators, and put quotes round text that runs over several lines."
    else:
        remedy = "Put quotes round text that holds the separator, and remove any title above the header."
    fields = "1 field" if len(line.cells) == 1 else f"{len(line.cells)} fields"
    return ConfigError(f"{filename}:{line.number}: the row has {fields}, but {named} has {len(header.cells)}. {remedy}")
