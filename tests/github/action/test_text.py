import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given
from hypothesis import strategies as st

from evalfence.report import gfm
from evalfence.report.text import for_log
from tests.support.action import BAD, GOOD, KEY, TICKETS, act, propose, recorded, route, suite_files
from tests.support.github.runner import obeyed_commands
from tests.support.model_server import error, last_text
from tests.support.workspace import app, config, jsonl, numbered

PIECES = [
    *("@octocat", "#12", "GH-3", "o/r#4", "https://example.com", "www.example.com", "a@example.com"),
    *("![x](//example.com/x.png)", "[x](y)", "<img src=x>", "</details>", "<!-- evalfence 0 9 -->", "&#64;me"),
    *("|", "\\|", "\\", "`", "```", "~~~", "**", "$x$", " ", "\n", "\r", "\n# ", "\n::warning::x", "##[warning]x"),
]
HOSTILE = " ".join(PIECES)
hostile = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


class Page(HTMLParser):
    """What a reader gets: the elements, the links, and the text that GitHub would search for mentions."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.comments, self.live_text, self._in_code = [], [], [], "", False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self._in_code |= tag == "code"

    def handle_endtag(self, tag):
        self._in_code &= tag != "code"

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        self.live_text += " " if self._in_code else data

    @property
    def mentions(self):
        return re.findall(r"@\w|#\d|\bGH-\d", self.live_text)


@given(hostile, hostile)
def test_any_text_stays_text_in_a_sentence_a_cell_a_block_and_a_log(one, other):
    cells = gfm.table(["a", "b", "c"], "lll", [[gfm.code(f"x{one}"), gfm.prose(f"x{other}"), "last"]])
    page = Page(f"{cells}\n\nSo {gfm.prose(one)}\n\n{gfm.fenced([other], 'diff')}\n\nThe end")

    assert (page.links, page.comments, page.mentions) == ([], [], [])
    assert set(page.tags) <= {"table", "thead", "tbody", "tr", "th", "td", "p", "pre", "code"}
    assert all(word in page.live_text for word in ("last", "The end"))
    assert obeyed_commands(for_log(one + other)) == []


def regression(hub, model, cases, wrong, inputs=None):
    files = suite_files(model) | {"cases.jsonl": jsonl(cases)}
    model.reply = lambda body: wrong if b"Ignore" in body.raw else route(body)
    hub.commit("main", files)
    hub.commit("feature", {"prompt.md": BAD})
    pr = hub.open_pr("feature")
    job = hub.job("pull_request", pr)
    run = act(job, inputs)
    assert run.exit_code == 1, run.log
    return job, run, hub.comments(pr)[0].body


def test_hostile_outputs_ids_and_categories_stay_text(hub, model):
    cases = [
        TICKETS[0] | {"id": f"{n}{piece}x", "text": f"billing {n}", "category": f"c{PIECES[n // 2 * 2]}x"}
        for n, piece in enumerate(PIECES)
    ]

    job, run, comment = regression(hub, model, cases, HOSTILE)

    page = Page(comment)
    assert page.mentions == []
    assert all(link.endswith(f"/runs/{job.run_id}#artifacts") for link in page.links)
    assert "img" not in page.tags
    assert len(page.comments) == 2  # the marker, and the content's tag
    assert {command.name for command in run.commands} <= {"error", "add-mask"}


def test_case_text_can_be_kept_out_of_all_that_is_shown(hub, model):
    cases = [ticket | {"text": f"billing private-input {n}", "expected": "billing"} for n, ticket in enumerate(TICKETS)]
    cases = [case | {"category": "all"} for case in cases]

    _, run, comment = regression(hub, model, cases, "private-output", {"case-text": False})

    shown = [comment, run.log, run.summary, str(run.outputs), *(status.description for status in hub.all_statuses)]
    assert "`t0`" in comment
    assert [text for text in shown if "private-" in text or "billing" in text] == []


def test_case_text_does_not_show_through_a_crash(hub):
    source = "def answer(inputs):\n    raise ValueError(f'{inputs}\\n{inputs}')\n"
    cases = jsonl(numbered(3, text="private-input"))
    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": cases, "app.py": source})

    run = act(hub.job("push"), {"case-text": False})

    assert "failed on every case" in run.log
    assert "private-" not in run.log + run.summary


def published(hub, run):
    """The log holds the annotations."""
    comments = [comment.body for comment in hub.all_comments.values()]
    statuses = [status.description for status in hub.all_statuses]
    return "\n".join([run.log, run.summary, str(run.outputs), *comments, *statuses])


@pytest.mark.parametrize("event", ["push", "pull_request", "pull_request with no baseline"])
def test_case_text_does_not_show_through_a_providers_refusal(hub, model, event):
    if event == "pull_request":
        recorded(hub, model)
    else:
        hub.commit("main", suite_files(model))
    model.reply = lambda body: error(400, "invalid_request_error", f"private-echo of {last_text(body)}")
    job = hub.job("push") if event == "push" else hub.job("pull_request", propose(hub, {"prompt.md": BAD}))

    run = act(job, {"case-text": False})

    assert run.exit_code == 3
    assert "The run stopped with an error" in run.summary
    assert "error" in [command.name for command in run.commands]
    assert "private-echo" not in published(hub, run)
    assert any(b"private-echo" in each.files.get("verdict.json", b"") for each in hub.artifacts.values())


@pytest.mark.parametrize(
    ("inputs", "secrets", "said"),
    [({}, {}, "Set the environment variable MODEL_KEY"), ({"max-cost": 1}, {"MODEL_KEY": KEY}, "A limit on cost")],
)
def test_a_stop_that_quotes_nothing_stays_readable_without_case_text(hub, model, inputs, secrets, said):
    hub.commit("main", suite_files(model))

    run = act(hub.job("push"), {"case-text": False} | inputs, secrets=secrets)

    assert said in run.log


def everything_kept(hub, job, run):
    yield from (run.log, run.summary, str(run.outputs))
    yield from (comment.body for comment in hub.all_comments.values())
    yield from (status.description for status in hub.all_statuses)
    for artifact in hub.artifacts.values():
        yield from (content.decode() for content in artifact.files.values())
    for folder in (job.folder / "runner_temp", job.workspace / ".evalfence"):
        yield from (path.read_bytes().decode(errors="replace") for path in folder.rglob("*") if path.is_file())


def test_a_key_that_a_model_echoes_is_kept_nowhere(hub, model):
    job, run, comment = regression(hub, model, TICKETS, f"Your key is {KEY}")

    assert "Your key is ***" in comment
    assert not any(KEY in text for text in everything_kept(hub, job, run))


LEAK = "raise RuntimeError(os.environ['MODEL_KEY'])\n"
CUT_IN_TWO = "raise RuntimeError('x' * 10 + (os.environ['MODEL_KEY'] + ' ') * 200)\n"


@pytest.mark.parametrize(
    ("base", "change"),
    [
        (app("'right'"), f"import os\ndef answer(inputs):\n    {CUT_IN_TWO}"),
        (app("'right'"), f"import os\n{LEAK}"),
        pytest.param(
            f"import os\n{LEAK}",
            app("'right'"),
        ),
    ],
    ids=["in a long error", "as the change is imported", "as the base is imported"],
)
def test_a_key_that_a_target_raises_is_kept_nowhere(hub, base, change):
    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(3)), "app.py": base})
    hub.commit("feature", {"app.py": change})
    job = hub.job("pull_request", hub.open_pr("feature"))

    run = act(job)

    assert "RuntimeError" in run.log
    assert not any(KEY[:9] in text for text in everything_kept(hub, job, run))


@pytest.mark.parametrize("path", ["../outside.png", "link.png", ".git/inside.png", "{outside}"])
@pytest.mark.parametrize("use", ["attachment", "include", "schema", "grader"])
def test_no_path_in_a_case_or_prompt_leaves_the_repository(workspace, model, path, use):
    outside = workspace.folder / "outside.png"
    outside.write_text("{}")
    workspace.folder /= "repository"
    workspace.write(".git/inside.png", "{}")
    (workspace.folder / "link.png").symlink_to(outside)
    path = path.format(outside=outside)
    graders = {"schema": {"type": "json_schema", "schema": path}, "grader": {"type": "python", "function": f"{path}:f"}}
    workspace.cases([TICKETS[0] | {"file": path, "graders": [graders[use]] if use in graders else []}])
    prompt = "{% include file %}" if use == "include" else GOOD
    workspace.prompted(model, prompt, target={"attach": ["file"] * (use == "attachment")})

    assert "outside the repository" in workspace.refusal()
    assert model.requests == []
