"""Plain lines, for a terminal or a CI log. The conclusion comes last, where the eye rests."""

from collections.abc import Iterable, Iterator, Sequence

from evalfence.records.wording import short_name
from evalfence.report import document as doc
from evalfence.report.formats.excerpts import excerpt
from evalfence.report.formats.shorten import Limits, shortened
from evalfence.report.text import for_log, one_line

# In characters.
_SENTENCE = 1000
_CELL = 250
_INDENTS = {"category": "  "}


def render(document: doc.Document, rows: int = 20) -> str:
    document = shortened(document, Limits(rows, cases=20, sentences=20))
    notes = [f"Warning: {_line(warning)}" for warning in document.warnings]
    notes += map(_line, document.footnotes)

    title = f"{inline(document.title)}: " if document.title else ""
    ending = [title + inline(document.conclusion)]
    ending += [f"  Also: {_line(reason)}" for reason in document.reasons]
    if document.next_step:
        ending.append(inline(document.next_step))

    # A terminal is read from the bottom, so what other formats fold goes to the top.
    blocks = sorted(document.blocks, key=_is_folded, reverse=True)
    paragraphs = ["\n".join(lines) for lines in (*map(_lines, blocks), notes, ending)]
    return for_log("\n\n".join(paragraph for paragraph in paragraphs if paragraph))


def _is_folded(block: doc.Block) -> bool:
    return isinstance(block, doc.Section) and block.show == "folded"


def inline(text: doc.Text) -> str:
    return "".join(map(_span, doc.spans(text)))


def _span(span: doc.Span) -> str:
    match span:
        case str():
            return span.replace(" → ", " -> ").replace(" · ", "; ")
        case doc.Code():
            return f"`{span.text}`"
        case doc.Name():
            return one_line(short_name(span.text), _CELL)
        case doc.Score():
            return f"{span.value} ({span.interval})"
        case doc.Toned() | doc.Link():
            return span.text
        case doc.Trend():
            return ""


def _line(text: doc.Text, limit: int = _SENTENCE) -> str:
    return one_line(inline(text), limit)


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _lines(block: doc.Block) -> Iterator[str]:
    match block:
        case doc.Paragraph():
            first, *rest = inline(block.text).split("\n")
            yield first
            yield from (f"      {line}" for line in rest)
        case doc.Bullets():
            yield from map(_line, block.items)
        case doc.Table():
            yield from _table(block)
        case doc.Field():
            yield from field_lines(block)
        case doc.Cases():
            yield from _cases(block)
        case doc.Section():
            body = [line for inner in block.blocks for line in _lines(inner)]
            yield from body if block.show == "untitled" else [one_line(block.title, _SENTENCE), *_indented(body)]


def _cases(block: doc.Cases) -> Iterator[str]:
    for index, case in enumerate(block.cases):
        name = f"{case.name} ({case.where})" if case.where else case.name
        yield ", ".join([one_line(name, _SENTENCE), *map(_line, case.tags)])
        if index < block.unfolded:
            for field in case.all_fields:
                yield from _indented(field_lines(field))
        elif case.reason:
            yield f"  {case.reason.label}: {one_line(case.reason.text)}"


def field_lines(field: doc.Field) -> list[str]:
    label = f"{one_line(field.label)}: " if field.label else ""
    lines = excerpt(field)
    # Further lines stand behind a bar or a sign, so that an output cannot pass for a line of the report.
    marked = [f"  {'|' if sign == ' ' else sign} {text}" for sign, text in lines]
    if field.changed or (field.is_whole and len(lines) > 1):
        return [label.strip(), *marked]
    return [label + lines[0].text, *marked[1:]]


def _table(table: doc.Table) -> Iterator[str]:
    grid = [[*(_line(title, _CELL) for title in table.header), ""]]
    for row in table.rows:
        cells = [_line(cell, _CELL) for cell in row.cells]
        cells[0] = _INDENTS.get(row.kind, "") + cells[0]
        grid.append([*cells, "" if row.tone == "block" else row.note])
    header, *lines = aligned(grid, left=[*range(table.text_columns), len(table.header)])
    yield header
    for line, row in zip(lines, table.rows, strict=True):
        yield line
        if row.tone == "block":  # beside its row, the note would run past 80 columns
            yield f"    ^ {row.note}"


def aligned(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> Iterator[str]:
    """Pads cells into columns, which are set to the right unless `left` has their index."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row)]
        yield "  ".join(cells).rstrip()
