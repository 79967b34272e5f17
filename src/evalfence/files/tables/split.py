"""The `split` setting: a cell of several values becomes a list."""

from collections.abc import Iterable, Iterator

from evalfence.errors import ConfigError, suggest
from evalfence.files.tables.row import Row
from evalfence.files.tables.strict_json import held_in
from evalfence.records.names import fold
from evalfence.records.structs import replace


def split_cells(rows: Iterable[Row], separators: dict[str, str]) -> Iterator[Row]:
    """Splits the named columns of one file's rows. A row may lack a column, but one that they all lack is an error."""
    present: set[str] = set()
    row = None
    for row in rows:
        present.update(row.values)
        yield split_row(row, separators)
    for name in separators:
        if row and fold(name) not in map(fold, present):
            raise ConfigError(f"{row.file}: no row has `{name}`, which `split` names. {suggest(name, present)}")


def split_row(row: Row, separators: dict[str, str]) -> Row:
    """A copy of the row with a list for the text in each named column. A blank cell stays blank."""
    by_column = {fold(name): separator for name, separator in separators.items()}
    values = dict(row.values)
    for name, value in row.values.items():
        separator = by_column.get(fold(name))
        if separator and isinstance(value, str):
            values[name] = _parts(value, separator, row)
    return replace(row, values=values)


def _parts(cell: str, separator: str, row: Row) -> list[str] | str:
    """The values in a cell. One that holds a JSON list is that list, so that a value can hold the separator."""
    held = held_in(cell, row.file, row.line)
    if isinstance(held, list):
        return held
    parts = cell.replace("\r\n", "\n").split(separator)
    return [part.strip() for part in parts if part.strip()] or ""
