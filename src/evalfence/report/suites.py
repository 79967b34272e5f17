"""The verdicts of several suites in each format, as one report."""

from collections.abc import Sequence

from evalfence.report.data.junit import junit
from evalfence.report.data.summary import as_json, summary
from evalfence.report.formats import html, markdown, terminal
from evalfence.report.render import Renderers
from evalfence.report.views.suites import overview_document, suites_document, suites_page, worst_first
from evalfence.report.views.verdict import View


def suites_reports(views: Sequence[View]) -> Renderers:
    return {
        "json": lambda: _json(views),
        "markdown": lambda: suites_markdown(views),
        "html": lambda: html.render(suites_page(views)),
        "junit": lambda: junit(*views),
    }


def suites_markdown(views: Sequence[View]) -> str:
    """One comment. Where GitHub would not take every suite's details, it has their rows alone."""
    text = markdown.comment(suites_document(views))
    if len(text.encode()) > markdown.MAX_COMMENT_BYTES:
        return markdown.comment(overview_document(views))
    return text


def suites_terminal(views: Sequence[View]) -> str:
    """What follows the suites' own reports in a terminal."""
    return terminal.render(overview_document(views), rows=500)


def _json(views: Sequence[View]) -> str:
    worst = worst_first(views)[0].verdict
    return as_json({"verdict": worst.verdict, "suites": [summary(view.verdict) for view in views]})
