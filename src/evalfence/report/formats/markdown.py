"""A document in GitHub's Markdown, as a pull request's comment or as a file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from textwrap import wrap

from evalfence.records.structs import replace
from evalfence.report import document as doc
from evalfence.report.formats.excerpts import excerpt
from evalfence.report.formats.markdown_table import table_lines
from evalfence.report.formats.markdown_text import code, fence_around, inline
from evalfence.report.formats.shorten import HTML_REPORT, Limits, shortened
from evalfence.report.text import one_line

MAX_COMMENT_BYTES = 60_000
_FILE_LIMITS = Limits(rows=500, cases=300, sentences=100)
_COMMENT_LIMITS = [Limits(100, 50, 10), Limits(40, 25, 4), Limits(15, 12, 4), Limits(12, 3, 4), Limits(1, 0, 1)]
# In characters.
_CASE_ID = 1000
_LABEL = 16
_WIDTH = 90
_ICONS = {"allow": "✅ ", "caution": "🟡 ", "accepted": "✅ ", "block": "❌ ", "error": "⚠️ "}
_ALERTS = {"caution": "WARNING", "accepted": "IMPORTANT", "block": "CAUTION", "error": "WARNING"}
# Stands between a comment's parts. It renders as nothing, and no text can hold it, since text has no blank lines.
_SEAM = "\n\n[//]: # (evalfence)\n\n"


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
    heading = f"### {_ICONS.get(document.tone, '')}{inline(title)}"
    reasons = _joined([f"**{inline(document.conclusion)}**", _bullets(document.reasons)])
    next_step = ""
    if document.next_step:
        next_step = f"> [!{_ALERTS.get(document.tone, 'NOTE')}]\n> {inline(document.next_step)}"

    # Warnings follow the scores, so that they do not push them off the first screen.
    details = [_block(block) for block in document.blocks]
    details.insert(1, _bullets(["⚠️ ", warning] for warning in document.warnings))
    links = [inline(document.full_report)] if document.full_report else []
    if document.command:
        links.append(f"Repeat it: {code(document.command, 400)}")
    details.append(" · ".join(links))
    details += [_block(doc.Paragraph(note, small=True)) for note in document.footnotes]
    return [heading, reasons, next_step, _joined(details)]


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block)


def _block(block: doc.Block) -> str:
    match block:
        case doc.Paragraph():
            return f"<sub>{inline(block.text)}</sub>" if block.small else inline(block.text)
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
            return body if block.show == "untitled" else f"#### {inline(block.title)}\n\n{body}"
        case doc.Plot() | doc.Explorer() | doc.LabelForm():
            return ""


def _bullets(items: Iterable[doc.Text]) -> str:
    return "\n".join(f"- {inline(item)}" for item in items)


def _fold(title: str, body: str) -> str:
    return f"<details><summary>{escape(title)}</summary>\n\n{body}\n\n</details>"


def _table_and_folds(table: doc.Table) -> str:
    folds = defaultdict(list)
    for row in table.rows:
        folds[row.fold].append(row)
    parts = []
    for title, rows in folds.items():
        text = "\n".join(table_lines(replace(table, rows=rows)))
        parts.append(_fold(title, text) if title else text)
    return _joined(parts)


def _cases(block: doc.Cases) -> str:
    cases = []
    for case in block.cases:
        heading = " · ".join([f"**{code(case.name, _CASE_ID)}**", *map(inline, case.tags)])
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
    fence = fence_around(body, 3)
    return f"{fence}diff\n{body}\n{fence}"
