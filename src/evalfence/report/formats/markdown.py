"""GitHub's Markdown, written so that all text stays text: no mention, link, image or markup."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from textwrap import wrap

from evalfence.records.wording import short_name
from evalfence.report import document as doc
from evalfence.report.formats.excerpts import excerpt
from evalfence.report.formats.shorten import HTML_REPORT, Limits, shortened, without_empty_columns
from evalfence.report.text import cut, one_line, printable

MAX_COMMENT_BYTES = 60_000
_FILE_LIMITS = Limits(rows=500, cases=300, sentences=100)
_COMMENT_LIMITS = [Limits(100, 50, 10), Limits(40, 25, 4), Limits(15, 12, 4), Limits(12, 3, 4), Limits(1, 0, 1)]
# In characters.
_SENTENCE = 700
_CASE_ID = 1000
_LABEL = 16
_WIDTH = 90
_ICONS = {"allow": "✅ ", "caution": "🟡 ", "accepted": "✅ ", "block": "❌ ", "error": "⚠️ "}
_ALERTS = {"caution": "WARNING", "accepted": "IMPORTANT", "block": "CAUTION", "error": "WARNING"}
# Stands between a comment's parts. It renders as nothing, and no text can hold it, since text has no blank lines.
_SEAM = "\n\n[//]: # (evalfence)\n\n"
_MARKUP = re.compile(r"[\\`*_\[\]<>|~$&!]")
# A zero-width space is the only thing that stops a mention or an automatic link.
_AUTOLINK = re.compile(r"@|#|:(?=\S)|\bwww|\bGH", re.IGNORECASE)


def render(document: doc.Document) -> str:
    heading, *rest = _parts(shortened(document, _FILE_LIMITS))
    return heading + _SEAM + _joined(rest) + "\n"  # by the seam, a later command knows the file for a report


def comment(document: doc.Document) -> str:
    """Renders the longest form of the document that GitHub takes as a comment."""
    link = document.full_report
    rest_in = replace(link, text="the full report") if link else HTML_REPORT
    for limits in _COMMENT_LIMITS:
        text = _SEAM.join(_parts(shortened(document, limits, rest_in))) + "\n"
        if len(text.encode()) <= MAX_COMMENT_BYTES:
            break
    return text


def restated(earlier: str, later: str) -> str:
    """Puts an earlier comment's reasons and details under a later one's heading and next step."""
    if earlier.count(_SEAM) != later.count(_SEAM):
        return later
    heading, _, next_step, _ = later.split(_SEAM)
    _, reasons, _, details = earlier.split(_SEAM)
    return _SEAM.join([heading, reasons, next_step, details])


def _parts(document: doc.Document) -> list[str]:
    """Renders the heading, the reasons, the next step and the details."""
    title = [document.title, ": ", doc.Name(document.suite)] if document.suite else document.title
    heading = f"### {_ICONS.get(document.tone, '')}{_inline(title)}"
    reasons = _joined([f"**{_inline(document.conclusion)}**", _bullets(document.reasons)])
    next_step = ""
    if document.next_step:
        next_step = f"> [!{_ALERTS.get(document.tone, 'NOTE')}]\n> {_inline(document.next_step)}"

    # Warnings follow the scores, so that they do not push them off the first screen.
    details = [_block(block) for block in document.blocks]
    details.insert(1, _bullets(["⚠️ ", warning] for warning in document.warnings))
    links = [_inline(document.full_report)] if document.full_report else []
    if document.command:
        links.append(f"Repeat it: {_code(document.command, 400)}")
    details.append(" · ".join(links))
    details += [_block(doc.Paragraph(note, small=True)) for note in document.footnotes]
    return [heading, reasons, next_step, _joined(details)]


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block)


def _block(block: doc.Block) -> str:
    match block:
        case doc.Paragraph():
            return f"<sub>{_inline(block.text)}</sub>" if block.small else _inline(block.text)
        case doc.Bullets():
            return _bullets(block.items)
        case doc.Table():
            return _table_and_folds(block)
        case doc.Field():
            return _fields([block])
        case doc.Cases():
            return _cases(block)
        case doc.Section():
            body = _joined(map(_block, block.blocks))
            if block.show == "folded":
                return _fold(block.title, body)
            return body if block.show == "untitled" else f"#### {_inline(block.title)}\n\n{body}"
        case doc.Plot() | doc.Explorer() | doc.LabelForm():
            return ""


def _bullets(items: Iterable[doc.Text]) -> str:
    return "\n".join(f"- {_inline(item)}" for item in items)


def _fold(title: str, body: str) -> str:
    return f"<details><summary>{escape(title)}</summary>\n\n{body}\n\n</details>"


def _table_and_folds(table: doc.Table) -> str:
    folds = defaultdict(list)
    for row in table.rows:
        folds[row.fold].append(row)
    parts = []
    for title, rows in folds.items():
        text = _table(replace(table, rows=rows))
        parts.append(_fold(title, text) if title else text)
    return _joined(parts)


def _table(table: doc.Table) -> str:
    table = without_empty_columns(table)
    rule = ["--:" if title and index >= table.text_columns else ":--" for index, title in enumerate(table.header)]
    lines = [[_inline(title) for title in table.header], rule]
    for row in table.rows:
        cells = [_inline(cell) for cell in row.cells]
        if row.kind in ("overall", "chosen"):
            cells[0] = f"**{cells[0]}**"
        if row.note:  # in a column of its own, it would be off a phone's screen
            cells[0] += f"<br><sub>{'❌ ' if row.tone == 'block' else ''}{_inline(row.note)}</sub>"
        lines.append(cells)
    # A bar ends a cell even inside a code span.
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _cases(block: doc.Cases) -> str:
    cases = []
    for case in block.cases:
        heading = " · ".join([f"**{_code(case.name, _CASE_ID)}**", *map(_inline, case.tags)])
        cases.append(f"{heading}\n{_fields(case.all_fields)}" if case.all_fields else heading)
    rest = cases[block.unfolded :]
    if block.unfolded and rest:
        return _joined([*cases[: block.unfolded], _fold(f"{len(rest):,} more of these", _joined(rest))])
    return _joined(cases)


def _fields(fields: Sequence[doc.Field]) -> str:
    labels = [one_line(field.label, _LABEL) for field in fields]
    label_width = max(map(len, labels))
    lines = []
    for label, field in zip(labels, fields, strict=True):
        for sign, text in excerpt(field):
            for line in wrap(text, _WIDTH, break_on_hyphens=False) or [""]:  # a block of code does not wrap by itself
                lines.append(f"{sign} {label:<{label_width}}  {line}".rstrip())
                label = ""
    body = "\n".join(lines)
    fence = _fence(body, 3)
    return f"{fence}diff\n{body}\n{fence}"


def _inline(text: doc.Text) -> str:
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
            return _code(span.text, room)
        case doc.Name():
            return _code(short_name(span.text), _SENTENCE)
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


def _code(text: str, limit: int) -> str:
    text = one_line(text, limit)
    fence = _fence(text, 1)
    gap = " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}" if text else ""


def _fence(text: str, least: int) -> str:
    """Gives a run of backticks that is longer than any in the text."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)
