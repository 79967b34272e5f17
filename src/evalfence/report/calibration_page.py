"""The parts of a calibration's report, written once and set for a terminal or as Markdown."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evalfence.report import gfm
from evalfence.report.terminal import aligned
from evalfence.report.text import for_log, one_line

_SENTENCE, _FACT, _CELL = 2000, 400, 200
_TABLE_ROWS, _ENTRIES_ON_SCREEN, _ENTRIES_IN_MARKDOWN = 30, 20, 300


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest are figures
    foreign: bool = False  # the first column is the user's text
    counts: list[list[int]] | None = None  # of a confusion grid, whose first figures they are


@dataclass(frozen=True)
class Entries:
    title: str
    entries: list[tuple[str, dict[str, str]]]  # each is a name and its facts


Block = str | Table | Entries


def as_terminal(blocks: Iterable[Block]) -> str:
    return for_log("\n\n".join("\n".join(_lines(block)) for block in blocks))


def as_markdown(title: str, blocks: Iterable[Block]) -> str:
    return "\n\n".join([f"### {gfm.prose(title)}", *map(_markdown, blocks)]) + "\n"


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, str):
        yield one_line(block, _SENTENCE)
    elif isinstance(block, Table):
        rows = [[one_line(cell, _CELL) for cell in row] for row in block.rows[:_TABLE_ROWS]]
        yield from aligned([block.header, *rows], range(block.text_columns))
        yield from _more(len(block.rows) - _TABLE_ROWS)
    else:
        yield f"{block.title}: {len(block.entries):,}"
        yield from (f"  {line}" for line in _entry_lines(block, _ENTRIES_ON_SCREEN))


def _markdown(block: Block) -> str:
    if isinstance(block, str):
        return gfm.prose(block, _SENTENCE)
    if isinstance(block, Entries):
        body = gfm.fenced(_entry_lines(block, _ENTRIES_IN_MARKDOWN), "text")
        return gfm.folded(f"{block.title}: {len(block.entries):,}", body)
    first = gfm.code if block.foreign else gfm.prose
    rows = [[first(name), *map(gfm.prose, rest)] for name, *rest in block.rows[:_TABLE_ROWS]]
    table = gfm.table(block.header, ("l" * block.text_columns).ljust(len(block.header), "r"), rows)
    return "\n\n".join([table, *_more(len(block.rows) - _TABLE_ROWS)])


def _entry_lines(block: Entries, most: int) -> Iterator[str]:
    for name, facts in block.entries[:most]:
        yield one_line(name)
        yield from (f"  {fact}: {one_line(text, _FACT)}" for fact, text in facts.items() if text)
    yield from _more(len(block.entries) - most)


def _more(count: int) -> list[str]:
    return [f"and {count:,} more, which `--json` lists"] if count > 0 else []
