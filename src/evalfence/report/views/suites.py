"""The verdicts of several suites as one document: the worst of them, a row for each, and then their details."""

from collections.abc import Sequence

from evalfence.records.structs import replace
from evalfence.records.wording import counted, name_list
from evalfence.report.document import (
    Block,
    Bullets,
    Document,
    Name,
    Paragraph,
    Plot,
    Section,
    Stack,
    Table,
    TableRow,
    Text,
    Tone,
    Toned,
    prose,
)
from evalfence.report.views import scores
from evalfence.report.views.check import page_around, verdict_document, with_case_text
from evalfence.report.views.explorer import explorer
from evalfence.report.views.verdict import View

_WORST_FIRST: tuple[Tone, ...] = ("error", "block", "caution", "accepted", "allow")


def worst_first(views: Sequence[View]) -> list[View]:
    """The first decides for all: an error comes before a block, and a block before any allow."""
    return sorted(views, key=lambda view: _WORST_FIRST.index(view.tone))


def overview_document(views: Sequence[View]) -> Document:
    """Gives the joint verdict and a row for each suite."""
    views = worst_first(views)
    worst = verdict_document(views[0])
    side = views[0].setting.side
    table = Table(
        header=["Suite", "Verdict", "Cases", "Baseline", side, "Change"],
        rows=[_row(view) for view in views],
        text_columns=2,
        stacks=[Stack(["Suite"], "Cases"), Stack(["Verdict"]), Stack(["Baseline", side], "Change")],
    )
    return Document(
        title=worst.title,
        tone=worst.tone,
        conclusion=prose(_conclusion(views)),
        next_step=worst.next_step,
        blocks=[Section("Suites", [table], "untitled")],
        full_report=worst.full_report,
    )


def suites_document(views: Sequence[View]) -> Document:
    """Gives each suite's own report too. Those with nothing to read are folded."""
    views = worst_first(views)
    overview = overview_document(views)
    blocks = [*overview.blocks, *(_section(view, verdict_document(view)) for view in views if view.tone != "allow")]
    allowed = [_section(view, verdict_document(view)) for view in views if view.tone == "allow"]
    if allowed:
        blocks.append(Section(f"Allowed: {counted(len(allowed), 'suite')}", allowed, "folded"))
    return replace(overview, blocks=blocks, warnings=_warnings(views))


def suites_page(views: Sequence[View]) -> Document:
    """Gives every case of every suite, always with its text."""
    views = [with_case_text(view) for view in worst_first(views)]
    overview = overview_document(views)
    cases = explorer({view.verdict.suite: view for view in views}, menu="Suite")
    sections = [_section(view, page_around(view)) for view in views]
    reasons: list[Text] = [[Name(it.verdict.suite), ": ", prose(it.reasons[0])] for it in views if it.tone != "allow"]
    return replace(overview, reasons=reasons, blocks=[*overview.blocks, *cases, *sections], warnings=_warnings(views))


def _warnings(views: Sequence[View]) -> list[Text]:
    return [[Name(view.verdict.suite), ": ", prose(warning)] for view in views for warning in view.warnings]


def _conclusion(views: Sequence[View]) -> str:
    sentences = []
    for verdict, outcome in (("error", "could not be evaluated"), ("block", "blocked")):
        names = [view.verdict.suite for view in views if view.verdict.verdict == verdict]
        if names:
            sentences.append(f"{len(names)} of {counted(len(views), 'suite')} {outcome}: {name_list(names)}.")
    return " ".join(sentences) or f"{len(views)} of {counted(len(views), 'suite')} allowed the change."


def _row(view: View) -> TableRow:
    overall = view.verdict.overall
    cells: list[Text] = [
        Name(view.verdict.suite, is_variant=True),
        Toned(view.title.replace("`", ""), view.tone),
        f"{overall.cases:,}" if overall.cases else "",
        scores.score(overall.baseline, overall.cases),
        scores.score(overall.candidate, overall.cases),
        scores.change(overall),
    ]
    return TableRow(cells)


def _section(view: View, document: Document) -> Section:
    blocks: list[Block] = [Paragraph(document.conclusion)]
    if document.reasons:
        blocks.append(Bullets(document.reasons))
    for block in document.blocks:
        blocks.append(replace(block, id="") if isinstance(block, Section | Plot) else block)  # a page has each id once
    blocks += [Paragraph(note, small=True) for note in document.footnotes]
    return Section(f"{view.verdict.suite}: {view.title.replace('`', '')}", blocks, variant=view.verdict.suite)
