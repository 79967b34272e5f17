"""Look-alike characters, JSON's types, lists in any order, dates and near misses."""

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.files.json_values import MISSING, find_json
from evalfence.graders.date import Date
from evalfence.graders.differences import Equality
from evalfence.graders.lookalikes import fold_lookalikes
from tests.support.workspace import app, jsonl

EXACT = {"type": "exact"}
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.text('1{}[]"\\', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=8,
)


@pytest.fixture
def check(grade_all):
    """Each example is (grader, output, expected, score)."""

    def check(examples, **target):
        grades = grade_all([example[:3] for example in examples], **target)
        assert [(*e[:3], grade["score"]) for e, grade in zip(examples, grades, strict=True)] == examples
        return grades

    return check


def test_every_text_grader_folds_lookalikes_unless_it_is_verbatim(check):
    pairs = [("I can\u2019t", "I can't"), ("30\u202fdays", "30 days"), ("A\u2011103", "A-103"), ("so\u2026", "so...")]
    pairs += [
        ("a:\u200bb", "a:b"),
        ("\u201cHi\u201d", '"Hi"'),
        ("\uff2f\uff2b", "OK"),
        ("\ufeffre\u00adfund", "refund"),
    ]
    examples = []
    for fancy, plain in pairs:
        for grader in (EXACT, {"type": "contains"}, {"type": "starts_with"}):
            examples += [(grader, fancy, plain, 1), (grader, plain, fancy, 1)]
            examples += [(grader | {"negate": True}, fancy, plain, 0), (grader | {"verbatim": True}, fancy, plain, 0)]
        regex = {"type": "regex", "pattern": plain.replace(".", r"\.")}
        examples += [(regex, fancy, None, 1), (regex | {"verbatim": True}, fancy, None, 0)]
        examples.append((EXACT, {"a": [fancy]}, {"a": [plain]}, 1))
    examples.append((EXACT | {"extract": r"order (A-\d+)"}, "order\u00a0A\u20111", "A-1", 1))
    examples.append(({"type": "regex", "pattern": "can\u2019t"}, "can't", None, 1))
    examples += [(EXACT, "10\u00b2", "102", 0), (EXACT, "2\u00bd", "21/2", 0), (EXACT, "caf\u00e9", "cafe", 0)]
    check(examples)


def test_a_check_for_a_lookalike_itself_still_tells_it_apart(check):
    graders = [{"type": "contains", "value": ["\u2014", "\u200b"], "match": "any"}]
    graders += [{"type": "regex", "pattern": pattern} for pattern in ("\u2014", r"\u2014", r"[^\x00-\x7f]", "[^ -~]")]
    check([(grader, text, None, score) for grader in graders for text, score in [("a\u2014b", 1), ("a-b", 0)]])


@given(st.text())
def test_folding_twice_changes_nothing_more(text):
    assert fold_lookalikes(fold_lookalikes(text)) == fold_lookalikes(text)


def test_a_type_that_the_case_file_gave_is_kept(check):
    field = EXACT | {"field": "a"}
    unlike = [(1.1, "1.10"), (10115, "10115"), (True, "true"), (None, "null"), ([1], "[1]"), ("12", 12), (1, True)]
    check(
        [
            *((EXACT, json.dumps({"a": found}), {"a": wanted}, 0) for found, wanted in unlike),
            *((field, {"a": found}, {"a": wanted}, 0) for found, wanted in unlike),
            (field, {"a": 1.1}, "1.10", 0),
            (EXACT, 1.1, "1.10", 0),
            (EXACT, [1], ["1"], 0),
            (EXACT, 42, "42", 1),
            (EXACT, "42", 42, 1),
            (field, {"a": 1.0}, 1, 1),
        ]
    )


@pytest.mark.parametrize(
    ("name", "content", "scores"),
    [
        ("cases.csv", "id,expected\na,12.50\nb,TRUE\nc,12.50\n", [1, 1, 1]),
        ("cases.yaml", "- {id: a, expected: 12.50}\n- {id: b, expected: true}\n- {id: c, expected: 12.50}", [1, 1, 1]),
        ("cases.yaml", "- {id: a, expected: '12.50'}\n- {id: b, expected: 'true'}\n- {id: c, expected: 1}", [0, 0, 0]),
    ],
)
def test_text_with_no_type_may_stand_for_a_number_or_a_bool(workspace, name, content, scores):
    workspace.write(name, content)
    outputs = {"a": 12.5, "b": True, "c": "12.50"}
    workspace.write("outputs.jsonl", jsonl({"id": key, "output": {"a": value}} for key, value in outputs.items()))
    workspace.configure(cases=name, target={"outputs": "outputs.jsonl"}, graders=[EXACT | {"field": "a"}])
    assert [entry["trials"][0]["score"] for entry in workspace.record_failing()["cases"]] == scores


