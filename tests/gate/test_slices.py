"""One measure must not hide another: fields, labels, tags, and each grader's floor."""

import re
from xml.etree import ElementTree

import pytest

from tests.support.workspace import app, numbered, wrong_on

INVOICES = [{"id": f"c{n}", "n": n, "expected": {"vendor": "v", "sum": {"total": 1}}} for n in range(30)]
TWO_GRADERS = [
    {"type": "contains", "value": "polite", "name": "tone"},
    {"type": "contains", "value": "true", "name": "facts"},
]


def extractor(wrong_totals, wrong_vendors=12):
    """Gets the vendor wrong on the first cases, and the total on the first few of those."""
    vendor = f"'?' if inputs['n'] < {wrong_vendors} else 'v'"
    return app(f"{{'vendor': {vendor}, 'sum': {{'total': int(inputs['n'] >= {wrong_totals})}}}}")


def writer(false, rude=12):
    return app(f"'polite ' * (inputs['n'] >= {rude}) + 'true' * (inputs['n'] >= {false})")


def recorded(workspace, cases, source, **settings):
    workspace.cases(cases)
    workspace.configure(**settings)
    workspace.write("app.py", source)
    return workspace.record()


def checked(workspace, source, *arguments):
    workspace.write("app.py", source)
    return workspace.check(*arguments)


def blocks(verdict):
    return [finding["code"] for finding in verdict["findings"] if finding["severity"] == "block"]


def failed_tests(workspace):
    tests = ElementTree.fromstring(workspace.read("junit.xml")).iter("testcase")
    return [test.get("name") for test in tests if test.find("failure") is not None]


def test_a_field_that_breaks_on_failing_cases_blocks_and_is_named(workspace):
    recorded(workspace, INVOICES, extractor(0))
    verdict = checked(workspace, extractor(6), "--junit", "junit.xml")
    assert verdict["overall"]["change"] == 0
    [reason] = verdict["reasons"]
    assert reason.startswith("The field `sum.total` fell from 100% to 80%: 6 of 30 cases broke")
    assert {name: row["blocks"] for name, row in verdict["fields"].items()} == {"sum.total": True, "vendor": False}
    assert "field `sum.total`" in workspace.read("comment.md")
    assert failed_tests(workspace) == ["verdict", "sum.total", *(f"c{n}" for n in range(6))]


def test_removing_failing_cases_cannot_hide_the_loss_of_a_field(workspace):
    recorded(workspace, INVOICES, extractor(0))
    workspace.cases(INVOICES[6:])
    verdict = checked(workspace, extractor(6))
    assert blocks(verdict) == ["removal-hides-drop"]
    assert verdict["reasons"][0].startswith("6 cases that passed on some grader or field were removed")
    workspace.cases(INVOICES[1:])
    assert checked(workspace, extractor(0))["verdict"] == "allow"


def test_mending_the_references_of_failing_cases_is_allowed(workspace):
    recorded(workspace, INVOICES, extractor(0))
    mended = [case | {"expected": case["expected"] | {"vendor": "?"}} for case in INVOICES[:6]]
    workspace.cases(mended + INVOICES[6:])
    assert checked(workspace, extractor(0) + "\nEDITED = True\n")["verdict"] == "allow"


def test_a_baseline_that_has_no_field_grades_is_regraded(workspace):
    recorded(workspace, INVOICES, extractor(0))
    stored = workspace.read("baseline.json")
    assert '"fields":' in stored
    workspace.write("baseline.json", re.sub(r',"fields":\{[^}]*\}', "", stored))
    assert "`sum.total`" in checked(workspace, extractor(6))["reasons"][0]


@pytest.mark.parametrize(("unreadable", "named"), [(6, "The field `sum.total`"), (30, "The score")])
def test_an_output_that_is_no_object_loses_every_field(workspace, unreadable, named):
    recorded(workspace, INVOICES, extractor(0))
    source = extractor(0).replace("return", f"return 'sorry' if inputs['n'] < {unreadable} else")
    [reason] = checked(workspace, source)["reasons"]
    assert reason.startswith(named)


