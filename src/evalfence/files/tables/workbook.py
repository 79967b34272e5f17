"""Rows from an xlsx workbook."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter, range_boundaries

from evalfence.errors import ConfigError, suggest
from evalfence.files.tables.cell_text import cell_text
from evalfence.files.tables.grid import TOP_ROWS, Line, grid_rows, has_text, known_names
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.records.names import fold

MAX_UNPACKED_BYTES = 512 * 2**20
MAX_CELLS = 10_000_000  # blank ones count: a sheet may place one cell far from the rest
_MAX_ROWS = 1_048_576  # Excel's own limit

_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
_NOT_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


def workbook_rows(content: bytes, shown: str, source: TableSource) -> Iterator[Row]:
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and extensions that it skips
            lines = _lines(content, shown, source)
    except ConfigError:
        raise
    except Exception as error:  # a damaged file can raise almost anything from zipfile, XML or openpyxl
        raise ConfigError(
            f"{shown}: cannot be read as a workbook ({type(error).__name__}: {str(error)[:100]}). "
            "Save it again as .xlsx, without a password."
        ) from None
    return grid_rows(lines, shown, source, padded=True)


def _lines(content: bytes, shown: str, source: TableSource) -> list[Line]:
    archive = ZipFile(io.BytesIO(content))
    # zipfile never unpacks more than a member declares.
    if (size := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED_BYTES:
        raise ConfigError(
            f"{shown}: unpacks to {size:,} bytes, over the limit of {MAX_UNPACKED_BYTES:,}. Split the file."
        )
    sheet = _choose(_sheets(content, results=True), shown, source)
    # openpyxl's streaming mode offers neither merged ranges nor the sheet's XML.
    xml = archive.read(sheet._worksheet_path)
    formulas = set()
    if _FORMULA.search(xml):
        twin = next(other for other in _sheets(content, results=False) if other.title == sheet.title)
        formulas = {(c.row, c.column) for _, row in _cells(twin, shown) for c in row if c.data_type == "f"}
    # Libraries that write formulas cannot work them out, and store nothing or 0 as the result.
    no_results = (None, 0) if _NOT_CALCULATED.search(archive.read("xl/workbook.xml")) else (None,)
    lines = {}
    for number, row in _cells(sheet, shown):
        for column, cell in enumerate(row, 1):
            if cell.data_type == "e":
                raise _cell_error(shown, number, column, f"shows the error {cell.value}. Mend the cell.")
            # The type is "str" where the result is empty text.
            if (number, column) in formulas and cell.value in no_results and cell.data_type != "str":
                problem = "holds a formula with no saved result. Open the file in a spreadsheet and save it."
                raise _cell_error(shown, number, column, problem)
        if has_text(texts := [cell_text(cell.value, cell.number_format or "") for cell in row]):
            lines[number] = texts
    _fill_merged(lines, xml, shown)
    return [Line(number, texts) for number, texts in lines.items()]


def _cell_error(shown: str, number: int, column: int, problem: str) -> ConfigError:
    return ConfigError(f"{shown}:{number}: cell {get_column_letter(column)}{number} {problem}")


def _sheets(content: bytes, results: bool) -> list[Any]:
    book = load_workbook(io.BytesIO(content), read_only=True, data_only=results, keep_links=False)
    sheets: list[Any] = book.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some writers declare too small a range, which would drop rows
    return sheets


def _choose(sheets: list[Any], shown: str, source: TableSource) -> Any:
    if (name := source.rows) is not None:
        if named := [sheet for sheet in sheets if fold(sheet.title) == fold(name)]:
            return named[0]
        raise ConfigError(f"{shown}: has no sheet `{name}`. {suggest(name, [s.title for s in sheets])}")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    used = {sheet: top for sheet in visible if (top := _top(sheet, shown))}
    tables = [sheet for sheet, top in used.items() if not _is_notes(top, source)]
    if len(tables) == 1 and any(known_names(line, source) for line in used[tables[0]]):
        return tables[0]
    if len(used) > 1:
        titles = ", ".join(f"`{sheet.title}`" for sheet in used)
        raise ConfigError(
            f"{shown}: has several sheets ({titles}). "
            + source.remedy("Save one as a file of its own", "set `rows` to the one to read")
        )
    return next(iter(used or visible))


def _top(sheet: Any, shown: str) -> list[Line]:
    lines = (Line(number, [cell_text(c.value, "") for c in row]) for number, row in _cells(sheet, shown))
    return list(islice((line for line in lines if line.filled), TOP_ROWS))


def _is_notes(top: list[Line], source: TableSource) -> bool:
    return all(line.filled == 1 and not known_names(line, source) for line in top)


def _cells(sheet: Any, shown: str) -> Iterator[tuple[int, Any]]:
    count = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        count += len(row)
        if count > MAX_CELLS or number > _MAX_ROWS:
            raise _too_large(shown)
        if row:
            yield number, row


def _too_large(shown: str) -> ConfigError:
    return ConfigError(
        f"{shown}: the sheet is over the limit of {MAX_CELLS:,} cells or {_MAX_ROWS:,} rows. "
        "Delete unused rows and columns, or split the file."
    )


def _fill_merged(lines: dict[int, list[str]], xml: bytes, shown: str) -> None:
    """A cell that is merged down several rows, such as a category, belongs to each of them."""
    count = 0
    for merged in _MERGED.findall(xml):
        column, first, _, last = (bound or 1 for bound in range_boundaries(merged.decode()))
        if (count := count + max(0, last - first) * column) > MAX_CELLS:
            raise _too_large(shown)
        if len(top := lines.get(first, [])) >= column:
            for texts in filter(None, map(lines.get, range(first + 1, last + 1))):
                texts += [""] * (column - len(texts))
                texts[column - 1] = top[column - 1]