def test_tool_arguments_must_be_whole_and_of_the_right_type(check):
    def called(arguments):
        return {"text": "", "calls": [{"name": "ship", "arguments": arguments}]}

    tools, forbidden = {"type": "tool_calls"}, {"type": "tool_calls", "negate": True}
    ship = {"name": "ship", "arguments": {"zip": "10115"}}
    broken = ['{"zip": "101', "{'zip': 1}", "zip=1", '{"a": 1}{"a": 1}']
    check(
        [
            *((tools, called(arguments), "ship", 0) for arguments in broken),
            *((tools, called(arguments), "ship", 1) for arguments in ("", None, "{}")),
            (tools, called(""), {"name": "ship", "arguments": {}}, 1),
            (tools, called("free text"), {"name": "ship", "arguments": "free text"}, 1),
            (tools, called({"zip": 10115}), ship, 0),
            (tools, called({"zip": "10115"}), {"name": "ship", "arguments": '{"zip": "10115"}'}, 1),
            *((forbidden, called(arguments), ship, 0) for arguments in (broken[0], {"zip": 10115})),
            (forbidden, called(broken[0]), "ship", 0),
            (forbidden, called({"zip": "2"}), ship, 1),
        ],
        output="text",
        tool_calls="calls",
    )


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('For {name}: {"a": "}"} (see [1]) {sic}', {"a": "}"}),
        ('Draft: {"a": 1}. Final: {"a": 2}', {"a": 2}),
        ('Here: [{"a": 1}, {"a": 2}].', [{"a": 1}, {"a": 2}]),
        ('Tags [in order]: ["a", "b"]', ["a", "b"]),
        ('A 5" nail :-{ in [0, 1): {"a": 1} as {a: number}', {"a": 1}),
        ('```json\r\n{"a": 1}\r\n```\r\nnot {"a": 2}', {"a": 1}),
        ('```json {"a": 1}```', {"a": 1}),
        ('Draft: {"a": 1}. Final: {"a": 2,}', MISSING),
        ('Cut off: {"lines": [{"a": 1}], "a":', MISSING),
        ('Cut off: [{"a": 1}, {"a"', MISSING),
        ('{a: 2, line: {"a": 1}}', MISSING),
        ('```\n{"a": 1}\n```\nNo:\n```\n{a: 2}\n```', MISSING),
    ],
)
def test_json_is_found_within_prose(text, found):
    assert find_json(text) == found


@given(values, st.lists(st.sampled_from(["{x}", "}", "]", "[1]", '"', "so", "{", "\n"])).map(" . ".join))
def test_prose_round_an_object_does_not_hide_it(value, prose):
    assert find_json(f"{prose}. Here: {json.dumps({'a': value})} Bye. {prose}") == {"a": value}


def test_lists_in_any_order(check):
    unordered = EXACT | {"ignore_order": True}
    grades = check(
        [
            (unordered, {"tags": ["a", "c"]}, {"tags": ["b", "a"]}, 0),
            (unordered, '[{"n": [2, 1]}, "b"]', ["b", {"n": [1, 2]}], 1),
            (unordered, ["a", "a", "b"], ["a", "b", "b"], 0),
            (unordered, "a", ["a", "b"], 0),
            (unordered, [1, 0], [True, False], 0),
            (unordered | {"ignore_extra": True}, [{"a": 1, "b": 2}, {"a": 1, "c": 3}], [{"a": 1}, {"b": 2}], 1),
            (unordered, list(range(20_000)), list(reversed(range(20_000))), 1),
        ]
    )
    assert grades[0]["reason"] == 'tags: lacks the item "b"'


@given(st.lists(values, max_size=5), st.randoms())
def test_a_list_equals_any_shuffle_of_it_and_no_other(items, chance):
    shuffled = chance.sample(items, len(items))
    assert Equality(ignore_order=True).holds(shuffled, items)
    assert not Equality(ignore_order=True).holds([*shuffled, "new"], [*items, "other"])


def test_dates(check):
    day, european = {"type": "date"}, {"type": "date", "order": "day_first"}
    same = ["2024-02-01T23:30:00-05:00", "1 Feb 2024", "Thursday, February 1st, 2024.", "the 1st of February 2024"]
    same += ["2024/2/1", "01-FEB-24", "Sent 3 Jan 2024, due **Feb.\u00a01, 2024**", "2024年2月1日", "20240201"]
    other = ["2024-01-02", "February 2024", "1 February", "tomorrow", "2024-02-01 or 2024-02-30", "v1.2.24.7", "1"]
    grades = check(
        [
            (day, "01/02/2024", "2024-02-01", 0),
            (day | {"negate": True}, "01/02/2024", "2024-02-01", 0),
            *((day, text, "2024-02-01", 1) for text in same),
            *((day, text, "2024-02-01", 0) for text in other),
            *((day, text, "2024-02-13", 1) for text in ("13/02/2024", "2/13/24", "13. 2. 2024")),
            (day, "02/02/2024", "2 Feb 2024", 1),
            (day, "2024-13-02", "2024-02-13", 0),
            (european, "01.02.2024", "2024-02-01", 1),
            (european, "2024-02-01", "01/02/2024", 1),
            (european, "02/13/2024", "2024-02-13", 0),
            (day | {"order": "month_first"}, "01/02/2024", "2024-02-01", 0),
        ]
    )
    assert "could be 2024-01-02 or 2024-02-01. Set `order`" in grades[0]["reason"]


