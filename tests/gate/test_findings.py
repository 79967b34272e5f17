"""Findings as data: their codes, their order, and what they decide."""

import re
from importlib import import_module

from evalfence.gate.findings.advice import ThinCategories
from evalfence.gate.findings.changes import NoSharedCases
from evalfence.gate.findings.scores import MostlyUnscored, NoBaseline
from evalfence.gate.verdict import Verdict
from evalfence.records.findings import Finding, Stopped
from evalfence.report.data.summary import summary
from tests.report import verdicts
from tests.support.shared import REPOSITORY


def kinds(parent=Finding):
    for kind in parent.__subclasses__():
        if "code" in vars(kind) and kind.__module__.startswith("evalfence."):
            yield kind
        yield from kinds(kind)


def test_every_code_is_documented_once_with_its_severity_and_figures():
    import_module("evalfence.github.action.main")  # which imports all that can give a verdict
    page = (REPOSITORY / "docs/findings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([\w-]+)` \| (\w+) \|[^|]*\|([^|]*)\|$", page, re.MULTILINE)

    documented = [(code, severity, sorted(re.findall(r"`(\w+)`", figures))) for code, severity, figures in rows]
    defined = [(kind.code, kind.severity, sorted(set(kind.__struct_fields__) - {"detail"})) for kind in kinds()]

    assert sorted(documented) == sorted(defined)
    assert len({code for code, _, _ in defined}) == len(defined)


def test_the_weightiest_finding_decides():
    allow, warning, block, error = NoBaseline(1, 3), ThinCategories(["a"]), NoSharedCases(), Stopped(detail="why")

    assert Verdict("s", [warning, allow]).verdict == "allow"
    assert Verdict("s", [warning, allow, block]).findings == [block, warning]
    assert Verdict("s", [block, error]).verdict == "error"
    assert Verdict("s", [warning]).verdict == Verdict("s", []).verdict == "error"


def test_only_a_block_can_be_accepted_and_the_original_stays():
    blocked = Verdict("s", [NoSharedCases()])

    assert (blocked.accepted("ann").verdict, blocked.verdict) == ("allow", "block")
    assert Verdict("s", [NoSharedCases(), Stopped()]).accepted("ann").verdict == "error"


def test_the_json_keeps_a_findings_figures_apart_from_its_detail():
    [finding] = summary(verdicts.error())["findings"]

    assert (finding["code"], finding["severity"]) == ("mostly-unscored", "error")
    assert finding["figures"] == {"side": "candidate", "scored": 5, "cases": 40}
    assert "503" in finding["text"]
    assert "503" not in finding["sentence"]


def test_a_side_with_no_scored_case_does_not_say_only_zero():
    assert MostlyUnscored("baseline", 0, 24).sentence().startswith("No case of the baseline could be scored")
