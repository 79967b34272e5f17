"""The document that every report for people is: a conclusion, and blocks of typed text.

Views fill it and formats render it. Nothing in it is escaped, and a bare `str` is always plain text.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "allow", "caution", "accepted", "block", "error"]


@dataclass
class Code:
    text: str


@dataclass
class Name:
    """A name that the user chose. On the page, a category's name filters the cases."""

    text: str
    is_category: bool = False


@dataclass
class Toned:
    """A figure or word in the colour of its tone. Formats without colour stress those that block."""

    text: str
    tone: Tone
    heat: float | None = None  # from 0 to 1: how deeply the page shades it, as a cell of a grid


@dataclass
class Score:
    value: str
    interval: str


@dataclass
class Link:
    text: str
    url: str


Span = str | Code | Name | Toned | Score | Link
Text = Span | Sequence["Text"]


def prose(sentence: str) -> list[Span]:
    """Splits a sentence into spans. What stands between backticks is code."""
    parts = re.split(r"`([^`\n]+)`", sentence)
    return [Code(part) if index % 2 else part for index, part in enumerate(parts)]


def joined(texts: Sequence[Text]) -> list[Text]:
    """Puts a dot between texts."""
    return [[" · ", text] if index else text for index, text in enumerate(texts)]


def spans(text: Text) -> list[Span]:
    """Flattens a text."""
    if isinstance(text, Span):
        return [text]
    return [span for part in text for span in spans(part)]


@dataclass
class Paragraph:
    text: Text
    small: bool = False


@dataclass
class Bullets:
    items: Sequence[Text]


@dataclass
class Gauge:
    """A small drawing beside a row of the page. Positions are in percent of its width."""

    dot: float
    band: tuple[float, float]
    zero: float | None = None


@dataclass
class TableRow:
    cells: Sequence[Text]
    kind: Literal["", "overall", "category", "grader", "follows"] = ""
    note: str = ""
    tone: Tone = "plain"
    fold: str = ""  # where space is short, the row goes in a fold with this title
    gauge: Gauge | None = None


@dataclass
class Table:
    header: Sequence[Text]
    rows: Sequence[TableRow]
    text_columns: int = 1  # the rest hold figures
    gauge_title: str = ""


@dataclass(frozen=True)
class Field:
    """A labelled text from a case or a model. With `before`, formats show what changed."""

    label: str
    text: str
    before: str | None = None
    limit: int | None = 90  # the characters shown where space is short; None keeps every line


@dataclass
class CaseBlock:
    name: str
    tags: Sequence[Text] = ()
    fields: Sequence[Field] = ()
    where: str = ""


@dataclass
class Cases:
    cases: Sequence[CaseBlock]
    unfolded: int  # where space is short, the rest are folded or get a line each


@dataclass
class Point:
    """Positions are in percent of the plot's width and height."""

    x: float
    y: float
    title: str
    label: str = ""
    tone: Tone = "plain"
    y_range: tuple[float, float] | None = None
    name: str = ""  # in the legend


@dataclass
class Plot:
    """Only the page draws it."""

    id: str
    title: str
    caption: str
    points: Sequence[Point] = ()
    x_ticks: Sequence[tuple[float, str]] = ()
    y_ticks: Sequence[tuple[float, str]] = ()
    joined: bool = False


@dataclass
class Explorer:
    """The page's searchable list of cases, and how many are in it in full, by name only, or not at all."""

    json: str
    full: int
    brief: int
    left_out: int


@dataclass
class Section:
    """The page shows every section open, under its title. `show` is for where space is short."""

    title: str
    blocks: Sequence["Block"]
    show: Literal["open", "folded", "untitled"] = "open"
    id: str = ""
    narrow: bool = False  # it may share a row of the page


Block = Paragraph | Bullets | Table | Field | Cases | Plot | Explorer | Section


@dataclass
class Document:
    conclusion: Text
    blocks: Sequence[Block]
    title: Text = ""
    suite: str = ""
    tone: Tone = "plain"
    reasons: Sequence[Text] = ()  # those after the conclusion
    next_step: Text = ""
    warnings: Sequence[Text] = ()
    footnotes: Sequence[Text] = ()
    command: str | None = None  # repeats the work
    full_report: Link | None = None
