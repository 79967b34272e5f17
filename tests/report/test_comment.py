"""Set UPDATE_SNAPSHOTS=1 to write the snapshots again, and read the diff."""

import json
import os
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from evalfence.gate.breach import Breach
from evalfence.gate.findings.changes import CasesRecategorized
from evalfence.gate.verdict import Row, Verdict
from evalfence.github.action.findings import RememberedAllow, RememberedBlock
from evalfence.pipeline.findings import SuiteWarning
from evalfence.records.agreement import Confusion
from evalfence.report.formats.markdown import restated
from evalfence.report.render import markdown, terminal, verdict_reports
from evalfence.report.suites import suites_markdown
from evalfence.report.views.scores import RULE_NOTES
from evalfence.report.views.verdict import View
from tests.report import verdicts
from tests.report.verdicts import ON_GITHUB

SNAPSHOTS = Path(__file__).parent / "snapshots"


def comment(verdict):
    return markdown(View(verdict, ON_GITHUB))


def snapshot(name, text):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / name).write_text(text, encoding="utf-8")
    return (SNAPSHOTS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("make", verdicts.MAIN)
def test_the_comment_reads_as_it_did(make):
    text = comment(make())
    assert text == snapshot(f"{make.__name__}.md", text)


def test_the_terminal_reads_as_it_did():
    text = terminal(View(verdicts.block())) + "\n"
    assert text == snapshot("block.txt", text)


def test_each_unfolded_table_has_no_more_columns_than_a_phone_has_room_for():
    comments = [
        comment(verdicts.block()),
        comment(verdicts.judged("calibrated", [[1], [0]], Confusion(tp=90, fp=20, fn=10, tn=80))),
        suites_markdown([View(verdicts.block()), View(verdicts.early_error())]),
    ]
    for text in comments:
        rules = [line for line in text.partition("<details>")[0].splitlines() if line.startswith("| :--")]
        assert max(rule.count("--") for rule in rules) == 3


def test_of_77_categories_only_the_one_that_blocks_is_unfolded():
    text = comment(verdicts.many_categories())
    unfolded = text.partition("<details>")[0]
    assert [line.split("`")[1] for line in unfolded.splitlines() if line.startswith("| `")] == ["intent_12"]
    assert "76 other categories" in text


def test_2000_moved_cases_fit_and_the_rest_are_linked():
    text = comment(verdicts.many_moved())
    assert len(text.encode()) <= 65_000
    assert all(part in text for part in ("Broke: 1,700 cases", "Fixed: 300 cases", "more are in [the full report]("))


@pytest.mark.parametrize("letter", ["😀", "@", "`", "|", "` "])
def test_the_verdict_fits_however_long_every_text_is(letter):
    long = letter * 3000
    lines = ["\n".join(f"{side}{n}{long}" for n in range(9)) for side in "ab"]
    sides = ([verdicts.entry(n, f"{n // 2}{long}", [text] * 3, lines[0]) for n in range(60)] for text in lines)
    verdict = verdicts.gated(*sides)
    verdict.suite, verdict.failing = long, verdict.candidate.cases
    verdict.findings = [RememberedBlock(long), SuiteWarning(detail=long), CasesRecategorized(1, long, long)] * 200
    verdict.graders = {f"{n}{long}": Row(5, 0, 0.5, -0.5, 0.1, "drop") for n in range(200)}

    text = comment(verdict)

    assert len(text.encode()) <= 65_000
    assert text.startswith("### ❌ Blocked")
    assert "more are in [the full report](" in text


def test_a_later_acceptance_restates_only_the_opening():
    remembered = Verdict("support", [RememberedBlock("The score fell.")]).accepted("octocat")
    assert restated(comment(verdicts.block()), comment(remembered)) == comment(verdicts.accepted())


def test_a_comment_of_another_layout_is_replaced_whole():
    later = comment(verdicts.accepted())
    assert restated("### Blocked\n\n> The score fell.\n", later) == later


@pytest.mark.parametrize(("wrong", "heading"), [({4}, "1 case broke"), ({4, 5, 6, 7}, "4 cases broke")])
def test_an_allow_with_broken_cases_says_so_in_every_format(wrong, heading):
    view = View(verdicts.gated(verdicts.tickets({20, 21, 22}), verdicts.tickets(wrong)))
    reports = {name: render() for name, render in verdict_reports(view).items()}

    assert json.loads(reports.pop("json"))["verdict"] == "allow"
    assert all(f"Allowed, but {heading}" in text for text in (terminal(view), *reports.values()))
    assert '<header class="caution">' in reports["html"]
    assert "✅" not in reports["markdown"]
    unfolded = reports["markdown"].partition("<details>")[0]
    assert all(f"Ticket {number}:" in unfolded for number in wrong)


def test_a_clean_allow_is_plain():
    clean = verdicts.gated(verdicts.tickets({2}), verdicts.tickets(set()))
    assert comment(clean).startswith("### ✅ Allowed: `support`")


def test_scores_that_come_without_their_runs_are_no_first_run():
    reported = Verdict("support", [RememberedAllow("The score is unchanged.")], overall=verdicts.allow().overall)
    assert "first run" not in comment(reported)


def test_a_grader_is_unfolded_only_where_it_blocks_and_says_something_new():
    verdict = verdicts.block()
    verdict.graders = {
        "same": verdict.overall,
        "calm": Row(40, 1, 1, 0, 0.1),
        "tone": Row(40, 0.5, 0.9, -0.4, 0.1, "drop"),
    }
    unfolded, _, folded = comment(verdict).partition("<details>")
    assert [name for name in verdict.graders if f"`{name}`" in unfolded] == ["tone"]
    assert [name for name in verdict.graders if f"`{name}`" in folded] == ["same", "calm"]


def test_every_rule_has_plain_words():
    assert RULE_NOTES.keys() == {"count", "shift", *get_args(get_type_hints(Breach)["rule"])}
