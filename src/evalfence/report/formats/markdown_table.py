"""A table in GitHub's Markdown. A comment cannot adapt to its screen, so a wide table has its columns stacked."""

from collections.abc import Iterator

from msgspec import Struct

from evalfence.report.document import Table, TableRow
from evalfence.report.formats.markdown_text import inline
from evalfence.report.formats.shorten import without_empty_columns


class _Column(Struct):
    """A stack, with its titles turned into places in a row."""

    main: list[int]
    small: list[int]


def table_lines(table: Table) -> Iterator[str]:
    table = without_empty_columns(table)
    titles = [inline(title) for title in table.header]
    columns = _columns(table)
    yield _line([_main_text(column, titles) for column in columns])
    yield _line([":--" if column.main[0] < table.text_columns else "--:" for column in columns])
    for row in table.rows:
        yield _line(_cells(row, columns, titles))


def _columns(table: Table) -> list[_Column]:
    if not table.stacks:
        return [_Column([index], []) for index in range(len(table.header))]
    columns = []
    for stack in table.stacks:
        main = [index for index, title in enumerate(table.header) if title in stack.main]
        small = [index for index, title in enumerate(table.header) if title == stack.small]
        if main:
            columns.append(_Column(main, small))
        elif small:  # the others were empty in every row
            columns.append(_Column(small, []))
    return columns


def _cells(row: TableRow, columns: list[_Column], titles: list[str]) -> list[str]:
    texts = [inline(cell) for cell in row.cells]
    if row.kind in ("overall", "chosen"):
        texts[0] = f"**{texts[0]}**"
    cells = []
    for column in columns:
        small = [f"<sub>{titles[index]}: {texts[index]}</sub>" for index in column.small if texts[index]]
        cells.append(" ".join([_main_text(column, texts), *small]))
    if row.note:
        icon = "❌ " if row.tone == "block" else ""
        cells[0] += f"<br><sub>{icon}{inline(row.note)}</sub>"
    return cells


def _main_text(column: _Column, texts: list[str]) -> str:
    sides = [texts[index] for index in column.main]
    if not any(sides):
        return ""
    return " → ".join(side or "-" for side in sides)


def _line(cells: list[str]) -> str:
    # A bar ends a cell even inside a code span.
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
