"""Stored answers serve only while all that the app was seen to read is the same."""

import json
import os
import sys
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from tests.support.workspace import app, numbered

WATCHED = {"python": "app.py:answer", "watch": ["app.py"]}
OPTIONAL_MODULE = "try:\n    from rules import WORD\nexcept ImportError:\n    WORD = 'right'\n"


@pytest.fixture
def suite(workspace):
    workspace.cases(numbered(6))
    workspace.configure(target=WATCHED)
    return workspace


def outcome(verdict):
    return verdict["verdict"], verdict["calls"]["target"] > 0


@pytest.mark.parametrize(
    ("source", "name", "before", "after"),
    [
        ("from rules import WORD\n" + app("WORD"), "rules.py", "WORD = 'right'", "WORD = 'wrong'"),
        (app("__import__('rules').WORD"), "rules.py", "WORD = 'right'", "WORD = 'wrong'"),
        (OPTIONAL_MODULE + app("WORD"), "rules.py", None, "WORD = 'wrong'"),
        (app("open('prompts/p.md').read()"), "prompts/p.md", "right", "wrong"),
        (app("'wrong' if __import__('pathlib').Path('off').exists() else 'right'"), "off", None, ""),
        (app("'wrong' if __import__('glob').glob('notes/*.md') else 'right'"), "notes/a.md", None, ""),
    ],
    ids=["module", "late import", "new module", "file", "existence", "listing"],
)
def test_a_file_that_watch_omits_counts_for_the_baseline_and_the_cache(suite, source, name, before, after):
    suite.write("app.py", source)
    if before:
        suite.write(name, before)
    suite.record()
    suite.write("other.py", "")
    assert outcome(suite.check()) == ("allow", False)
    assert suite.record(out="cached.json")["bill"]["target"]["calls"] == 0
    suite.write(name, after)
    assert outcome(suite.check()) == ("block", True)
    assert suite.verdict("check", "--baseline", "cached.json")["verdict"] == "block"


@pytest.mark.parametrize(
    "read",
    ["os.getenv('WORD', 'right')", "{k.lower(): v for k, v in os.environ.items()}.get('word', 'right')"],
    ids=["by name", "all at once"],
)
@pytest.mark.parametrize("before", [None, "right"])
def test_a_variable_counts_and_its_value_is_not_stored(suite, monkeypatch, read, before):
    monkeypatch.setenv("TENANT", "acme-of-europe")
    if before:
        monkeypatch.setenv("WORD", before)
    suite.write("app.py", app(f"os.environ['TENANT'] and {read}"))
    suite.record()
    assert not [path for path in suite.folder.rglob("*.*") if path.is_file() and b"acme-of" in path.read_bytes()]
    monkeypatch.setenv("GITHUB_RUN_ID", "2")
    assert outcome(suite.check()) == ("allow", False)
    monkeypatch.setenv("WORD", "wrong")
    assert outcome(suite.check()) == ("block", True)


def test_what_an_http_client_and_a_log_do_on_the_side_does_not_end_reuse(suite, monkeypatch):
    aside = "import logging, platform, requests, urllib.request\nlogging.basicConfig(filename='app.log')\n"
    aside += "urllib.request.getproxies(), platform.platform(), logging.error('started')\n"
    suite.write("app.py", aside + app("'right'"))
    suite.record()
    monkeypatch.setenv("UNREAD", "1")
    suite.write("app.log", "")
    verdict = suite.check()
    assert (outcome(verdict), "watch" in " ".join(verdict["reasons"])) == (("allow", False), False)


def test_a_lock_file_stands_for_the_packages(suite):
    suite.write("app.py", app("'right'"))
    suite.record()
    suite.write("uv.lock", "")
    assert outcome(suite.check()) == ("allow", True)


def test_reads_pass_from_one_baseline_to_the_next_and_through_shards(suite):
    suite.write("app.py", app("open('word').read()"))
    suite.write("word", "right")
    for index in (1, 2):
        suite.record("--shard", f"{index}/2", "--no-cache", out=f"shard{index}.json")
    assert suite.call("merge", "shard1.json", "shard2.json", "--out", "first.json").code == 0
    assert suite.record("--baseline", "first.json")["bill"]["target"]["calls"] == 0
    suite.write("word", "wrong")
    assert outcome(suite.check()) == ("block", True)


