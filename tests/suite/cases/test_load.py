import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.errors import ConfigError
from evalfence.records.trials import UNCATEGORIZED, Case
from tests.support.shared import shared_data


def test_reserved_names_match_in_any_case_and_the_rest_are_inputs(load):
    text = 'ID, Text ,EXPECTED,Category ,Critical,Graders,Metadata\n7,{{x}},b,tax,X,type: exact,"{""a"": 1}"'
    case = Case("7", {"Text": "{{x}}"}, "b", "tax", True, ({"type": "exact"},), {"a": 1}, "a.csv", 2)
    assert load(text, "a.csv") == ([case], [])


@pytest.mark.parametrize("expected", [0, False, "", [], ["a", "b"], {"a": None}])
def test_an_empty_or_compound_expected_is_one_value(load, expected):
    [case], _ = load([{"q": expected, "expected": expected}])
    assert repr(case.expected) == repr(case.inputs["q"]) == repr(expected)


def test_a_blank_cell_is_no_expected_value_but_an_empty_input(load):
    [case], _ = load("id,q,expected,category,critical,graders,metadata\n1,, ,,,,", "a.csv")
    assert case == Case("1", {"q": ""}, file="a.csv", line=2)


@pytest.mark.parametrize("typed", ["no", "010", "1.10", "12:30", "2024-01-01"])
def test_yaml_text_is_kept_as_typed(load, typed):
    [case], _ = load(f"- {{q: a, id: {typed}, expected: {typed}, category: {typed} }}", "a.yaml")
    assert case.id == case.expected == case.category == typed


def test_inputs_that_differ_only_in_spelling_are_two_cases(load):
    cases, warnings = load("- version: 1.1\n- version: 1.10", "a.yaml")
    assert (len(cases), warnings) == (2, [])


def test_line_ends_inside_a_cell_do_not_change_a_case(load):
    text = 'q,expected\n"a\nb","c\nd"\n'
    assert load(text.replace("\n", "\r\n"), "a.csv") == load(text, "a.csv")


@pytest.mark.parametrize(
    ("written", "spelled"),
    [
        (["Tax", " Tax", "tax"], "Tax"),
        (["TAX", "tax", "Tax"], "tax"),
        (["late  fee", "Late fee"], "late fee"),
        (["", " ", None, "Uncategorized"], UNCATEGORIZED),
        ([1, "1"], "1"),
        (["café", "cafe\u0301", "\uff43afé", "café"], "café"),
    ],
)
def test_a_category_has_one_spelling(load, written, spelled):
    cases, _ = load([{"q": n, "category": category} for n, category in enumerate(written)])
    assert {case.category for case in cases} == {spelled}


@pytest.mark.parametrize(
    ("critical", "written"),
    [(True, [True, "YES", 1, " x", "True"]), (False, [False, "No", 0, "0", "", None])],
)
def test_critical_takes_the_usual_words(load, critical, written):
    cases, _ = load([{"q": n, "critical": word} for n, word in enumerate(written)])
    assert {case.critical for case in cases} == {critical}


@pytest.mark.parametrize("given", [{"type": "a"}, [{"type": "a"}], '[{"type":"a"}]', "- type: a", "{type: a}"])
def test_graders_may_be_one_or_a_list_or_text(load, given):
    assert load([{"q": 1, "graders": given}])[0][0].graders == ({"type": "a"},)


def test_an_id_from_the_inputs_survives_other_edits(load):
    [before], _ = load([{"a": "1", "b": "2", "expected": "x"}])
    [_, after], _ = load("B,A,expected,category\n0,0,0,\n2,1,y,new", "a.csv")
    assert before.id == after.id


def test_identical_rows_count_once(load):
    cases, warnings = load([{"q": 1}, {"id": 1, "q": 2}, {"Q": 1}, {"id": "1", "q": 2}])
    assert len(cases) == 2
    assert warnings == ["a.jsonl:3: this row is identical to a.jsonl:1, so it counts once. The same goes for 1 more."]


