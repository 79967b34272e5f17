"""The document that every report for people is: a conclusion, and blocks of typed text.

Views fill it and formats render it. Nothing in it is escaped, and a bare `str` is always plain text.
"""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "allow", "caution", "accepted", "block", "error"]


class Code(Struct):
    text: str


class Name(Struct):
    """A name that the user chose. On the page, that of a category or a variant leads to its cases."""

    text: str
    is_category: bool = False
    is_variant: bool = False


class Toned(Struct):
    """A figure or word in the colour of its tone. Formats without colour stress those that block."""

    text: str
    tone: Tone
    heat: float | None = None  # from 0 to 1: how deeply the page shades it, as a cell of a grid
    section: str = ""  # the id of the section that the cell leads to


class Score(Struct):
    value: str
    interval: str


class Link(Struct):
    text: str
    url: str


class Trend(Struct):
    """A small line of scores over time. Only the page draws it."""

    points: Sequence["Point"]


Span = str | Code | Name | Toned | Score | Link | Trend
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


class Paragraph(Struct):
    text: Text
    small: bool = False


class Bullets(Struct):
    items: Sequence[Text]


class Gauge(Struct):
    """A small drawing beside a row of the page. Positions are in percent of its width."""

    dot: float
    band: tuple[float, float]
    zero: float | None = None


class TableRow(Struct):
    cells: Sequence[Text]
    kind: Literal["", "overall", "category", "grader", "chosen"] = ""
    note: str = ""
    tone: Tone = "plain"
    fold: str = ""  # where space is short, the row goes in a fold with this title
    gauge: Gauge | None = None


class Stack(Struct):
    """Some of a table's columns, by title, that share one column in a comment. A phone has room for three."""

    main: Sequence[str]  # with an arrow between them
    small: str | None = None  # it follows in small print, after its title


class Table(Struct):
    header: Sequence[Text]
    rows: Sequence[TableRow]
    text_columns: int = 1  # the rest hold figures
    gauge_title: str = ""
    stacks: Sequence[Stack] = ()


class Field(Struct, frozen=True):
    """A labelled text from a case or a model. With `before`, formats show what changed."""

    label: str
    text: str
    before: str | None = None
    limit: int | None = 90  # the characters shown where space is short; None keeps it whole
    is_whole: bool = False  # no page cuts it, and up to its limit even its unchanged lines are shown
    keeps_lines: bool = False  # where space is short, other fields become one line
    is_background: bool = False  # unless it changed, only the page shows it, and folded
    speaker: Literal["", "system", "user", "other"] = ""  # of a turn in a conversation

    @property
    def changed(self) -> bool:
        return self.before is not None and self.before != self.text


class CaseBlock(Struct):
    name: str
    tags: Sequence[Text] = ()
    fields: Sequence[Field] = ()
    where: str = ""
    reason: Field | None = None  # why it failed
    previews: Sequence[str] = ()  # they stand beside the name while the page has the case closed

    @property
    def all_fields(self) -> list[Field]:
        return [*self.fields, self.reason] if self.reason else list(self.fields)


class Cases(Struct):
    cases: Sequence[CaseBlock]
    unfolded: int  # where space is short, the rest are folded or get a line each


class Point(Struct):
    """Positions are in percent of the plot's width and height."""

    x: float
    y: float
    title: str
    label: str = ""
    tone: Tone = "plain"
    y_range: tuple[float, float] | None = None
    name: str = ""  # in the legend
    chosen: bool = False


class Plot(Struct):
    """Only the page draws it."""

    id: str
    title: str
    caption: str
    points: Sequence[Point] = ()
    x_ticks: Sequence[tuple[float, str]] = ()
    y_ticks: Sequence[tuple[float, str]] = ()
    joined: bool = False


class Explorer(Struct):
    """The page's searchable list of cases, and how many are in it in full, by name only, or not at all."""

    json: str
    full: int
    brief: int
    left_out: int
    menu: str = ""  # what its menu chooses among: variants or suites


class LabelForm(Struct):
    """The buttons of the page on which a person labels outputs."""

    item: str | None  # the id of the output that is shown, if one is left
    can_undo: bool


class Section(Struct):
    """The page shows every section open, under its title. `show` is for where space is short."""

    title: str
    blocks: Sequence["Block"]
    show: Literal["open", "folded", "untitled"] = "open"
    id: str = ""
    narrow: bool = False  # it may share a row of the page
    variant: str = ""  # the suite or variant whose cases its links lead to


Block = Paragraph | Bullets | Table | Field | Cases | Plot | Explorer | LabelForm | Section


class Document(Struct):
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
