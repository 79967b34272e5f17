"""--config, repeated or as a glob, runs every suite."""

from xml.etree.ElementTree import fromstring

import pytest

import evalfence
from evalfence.report.formats.markdown import MAX_COMMENT_BYTES
from evalfence.report.suites import suites_markdown
from evalfence.report.views.verdict import View
from tests.support.workspace import config, jsonl, numbered, wrong_on

ALL = ("--config", "*/evalfence.yaml")
STORED = "runs/{suite}.json"


@pytest.fixture
def suites(workspace):
    for folder, name in (("a", "orders"), ("b", "@help/desk")):
        workspace.write(f"{folder}/evalfence.yaml", config(name=name))
        workspace.write(f"{folder}/cases.jsonl", jsonl(numbered(10)))
        workspace.write(f"{folder}/app.py", wrong_on([]))
    assert workspace.call("run", *ALL, "--out", STORED, "--concurrency", "2").code == 0
    return workspace


def verdicts(result):
    return [result["verdict"], *(suite["verdict"] for suite in result["suites"])]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_one_block_blocks_and_every_report_has_both(suites, order):
    suites.write("a/app.py", wrong_on(range(5)))
    configs = [f"--config={folder}/evalfence.yaml" for folder in order]
    result = suites.verdict("check", *configs, "--baseline", STORED, "--junit", "r.xml", "--html", "r.html")
    assert result["verdict"] == "block"
    assert {each["suite"]: each["verdict"] for each in result["suites"]} == {"orders": "block", "@help/desk": "allow"}
    comment = suites.read("comment.md")
    assert comment.startswith("### ❌ Blocked")
    assert "1 of 2 suites blocked: `orders`" in comment
    assert "@help" not in comment.replace("`@help/desk`", "")
    junit = fromstring(suites.read("r.xml"))
    assert len(junit) == 2
    assert int(junit.get("failures")) == sum(int(suite.get("failures")) for suite in junit) > 0
    assert "@help/desk" in suites.read("r.html")


def test_accepting_lets_each_block_through(suites):
    suites.write("b/app.py", wrong_on(range(5)))
    assert verdicts(suites.verdict("check", *ALL, "--baseline", STORED, "--accept", "me")) == ["allow"] * 3


def test_a_broken_suite_does_not_keep_the_next_from_running(suites):
    suites.write("a/evalfence.yaml", "nmae: orders\n")
    assert "nmae" in suites.refusal("check", *ALL, "--baseline", STORED, "--json", "r.json")
    assert verdicts(suites.json("r.json")) == ["error", "error", "allow"]


def test_doctor_and_a_dry_run_cover_each(suites):
    assert suites.call("run", *ALL, "--dry-run", "--json", "r.json").code == 0
    assert [suite["calls"]["target"] for suite in suites.json("r.json")["suites"]] == [30, 30]
    assert suites.call("doctor", *ALL, "--baseline", STORED).code == 0
    suites.write("a/app.py", "import nothing_of_this_name\n")
    assert "stop the gate: 1 of 2" in suites.refusal("doctor", *ALL)


def test_what_has_no_meaning_for_several_is_refused(suites):
    assert "{suite}" in suites.refusal("run", *ALL, "--out", "one.json")
    assert "{suite}" in suites.refusal("doctor", *ALL, "--baseline", "runs/orders.json")
    assert "cannot contain {suite}" in suites.refusal("run", *ALL, "--json", "{suite}.json")
    assert "`add` takes one" in suites.refusal("add", *ALL)
    assert "matches no file" in suites.refusal("run", "--config", "evals/*.yaml")
    assert "in quotes" in suites.refusal("run", "--config", "a/evalfence.yaml", "b/evalfence.yaml")
    suites.write("b/evalfence.yaml", config(name="orders"))
    assert "both named `orders`" in suites.refusal("run", *ALL)


def test_the_comment_on_hundreds_of_suites_fits(suites):
    suites.write("a/app.py", wrong_on(range(5)))
    blocked = evalfence.check(suites.folder / "a/evalfence.yaml", baseline=suites.folder / "runs/orders.json")
    comment = suites_markdown([View(blocked)] * 200)
    assert "200 of 200 suites blocked" in comment
    assert len(comment.encode()) <= MAX_COMMENT_BYTES
