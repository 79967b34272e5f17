"""Any text, in any place of a document, stays text in every format."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from evalfence.report import document as doc
from evalfence.report import render
from evalfence.report.data.junit import junit
from evalfence.report.formats import html, markdown, terminal
from evalfence.report.formats.shorten import Limits, shortened
from evalfence.report.views.verdict import View
from tests.report import agents
from tests.support.github.runner import obeyed_commands

PIECES = [
    *("@octocat", "#12", "GH-3", "o/r#4", "https://example.com", "www.example.com", "a@example.com"),
    *("![x](//example.com/x.png)", "[x](y)", "<img src=x>", "</details>", "<!-- evalfence 0 9 -->", "&#64;me"),
    *("|", "\\|", "\\", "`", "```", "~~~", "**", "$x$", " ", "\n", "\r", "\n# ", "\n::warning::x", "##[warning]x"),
    *('"><img src=x>', "\n\n[//]: # (evalfence)\n\n", "\x1b[2J"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


class Page(HTMLParser):
    """What a reader gets: the elements, the links, and the text that GitHub would search for mentions."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.comments = [], [], []
        self.live_text = ""
        self._in_code = False
        self.feed(source)

    @classmethod
    def of_markdown(cls, text):
        return cls(cmarkgfm.github_flavored_markdown_to_html(text, options=Options.CMARK_OPT_UNSAFE))

    @property
    def mentions(self):
        return re.findall(r"@\w|#\d|\bGH-\d", self.live_text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src") and value != "#cases"]
        self._in_code |= tag == "code"

    def handle_endtag(self, tag):
        self._in_code &= tag != "code"

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        self.live_text += " " if self._in_code else data


def filled_with(one, other):
    text = ["So ", one, " ", doc.prose(other), " ", doc.Code(one), doc.Name(other, is_category=True)]
    table = doc.Table(["a", text, "c"], [doc.TableRow([text, doc.Toned(f"x{one}x", "block"), "last"], note=other)])
    case = doc.CaseBlock(f"x{one}", [text], [doc.Field("input", one, limit=None), doc.Field("output", one, other)])
    blocks = [table, doc.Bullets([text]), doc.Cases([case, case], unfolded=1), doc.Paragraph(text, small=True)]
    section = doc.Section("Details", blocks, "folded")
    return doc.Document(text, [section], text, one, "block", [text], text, [text], [text, "The end"], other)


@given(hostile, hostile)
def test_text_stays_text_in_a_comment(one, other):
    comment = markdown.comment(filled_with(one, other))
    page = Page.of_markdown(comment)

    assert (page.links, page.comments, page.mentions) == ([], [], [])
    assert [page.tags.count(tag) for tag in ("h3", "table", "pre", "details", "img")] == [1, 1, 2, 2, 0]
    assert all(word in page.live_text for word in ("last", "The end"))
    assert markdown.restated(comment, comment) == comment


@given(hostile, hostile)
def test_text_stays_text_in_a_log(one, other):
    log = terminal.render(filled_with(one, other))
    assert obeyed_commands(log) == []
    assert "\x1b" not in log


@settings(max_examples=15)
@given(hostile)
def test_text_stays_text_in_a_conversation_and_a_tool_call(text):
    view = View(agents.saying(f"x{text}"))
    page = Page.of_markdown(render.markdown(view))
    assert (page.links, page.comments, page.mentions, page.tags.count("h3")) == ([], [], [], 1)
    assert obeyed_commands(render.terminal(view)) == []
    assert len(ElementTree.fromstring(junit(view).encode()).findall(".//testcase[@line]")) == 6


@settings(max_examples=15)
@given(hostile, hostile)
def test_text_stays_text_in_a_page(one, other):
    page = Page(html.render(filled_with(one, other)))
    assert (page.links, page.comments, {"img", "script"} & set(page.tags)) == ([], [], set())


def test_a_shortened_table_keeps_each_kind_of_row_and_says_what_it_left_out():
    rows = [doc.TableRow([f"{kind}{n}"], kind) for kind in ("category", "grader") for n in range(5)]
    document = doc.Document("Done.", [doc.Table(["Name"], rows)])

    table, more = shortened(document, Limits(rows=2, cases=0, sentences=0)).blocks

    assert [row.cells[0] for row in table.rows] == ["category0", "category1", "grader0", "grader1"]
    assert terminal.inline(more.text) == "6 more are in the `--html` report."
