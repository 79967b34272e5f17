"""A line of GitHub's Markdown, written so that all text stays text: no mention, link, image or markup."""

import re

from evalfence.records.wording import short_name
from evalfence.report import document as doc
from evalfence.report.text import cut, one_line, printable

_SENTENCE = 700  # in characters
_MARKUP = re.compile(r"[\\`*_\[\]<>|~$&!]")
# A zero-width space is the only thing that stops a mention or an automatic link.
_AUTOLINK = re.compile(r"@|#|:(?=\S)|\bwww|\bGH", re.IGNORECASE)


def inline(text: doc.Text) -> str:
    """Renders spans on one line, and stops once the line is long."""
    rendered = ""
    room = _SENTENCE
    for span in doc.spans(text):
        if room <= 1:
            return rendered.strip().removesuffix("…") + "…"
        piece = _span(span, room)
        if rendered.endswith("`") and piece.startswith("`"):  # the two fences would run together
            rendered += " "
        rendered += piece
        room -= len(piece)
    return rendered.strip()


def _span(span: doc.Span, room: int) -> str:
    match span:
        case str():
            flat = cut(re.sub(r"\s+", " ", printable(span)), room)
            return _AUTOLINK.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", flat))
        case doc.Code():
            return code(span.text, room)
        case doc.Name():
            return code(short_name(span.text), _SENTENCE)
        case doc.Toned():
            text = _span(span.text, room)
            return f"**{text}**" if span.tone == "block" else text
        case doc.Score():
            # Neither the space nor the hyphen breaks, so a narrow column keeps a score on one line.
            return f"{span.value}&nbsp;<sub>{span.interval.replace('-', '&#8209;')}</sub>"
        case doc.Link():
            return f"[{_span(span.text, room)}]({span.url})"
        case doc.Trend():
            return ""


def code(text: str, limit: int) -> str:
    text = one_line(text, limit)
    fence = fence_around(text, 1)
    gap = " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}" if text else ""


def fence_around(text: str, least: int) -> str:
    """Gives a run of backticks that is longer than any in the text."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)