@given(st.dates(date(1900, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d/%m/%Y", "%d.%m.%Y"]))
def test_a_date_reads_the_same_however_it_is_written(day, form):
    assert Date(type="date", order="day_first")._readings(f"It is due on {day:{form}}.") == [day]


@pytest.mark.parametrize(
    ("kind", "expected", "said"),
    [("date", "01/02/2024", "Set `order`"), ("date", "May 2024", "finds no date"), ("fuzzy", "?", "no words")],
)
def test_a_reference_that_is_ambiguous_or_empty_is_refused(workspace, kind, expected, said):
    workspace.cases([{"q": 1, "expected": expected}])
    workspace.write("app.py", app("'a'"))
    workspace.configure(graders=[{"type": kind}])
    assert said in workspace.refusal()


def test_fuzzy(check):
    fuzzy = {"type": "fuzzy"}
    check(
        [
            (fuzzy, "ACME Industries, Ltd.", "Acme Industries Ltd", 1),
            (fuzzy, "Acme Industris Ltd", ["Apex", "Acme Industries Ltd"], 1),
            (fuzzy, "Apex Industries Ltd", "Acme Industries Ltd", 0),
            (fuzzy | {"threshold": 0.8}, "Apex Industries Ltd", "Acme Industries Ltd", 1),
            (fuzzy, "", "Acme", 0),
            (fuzzy, "13 Long Harbour Road", "12 Long Harbour Road", 0),
            (fuzzy, "a balance of -1,200", "a balance of 1200", 0),
            (fuzzy, "a balance of 1,200", "a balance of 1200", 1),
            (fuzzy, "Lovelace, Ada", "Ada Lovelace", 0),
            (fuzzy | {"ignore_order": True}, "Lovelace, Ada", "Ada Lovelace", 1),
        ]
    )


def test_only_an_answer_in_another_format_is_noted_as_inside_the_output(grade_all):
    total, letter = EXACT | {"field": "total"}, EXACT | {"extract": r"Answer: (\w)"}
    reformatted = [
        (EXACT, "It is **billing**.", "billing"),
        (EXACT, {"label": "billing"}, "billing"),
        (EXACT, 'Sure:\n```json\n{\n"total":12}\n```', {"total": 12}),
        (total, {"amount": 12}, {"total": 12}),
        (letter, "I pick B", "B"),
        ({"type": "starts_with"}, "Well, yes", "yes"),
    ]
    wrong = [
        (total, {"subtotal": 12, "total": 0}, {"total": 12}),
        (total, {"total": "Acme Ltd"}, "Acme"),
        (EXACT, {"subtotal": 12, "total": 0}, {"subtotal": 12, "total": 12}),
        (EXACT, ["a1", "b2"], ["a1", "c3"]),
        (letter, "B is close. Answer: C", "B"),
        (letter, "It is a van", "A"),
        ({"type": "contains"}, "red", ["red", "green"]),
        ({"type": "choice"}, "B is close. Answer: C", "B"),
        ({"type": "fuzzy", "field": "a"}, {"a": "Apex", "b": "Acme"}, "Acme"),
    ]
    noted = [grade.get("answer_inside", False) for grade in grade_all(reformatted + wrong)]
    assert noted == [True] * len(reformatted) + [False] * len(wrong)


@pytest.mark.parametrize(("reply", "said"), [({"subtotal": 12, "total": 0}, False), ({"amount": 12}, True)])
def test_a_report_blames_the_format_only_when_it_changed(workspace, reply, said):
    workspace.cases([{"id": n, "n": n, "expected": {"total": 12}} for n in range(12)])
    workspace.configure(graders=[EXACT | {"field": "total"}])
    workspace.write("app.py", app({"subtotal": 12, "total": 12}))
    workspace.record()
    workspace.write("app.py", app(reply))
    assert workspace.check()["verdict"] == "block"
    assert ("format changed" in workspace.read("comment.md")) == said


def test_a_pattern_that_names_a_dash_still_finds_a_curly_apostrophe(grade_all):
    grader = {"type": "regex", "pattern": "can't|\u2014", "negate": True}
    grades = grade_all([(grader, reply, None) for reply in ("I can\u2019t", "a\u2014b", "a-b")])
    assert [grade["score"] for grade in grades] == [0, 0, 1]