def test_rows_that_expect_different_answers_both_count_with_a_warning(load):
    cases, [warning] = load([{"q": 1, "expected": "a"}, {"q": 1, "expected": "b"}])
    assert len({case.id for case in cases}) == 2
    assert "a.jsonl:2: this row has the same inputs as a.jsonl:1" in warning


row = st.fixed_dictionaries({name: st.sampled_from(["a", "A", "b"]) for name in ("q", "expected", "category")})


@given(st.lists(row, min_size=1, max_size=8), st.randoms())
def test_the_order_of_the_rows_makes_no_difference(load, table, random):
    def loaded():
        return sorted((case.id, case.inputs["q"], case.expected, case.category) for case in load(table)[0])

    before = loaded()
    random.shuffle(table)
    assert loaded() == before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([{"id": 1, "q": 1}, {"id": "1", "q": 2}], "a.jsonl:2: the id `1` .* at a.jsonl:1"),
        ([{"id": 1, "expected": 0}, {"id": 1, "expected": False}], "already used by a different case"),
        ([{"q": 1, "critical": "maybe"}], "a.jsonl:1: `critical` is `maybe`"),
        ([{"q": 1, "graders": "exact"}], "not a list of mappings"),
        ([{"q": 1, "graders": "# exact"}], "not a list of mappings"),
        ([{"q": 1, "graders": "[{"}], "a.jsonl:1: in `graders`"),
        ([{"q": 1, "category": ["a"]}], "a single piece of text or a number"),
        ([{"q": 1, "expected": 1, "Expected": 2}], "are the same name"),
        ([{"expected": 1}], "no input and no `id`"),
        ([], "a.jsonl: the file holds no cases"),
    ],
)
def test_a_bad_case_is_an_error_that_names_the_cause(load, table, message):
    with pytest.raises(ConfigError, match=message):
        load(table)


def test_the_answer_cannot_be_mapped_to_an_input_too(load):
    with pytest.raises(ConfigError, match="would be sent the answer"):
        load([{"q": 1, "a": 2}], columns={"expected": "a", "hint": "A"})


@pytest.mark.parametrize("name", ["expcted", "Catagory", "grader", "expected_output", "__expected", "critcal"])
def test_a_slip_for_a_reserved_name_gets_one_warning_until_it_is_mapped(load, name):
    table = [{"q": 1, name: "a"}, {name: "a", "q": 2}]
    [warning] = load(table)[1]
    assert f"`{name}` is read as an input" in warning
    assert load(table, columns={name: name})[1] == []


def test_ordinary_names_get_no_warning(load):
    assert load([dict.fromkeys(["uid", "grade", "data", "context", "critique", "extracted"], "a")])[1] == []


@pytest.mark.parametrize(
    ("name", "columns", "inputs"),
    [
        ("banking77/test.csv", {"expected": "category"}, {"text"}),
        ("gsm8k/test.jsonl", {"expected": "answer"}, {"question"}),
        ("bbh/date_understanding.json", {"expected": "target"}, {"input"}),
        ("openai-evals/samples.v0.jsonl", {"expected": "ideal"}, {"input"}),
        ("inspect/biology_qa.jsonl", {"expected": "answer"}, {"question"}),
        ("inspect/theory_of_mind.jsonl", {"expected": "target"}, {"input"}),
        ("inspect/samples-mcq.jsonl", {"expected": "target"}, {"input", "choices"}),
        ("inspect/samples-md.jsonl", {"expected": "target", "category": "metadata.foo"}, {"input", "label"}),
        ("inspect/samples.csv", {"expected": "target"}, {"input", "label", "extra", "sandbox"}),
        ("inspect/samples.json", {"expected": "target"}, {"input", "label", "extra", "sandbox"}),
    ],
)
def test_other_tools_files_load_with_config_alone(load, name, columns, inputs):
    path = shared_data(name)
    cases, _ = load(path.read_bytes(), path.name, columns=columns)
    assert all(set(case.inputs) == inputs and case.expected for case in cases)
    assert (cases[0].category != UNCATEGORIZED) == ("category" in [*columns, *columns.values()])
