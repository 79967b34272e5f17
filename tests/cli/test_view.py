"""`evalfence view`, which renders the result that the last command kept."""

import pytest

from tests.support.workspace import numbered, wrong_on


@pytest.fixture
def blocked(workspace, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr("webbrowser.open", lambda url: True)
    workspace.cases(numbered(6))
    workspace.configure()
    workspace.write("app.py", wrong_on([]))
    workspace.record()
    workspace.write("app.py", wrong_on(range(5)))
    workspace.call("check", "--baseline", "baseline.json", "--html", "report.html")
    return workspace


def test_it_shows_the_page_that_html_writes(blocked):
    assert "The last result is from 20" in blocked.call("view").printed
    assert blocked.read(".evalfence/last.html") == blocked.read("report.html")


@pytest.mark.parametrize("content", ["", "[]", '{"part": "Poem"}', '{"part": "Document", "rhyme": 1}', "{}"])
def test_a_result_that_is_damaged_or_of_another_release_is_no_result(blocked, content):
    blocked.write(".evalfence/last.json", content)
    assert "no result to view" in blocked.refusal("view")