def test_a_base_that_is_evaluated_on_the_spot_shares_no_answers_with_a_changed_module(suite):
    suite.write("app.py", "from rules import WORD\n" + app("WORD"))
    suite.write("rules.py", "WORD = 'right'")
    suite.commit()
    suite.write("rules.py", "WORD = 'wrong'")
    for _ in range(2):
        verdict = suite.verdict("check", "--base", "main")
        assert (verdict["verdict"], verdict["overall"]["baseline"], verdict["overall"]["candidate"]) == ("block", 1, 0)


def test_a_baseline_that_has_no_reads_is_compared_with_and_not_reused(suite):
    suite.write("app.py", app("'right'"))
    stored = suite.record("--no-cache")
    del stored["target"]["reads"]
    suite.write("baseline.json", json.dumps(stored))
    assert outcome(suite.check()) == ("allow", True)


def test_answers_that_came_through_a_local_service_are_not_reused(suite, model):
    model.reply = lambda _: (200, "right")
    call = f"urlopen({model.origin!r}, b'{{}}').read().decode()"
    suite.write("app.py", "from urllib.request import urlopen\n" + app(call))
    suite.record()
    model.reply = lambda _: (200, "wrong")
    assert outcome(suite.check()) == ("block", True)


@pytest.mark.parametrize(
    ("target", "source", "reader"),
    [
        (WATCHED, app("os.popen('echo right').read().strip()"), "a child process"),
        ({"command": [sys.executable, "-S", "app.py"], "watch": ["app.py"]}, "print('right')", "the `command` target"),
    ],
)
def test_the_verdicts_reasons_say_what_cannot_be_seen(suite, target, source, reader):
    suite.write("app.py", source)
    suite.configure(target=target)
    suite.record()
    assert suite.check()["reasons"][1:] == [f"This holds only if `watch` lists all that {reader} reads."]
    assert suite.check("--no-cache")["reasons"][1:] == []


def test_a_copy_that_was_installed_from_the_repository_is_not_trusted_silently(suite):
    origin = {"url": suite.folder.as_uri(), "dir_info": {}}
    suite.write("site/shop.py", "WORD = 'right'")
    suite.write("site/shop-1.dist-info/METADATA", "Name: shop\nVersion: 1\n")
    suite.write("site/shop-1.dist-info/RECORD", "shop.py,,\n")
    suite.write("site/shop-1.dist-info/direct_url.json", json.dumps(origin))
    suite.write("app.py", "from shop import WORD\n" + app("WORD"))
    with patch.dict(os.environ, PYTHONPATH=str(suite.folder / "site")):
        suite.record()
        assert "a package installed from this repository" in suite.check()["reasons"][1]


def test_no_cache_asks_the_target_and_the_judge_anew(workspace, model):
    model.reply = lambda _: json.dumps({"reason": "Fine.", "verdict": "pass"})
    workspace.cases(numbered(4))
    workspace.write("app.py", app("f'answer {inputs[\"n\"]}'"))
    workspace.write("judge.yaml", json.dumps({"model": "openai/j", "base_url": model.url, "rubric": "Is it kind?"}))
    graders = [{"type": "contains", "value": "answer"}, {"type": "judge", "judge": "judge.yaml", "trust": "unchecked"}]
    workspace.configure(target=WATCHED, graders=graders)
    workspace.record()
    assert workspace.check()["calls"] == {"target": 0, "judge": 0}
    assert workspace.check("--no-cache")["calls"] == {"target": 4, "judge": 4}


def test_reports_give_the_number_and_the_age_of_reused_answers(suite):
    suite.write("app.py", app("'right'"))
    stored = suite.record()
    stored["created"] = (datetime.now(UTC) - timedelta(days=3, hours=1)).isoformat()
    suite.write("old.json", json.dumps(stored))
    suite.record("--baseline", "old.json")
    suite.check()
    comment = suite.read("comment.md")
    assert comment.count("18 of 18 answers reused (up to 3 days old)") == 2
    assert "just recorded" not in comment


def test_a_base_that_came_from_the_cache_is_not_shown_as_just_recorded(suite):
    suite.write("app.py", app("'right'"))
    suite.commit()
    suite.write("app.py", app("'right'  # a note"))
    for fresh in (True, False):
        suite.verdict("check", "--base", "main")
        comment = suite.read("comment.md")
        assert ("just recorded" in comment, "answers reused" in comment) == (fresh, not fresh)