@pytest.mark.parametrize(
    ("cases", "source", "settings"), [(INVOICES, extractor, {}), (numbered(30), writer, {"graders": TWO_GRADERS})]
)
class TestLossesOnCasesThatAlreadyFail:
    def test_one_is_reported_and_allowed(self, workspace, cases, source, settings):
        recorded(workspace, cases, source(0), **settings)
        verdict = checked(workspace, source(1))
        assert (verdict["verdict"], [case["kind"] for case in verdict["moved"]]) == ("allow", ["broke"])

    def test_max_broken_counts_them(self, workspace, cases, source, settings):
        recorded(workspace, cases, source(0), gate={"max_broken": 0}, **settings)
        assert blocks(checked(workspace, source(1))) == ["over-max-broken"]

    def test_they_add_up(self, workspace, cases, source, settings):
        recorded(workspace, cases, source(0), **settings)
        for lost in range(1, 7):
            verdict = checked(workspace, source(lost), "--out", "next.json")
            if blocks(verdict):
                break
            workspace.write("baseline.json", workspace.read("next.json"))
        assert blocks(verdict) == ["losses-add-up"]
        figures = verdict["findings"][0]["figures"]
        assert (figures["field"] or figures["grader"], figures["broke"]) in [("sum.total", lost), ("facts", lost)]


def classifier(rare, wrong_before, wrong_after):
    cases = [{"id": f"c{n}", "n": n, "expected": rare if n < 4 else "ab"[n % 2]} for n in range(60)]
    answer = f"'a' if inputs['n'] in %r else {rare!r} if inputs['n'] < 4 else 'ab'[inputs['n'] %% 2]"
    return cases, app(answer % wrong_before), app(answer % wrong_after)


@pytest.mark.parametrize("others", [[], [{"type": "length", "min_characters": 1}]])
def test_a_rare_label_that_is_lost_behind_a_gain_blocks(workspace, others):
    cases, before, after = classifier("fraud", range(5, 17, 2), range(4))
    recorded(workspace, cases, before, graders=[{"type": "exact"}, *others])
    verdict = checked(workspace, after, "--junit", "junit.xml")
    assert verdict["overall"]["change"] > 0
    assert verdict["reasons"][0].startswith("Recall of the label `fraud`")
    assert verdict["labels"]["fraud"]["blocks"]
    assert verdict["classification"]["macro_f1"] == pytest.approx((56 / 60 + 1 + 0) / 3)
    assert "→ 64.4% on 60 cases" in workspace.read("comment.md")
    assert failed_tests(workspace) == ["verdict", "fraud", "c0", "c1", "c2", "c3"]


@pytest.mark.parametrize(
    ("answers", "are_labels"),
    [
        (["2024-01-05", "2024-02-11"], False),
        (["5 March 2024", "Jan 7, 2023", "3/4/24"], False),
        (["$12.50", "1,200.00", "30 EUR"], False),
        ([100, 250, 4000], False),
        ([1, 2, 5], True),
        (["P1", "P2"], True),
        (["1-10", "11-50"], True),
        (["may", "march", "market"], True),
        ([True, False], True),
    ],
)
def test_dates_and_amounts_are_not_labels(workspace, answers, are_labels):
    cases = [{"id": f"c{n}", "say": answer, "n": n, "expected": answer} for n, answer in enumerate(answers * 3)]
    recorded(workspace, cases, app("inputs['say']"))
    verdict = workspace.check()
    assert (bool(verdict["labels"]), bool(verdict["classification"])) == (are_labels, are_labels)


@pytest.mark.parametrize(
    "tagged", [{"tags": "German, short"}, {"tags": ["german"]}, {"metadata": {"tags": ["german"]}}]
)
def test_a_tag_is_a_slice_across_the_categories(workspace, tagged):
    cases = [case | tagged if case["n"] < 4 else case for case in numbered(60, lambda n: f"k{n % 2}")]
    recorded(workspace, cases, wrong_on(range(10, 16)))
    verdict = checked(workspace, wrong_on(range(4)))
    [reason] = verdict["reasons"]
    assert reason.startswith("The tag `german` fell from 100% to 0%")
    assert verdict["tags"]["german"]["blocks"]


