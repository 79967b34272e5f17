"""The file itself. test_page.py opens it in a browser."""

import json
import re

from evalfence.report.views import explorer
from tests.report import verdicts
from tests.support.action import BAD, act, propose, recorded
from tests.support.workspace import numbered, wrong_on


def data(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])


def test_run_check_and_compare_each_write_it(workspace):
    workspace.cases(numbered(8))
    workspace.configure()
    workspace.write("app.py", wrong_on([]))
    workspace.record("--html", "run.html")
    workspace.write("app.py", wrong_on(range(8)))
    workspace.check("--html", "check.html", "--out", "after.json")
    workspace.verdict("compare", "baseline.json", "after.json", "--html", "compare.html")

    for name, title in (("run", "Allowed, as a first run"), ("check", "Blocked"), ("compare", "Blocked")):
        page = workspace.read(f"{name}.html")
        assert (f"<h1>{title}</h1>" in page, len(data(page)["cases"])) == (True, 8)


def test_the_actions_artifact_keeps_the_text_that_its_comment_leaves_out(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    model.reply = lambda body: "private-output"

    act(hub.job("pull_request", pr), {"case-text": False})

    pages = [it.files["report.html"].decode() for it in hub.artifacts.values() if "report.html" in it.files]
    assert "private-output" in data(pages[-1])["texts"]
    assert "private-output" not in hub.comments(pr)[0].body


def test_an_output_that_repeats_is_stored_once():
    assert verdicts.page(verdicts.rewritten("old", "x" * 50 + "the same words", 30)).count("the same words") == 1


def test_past_its_size_it_keeps_the_broken_cases_and_says_what_it_cut(monkeypatch):
    monkeypatch.setattr(explorer, "FULL_BYTES", 50_000)
    monkeypatch.setattr(explorer, "ALL_BYTES", 60_000)
    texts = [f"{n:2000}" for n in range(1000)]
    before = [verdicts.entry(n, "all", [text] * 3, text) for n, text in enumerate(texts)]
    after = [*before[:-1], verdicts.entry(999, "all", ["broken"] * 3, texts[-1])]

    page = verdicts.page(verdicts.gated(before, after))

    rows = data(page)["cases"]
    full = sum(row[-1] is not None for row in rows)
    assert len(page.encode()) < 100_000
    assert "broken" in data(page)["texts"]
    assert all(
        f"{part} " in page for part in (f"only the {full}", f"{len(rows) - full} more", f"{1000 - len(rows)} are")
    )
