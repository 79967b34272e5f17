"""A field in a few lines, for the comment and the terminal. A text that changed is cut down to its changes."""

from collections.abc import Iterator
from typing import NamedTuple

from evalfence.records.wording import counted
from evalfence.report.difference import Passage, passages
from evalfence.report.document import Field
from evalfence.report.text import cut_and_say, one_line, printable

_MOST_PASSAGES = 4
_SHORT_PASSAGE = 150
_LONGEST_PASSAGE = 300
_CONTEXT = 24  # the characters kept on each side of a change in a long passage


class Line(NamedTuple):
    sign: str  # `-` for the baseline, `+` for the change, and a space for both
    text: str


def excerpt(field: Field) -> list[Line]:
    if not field.changed:
        return [Line(" ", line) for line in _opening(field)]
    before = field.before or ""
    compared = passages(before, field.text)
    if field.limit is None or (field.is_whole and max(len(before), len(field.text)) <= field.limit):
        return [line for passage in compared for line in _whole(passage)]
    return list(_changes(compared))


def _changes(compared: list[Passage]) -> Iterator[Line]:
    changes = sum(passage.changed for passage in compared)
    shown = 0
    for passage in compared:
        if shown == _MOST_PASSAGES < changes:
            yield Line(" ", f"… and {counted(changes - shown, 'more change')}")
            return
        shown += passage.changed
        yield from _brief(passage) if passage.changed else [Line(" ", "…")]


def _opening(field: Field) -> list[str]:
    if field.limit is None:
        return _lines(field.text) or [""]
    if not field.keeps_lines:
        return [one_line(field.text, field.limit)]
    return [line for line in _lines(cut_and_say(field.text, field.limit)) if line.strip()] or [""]


def _lines(text: str) -> list[str]:
    return printable(text).rstrip("\n").split("\n") if text else []


def _whole(passage: Passage) -> Iterator[Line]:
    sides = [("-", passage.old), ("+", passage.new)] if passage.changed else [(" ", passage.new)]
    for sign, pieces in sides:
        yield from (Line(sign, line) for line in _lines("".join(pieces)))


def _brief(passage: Passage) -> Iterator[Line]:
    is_short = max(len("".join(passage.old)), len("".join(passage.new))) <= _SHORT_PASSAGE
    for sign, pieces in (("-", passage.old), ("+", passage.new)):
        if not is_short:
            pieces = [piece if index % 2 else _ends(piece) for index, piece in enumerate(pieces)]
        text = one_line("".join(pieces), _LONGEST_PASSAGE)
        if text:
            yield Line(sign, text)


def _ends(unchanged: str) -> str:
    """Drops the middle of what lies between two changes. A passage's opening says which sentence or field it is."""
    if len(unchanged) <= 3 * _CONTEXT:
        return unchanged
    return f"{unchanged[:_CONTEXT]}…{unchanged[-_CONTEXT:]}"
