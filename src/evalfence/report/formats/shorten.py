"""Cuts a document's lists to a format's limits, and says how much was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from evalfence.records.structs import replace
from evalfence.report.document import Block, Bullets, Cases, Document, Paragraph, Section, Table, Text, prose

HTML_REPORT = prose("the `--html` report")


class Limits(Struct, frozen=True):
    rows: int  # of each kind in a table
    cases: int
    sentences: int


def shortened(document: Document, limits: Limits, rest_in: Text = HTML_REPORT) -> Document:
    return replace(
        document,
        reasons=_sentences(document.reasons, limits),
        warnings=_sentences(document.warnings, limits),
        blocks=list(_blocks(document.blocks, limits, rest_in)),
    )


def without_empty_columns(table: Table) -> Table:
    used = [index for index in range(len(table.header)) if any(row.cells[index] for row in table.rows)]
    return replace(
        table,
        header=[table.header[index] for index in used],
        rows=[replace(row, cells=[row.cells[index] for index in used]) for row in table.rows],
    )


def _sentences(items: Sequence[Text], limits: Limits) -> Sequence[Text]:
    left_out = len(items) - limits.sentences
    return [*items[: limits.sentences], f"and {left_out:,} more"] if left_out > 0 else items


def _blocks(blocks: Sequence[Block], limits: Limits, rest_in: Text) -> Iterator[Block]:
    for block in blocks:
        left_out = 0
        match block:
            case Section():
                yield replace(block, blocks=list(_blocks(block.blocks, limits, rest_in)))
            case Bullets():
                yield Bullets(_sentences(block.items, limits))
            case Cases():
                yield replace(block, cases=block.cases[: limits.cases])
                left_out = len(block.cases) - limits.cases
            case Table():
                table = _first_rows(block, limits.rows)
                yield without_empty_columns(table)
                left_out = len(block.rows) - len(table.rows)
            case _:
                yield block
        if left_out > 0:
            yield Paragraph([f"{left_out:,} more {'is' if left_out == 1 else 'are'} in ", rest_in, "."])


def _first_rows(table: Table, most: int) -> Table:
    """Keeps the first rows of each kind, so that many categories do not push the graders out."""
    seen: Counter[str] = Counter()
    kept = []
    for row in table.rows:
        seen[row.kind] += 1
        if seen[row.kind] <= most:
            kept.append(row)
    return replace(table, rows=kept)
