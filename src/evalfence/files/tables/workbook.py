"""Rows from an xlsx workbook.

calamine is quicker than openpyxl, but gives no number formats, and reads an error or a missing result as a blank.
"""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from openpyxl.reader.excel import ExcelReader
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


def workbook_rows(content: bytes, filename: str, source: TableSource) -> Iterator[Row]:
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and extensions that it skips
            lines = _lines(content, filename, source)
    except ConfigError:
        raise
    except Exception as error:  # a damaged file can raise almost anything from zipfile, XML or openpyxl
        raise ConfigError(
            f"{filename}: the file cannot be read as a workbook ({type(error).__name__}: {str(error)[:100]}). "
            "Save it again as .xlsx, without a password."
        ) from None
    return grid_rows(lines, filename, source, padded=True)


def _lines(content: bytes, filename: str, source: TableSource) -> list[Line]:
    archive = ZipFile(io.BytesIO(content))
    # zipfile never unpacks more than a member declares.
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise ConfigError(
            f"{filename}: the workbook unpacks to {size:,} bytes, over the limit of {MAX_UNPACKED_BYTES:,}. "
            "Split it into smaller files."
        )
    reader = _open(content, results=True)
    sheet = _choose_sheet(reader.wb.worksheets, filename, source)
    # openpyxl's streaming mode gives no merged ranges, so they are read from the sheet's XML.
    paths = {entry.name: link.target for entry, link in reader.parser.find_sheets()}
    xml = archive.read(paths[sheet.title])
    formulas = _formula_cells(content, sheet.title, filename) if _FORMULA.search(xml) else set()
    # Libraries that write formulas cannot work them out, and store nothing or 0 as the result.
    no_results = (None, 0) if _NOT_CALCULATED.search(archive.read("xl/workbook.xml")) else (None,)
    lines = {}
    for number, row in _cells(sheet, filename):
        for column, cell in enumerate(row, 1):
            if cell.data_type == "e":
                raise _cell_error(
                    filename, number, column, f"shows the error {cell.value}. Correct it in your spreadsheet."
                )
            # The type is "str" where the result is empty text.
            if (number, column) in formulas and cell.value in no_results and cell.data_type != "str":
                problem = "holds a formula with no saved result. Open the file in a spreadsheet and save it."
                raise _cell_error(filename, number, column, problem)
        texts = [cell_text(cell.value, cell.number_format or "") for cell in row]
        if has_text(texts):
            lines[number] = texts
    _fill_merged(lines, xml, filename)
    return [Line(number, texts) for number, texts in lines.items()]


def _cell_error(filename: str, number: int, column: int, problem: str) -> ConfigError:
    return ConfigError(f"{filename}:{number}: cell {get_column_letter(column)}{number} {problem}")


def _open(content: bytes, results: bool) -> Any:
    """Opens a workbook for streaming. A formula's cell holds its saved result, or else the formula itself."""
    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=results, keep_links=False)
    reader.read()
    sheets: list[Any] = reader.wb.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some writers declare too small a range, which would drop rows
    return reader


def _formula_cells(content: bytes, title: str, filename: str) -> set[tuple[int, int]]:
    """The row and column of each cell of a sheet that holds a formula."""
    sheet = _open(content, results=False).wb[title]
    return {(cell.row, cell.column) for _, row in _cells(sheet, filename) for cell in row if cell.data_type == "f"}


def _choose_sheet(sheets: list[Any], filename: str, source: TableSource) -> Any:
    """The sheet that `rows` names, or else the only one that holds a table."""
    if source.rows is not None:
        for sheet in sheets:
            if fold(sheet.title) == fold(source.rows):
                return sheet
        hint = suggest(source.rows, [sheet.title for sheet in sheets])
        raise ConfigError(f"{filename}: the workbook has no sheet `{source.rows}`. {hint}")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    tops = {sheet: _top(sheet, filename) for sheet in visible}
    used = [sheet for sheet in visible if tops[sheet]]
    tables = [sheet for sheet in used if not _is_notes(tops[sheet], source)]
    if len(tables) == 1 and any(known_names(line, source) for line in tops[tables[0]]):
        return tables[0]
    if len(used) > 1:
        titles = ", ".join(f"`{sheet.title}`" for sheet in used)
        raise ConfigError(
            f"{filename}: the workbook has several sheets ({titles}). "
            + source.remedy("Save one as a file of its own", "set `rows` to the one to read")
        )
    return used[0] if used else visible[0]


def _top(sheet: Any, filename: str) -> list[Line]:
    """The first lines of a sheet that are not empty."""
    lines = []
    for number, row in _cells(sheet, filename):
        texts = [cell_text(cell.value, "") for cell in row]
        if has_text(texts):
            lines.append(Line(number, texts))
        if len(lines) == TOP_ROWS:
            break
    return lines


def _is_notes(top: list[Line], source: TableSource) -> bool:
    return all(line.filled == 1 and not known_names(line, source) for line in top)


def _cells(sheet: Any, filename: str) -> Iterator[tuple[int, Any]]:
    count = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        count += len(row)
        if count > MAX_CELLS or number > _MAX_ROWS:
            raise _too_large(filename)
        if row:
            yield number, row


def _too_large(filename: str) -> ConfigError:
    return ConfigError(
        f"{filename}: the sheet is over the limit of {MAX_CELLS:,} cells or {_MAX_ROWS:,} rows. "
        "Delete unused rows and columns, or split the file."
    )


def _fill_merged(lines: dict[int, list[str]], xml: bytes, filename: str) -> None:
    """Copies a cell that is merged down several rows, such as a category, into each of them."""
    count = 0
    for merged in _MERGED.findall(xml):
        column, first, _, last = (bound or 1 for bound in range_boundaries(merged.decode()))
        count += max(0, last - first) * column
        if count > MAX_CELLS:
            raise _too_large(filename)
        top = lines.get(first, [])
        if len(top) < column:
            continue
        for number in range(first + 1, last + 1):
            if texts := lines.get(number):
                texts += [""] * (column - len(texts))
                texts[column - 1] = top[column - 1]