def test_an_input_named_tags_still_reaches_the_target(workspace):
    cases = [{"tags": tags, "expected": tags} for tags in ("a, b", ["c"], {"d": 1}, 7)]
    run = recorded(workspace, cases, app("inputs['tags']"))
    assert [case["trials"][0]["score"] for case in run["cases"]] == [1] * 4


def test_taking_a_tag_off_does_not_hide_its_loss(workspace):
    cases = [case | {"metadata": {"tags": "german"}} if case["n"] < 4 else case for case in numbered(60)]
    recorded(workspace, cases, wrong_on(range(10, 16)))
    workspace.cases(numbered(60))
    assert "`german`" in checked(workspace, wrong_on(range(4)))["reasons"][0]


FLOOR = {"graders": {"facts": {"min_score": 1}}}


def test_a_grader_is_a_slice_also_where_no_case_has_a_second(workspace):
    tone, facts = TWO_GRADERS
    cases = [{"id": f"c{n}", "n": n, "graders": [facts if n < 4 else tone]} for n in range(200)]
    recorded(workspace, cases, writer(false=0, rude=0), graders=[])
    verdict = checked(workspace, writer(false=4, rude=0))
    row = verdict["graders"]["facts"]
    assert (verdict["verdict"], row["baseline"], row["candidate"]) == ("block", 1, 0)


def test_a_graders_floor_blocks_one_loss_and_then_only_warns(workspace):
    recorded(workspace, numbered(30), writer(0), graders=TWO_GRADERS, gate=FLOOR)
    verdict = checked(workspace, writer(1), "--out", "next.json")
    assert verdict["reasons"] == ["The grader `facts` is 96.7% on 30 cases, under its floor of 100%."]
    assert (verdict["graders"]["facts"]["rule"], verdict["overall"]["blocks"]) == ("floor", False)
    workspace.write("baseline.json", workspace.read("next.json"))
    verdict = workspace.check()
    assert verdict["verdict"] == "allow"
    assert "which the baseline missed too" in verdict["warnings"][0]


@pytest.mark.parametrize("name", ["facts", "renamed"])
def test_a_change_cannot_drop_a_graders_floor(workspace, name):
    recorded(workspace, numbered(30), writer(0), graders=TWO_GRADERS, gate=FLOOR)
    workspace.configure(graders=[TWO_GRADERS[0], TWO_GRADERS[1] | {"name": name}])
    assert blocks(checked(workspace, writer(1))) == ["under-floor"]


@pytest.mark.parametrize("facts", [{"name": "fact"}, {"advisory": True}])
def test_a_floor_that_would_guard_nothing_is_refused(workspace, facts):
    workspace.cases(numbered(3))
    workspace.write("app.py", writer(0))
    workspace.configure(graders=[TWO_GRADERS[0], TWO_GRADERS[1] | facts], gate=FLOOR)
    assert "no grader is named `facts`, or that grader is advisory" in workspace.refusal()


def test_an_advisory_grader_is_shown_and_cannot_block(workspace):
    recorded(workspace, numbered(30), writer(0), graders=[TWO_GRADERS[0], TWO_GRADERS[1] | {"advisory": True}])
    verdict = checked(workspace, writer(30))
    assert (verdict["verdict"], verdict["overall"]["change"], verdict["graders"]["facts"]["change"]) == ("allow", 0, -1)
    assert "advisory" in workspace.read("comment.md")


def test_making_a_grader_advisory_needs_accepting(workspace):
    recorded(workspace, numbered(30), writer(0), graders=TWO_GRADERS)
    workspace.configure(graders=[TWO_GRADERS[0], TWO_GRADERS[1] | {"advisory": True}])
    assert blocks(workspace.check()) == ["graders-made-advisory"]
