import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.source import TableSource


@pytest.mark.parametrize(
    ("name", "content", "settings", "lines"),
    [
        ("a.jsonl", '\n{"q": 1}\r\n\r\n\ufeff{"q": 2}', {}, [2, 4]),
        ("a.json", '\n[\n {"q":\n 1},\n\n {"q": 2}]', {}, [3, 6]),
        ("a.json", '{"note": "[",\n"examples": [{"q": 1},\n{"q": 2}]}', {}, [2, 3]),
        ("a.json", '{"x": [1],\n"A": {"b": [\n{"q": 1}, {"q": 2}]}}', {"rows": "a.b"}, [3, 3]),
        ("a.json", '{"q": 1}\n{"q": 2}\n', {}, [1, 2]),
        ("a.jsonl", '[\n{"q": 1},\n{"q": 2}]', {}, [2, 3]),
        ("a.jsonl", "[1]\n[2]", {"header": ["q"]}, [1, 2]),
        ("a.yaml", "# note\n- q: 1\n-\n- q: 2\n", {}, [2, 4]),
        ("a.YML", "x: []\nmine:\n  - q: 1\n  - q: 2\n", {"rows": "mine"}, [3, 4]),
    ],
)
def test_rows_come_with_their_true_lines(rows, name, content, settings, lines):
    found = rows(name, content, **settings)
    assert [row.values for row in found] == [{"q": 1}, {"q": 2}]
    assert [row.line for row in found] == lines


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"q": 1}\n\n' * 500 + '{"q": 1\n{"q": 2}', "a.jsonl:1001: this is not valid JSON"),
        ("a.json", '// ours\n[{"q": 1}]', "JSON has no comments"),
        ("a.json", '[{"q": 1},\n]', "Remove the comma|trailing comma"),  # as Python 3.13 words it
        ("a.jsonl", '{"q": 1} {"q": 2}', "a.jsonl:1: this is not valid JSON"),
        ("a.json", '[{"q": 1},\n{"q": 2}\n{"q": 3}]', "a.json:3: this is not valid JSON"),
        ("a.jsonl", '{"q": 1}\n{"q": NaN}', "a.jsonl:2: `NaN` is not a finite number"),
        ("a.json", '[\n{"q": 1e999}]', "a.json:2: `1e999` is not a finite number"),
        ("a.json", '[{"q": ' + "9" * 5000 + "}]", "too many digits"),
        ("a.json", '[\n{"q": {"a": 1, "a": 2}}]', "a.json:2: the key `a` is given twice"),
        ("a.json", '{"cases": [],\n"cases": []}', "a.json:2: the key `cases` is given twice"),
        ("a.jsonl", '{"q":' + "[" * 64 + "]" * 64 + "}", "limit of 64 levels"),
        ("a.jsonl", '{"q":' * 100_000, "limit of 64 levels"),
        ("a.json", "[" * 100_000, "limit of 64 levels"),
        ("a.jsonl", '"text"', "a.jsonl:1: a row must be a mapping"),
        ("a.yaml", "graders: [{type: exact}]\ncases: [{q: 1}, {q: 2}]", "`rows: cases`"),
        ("a.yaml", "input: [{role: user}]\nexpected: a", "holds a mapping, not a list"),
        ("a.yaml", "text", "holds a single value"),
        ("a.txt", "q\n1", "the format is not known"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_an_error_that_names_the_cause(rows, name, content, message):
    with pytest.raises(ConfigError, match=message):
        rows(name, content)


def test_nesting_up_to_the_limit_is_read(rows):
    assert len(rows("a.jsonl", '{"q":' + "[" * 63 + "]" * 63 + "}")) == 1


def test_half_a_character_is_replaced_and_a_whole_one_kept(values):
    assert values("a.jsonl", r'{"q\udc00": ["\ud83d", "\ud83d\ude00"]}') == [{"q\ufffd": ["\ufffd", "😀"]}]


def test_a_misspelt_rows_key_gets_a_suggestion(rows):
    with pytest.raises(ConfigError, match="Did you mean `examples`"):
        rows("a.json", '{"examples": []}', rows="exmples")


@pytest.mark.parametrize(
    ("row", "columns", "renamed"),
    [
        ({" Answer": 1, "q": 2}, {"expected": "answer"}, {"expected": 1, "q": 2}),
        ({"a": 1, "b": 2}, {"a": "b", "b": "a"}, {"a": 2, "b": 1}),
        ({"Expected": 1, "b": 2}, {"expected": "b"}, {"expected": 2}),
        ({"a": 1}, {"a": "a", "category": "a"}, {"a": 1, "category": 1}),
        ({"a.b": 1, "a": {"b": 2}}, {"c": "a.b"}, {"c": 1, "a": {"b": 2}}),
        ({"m": '{"t": 1}'}, {"category": "m.t"}, {"m": '{"t": 1}', "category": 1}),
        ({"d": {"q": 1, "a": 2}}, {"expected": "d.a"}, {"d": {"q": 1}, "expected": 2}),
        ({"d": '{"q": 1, "a": 2}'}, {"expected": "d.a"}, {"d": '{"q": 1}', "expected": 2}),
        ({"d": {"q": 1, "a": 2}}, {"x": "d", "expected": "d.a"}, {"x": {"q": 1}, "expected": 2}),
        ({"d": ["q", "a"]}, {"expected": "d.-1"}, {"d": ["q"], "expected": "a"}),
    ],
)
def test_columns_rename_and_leave_no_copy_of_the_answer(values, row, columns, renamed):
    assert values("a.jsonl", json.dumps(row), columns=columns) == [renamed]


def test_rows_that_share_an_anchor_each_keep_their_answer(values):
    found = values("a.yaml", "- {d: &d {a: 1}}\n- {d: *d}", columns={"expected": "d.a"})
    assert found == [{"d": {}, "expected": 1}] * 2


def test_a_mapped_column_may_be_missing_from_some_rows_but_not_all(values):
    assert values("a.jsonl", '{"q": 1}\n{"t": 2}', columns={"category": "t"}) == [{"q": 1}, {"category": 2}]
    with pytest.raises(ConfigError, match=r"no row has `anser`.*Did you mean `answer`"):
        values("a.jsonl", '{"answer": 1}', columns={"expected": "anser"})


def test_every_file_of_a_glob_is_read_and_noted(tmp_path):
    (tmp_path / "evals").mkdir()
    for name, content in {"b.csv": "q\nb", "a.jsonl": '{"q": "a"}', "~$c.xlsx": "lock"}.items():
        (tmp_path / "evals" / name).write_text(content)
    project = Project(tmp_path / "evals", tmp_path)
    found = list(read_rows(TableSource.model_validate("*"), project))
    assert [row.where for row in found] == ["evals/a.jsonl:1", "evals/b.csv:2"]
    assert list(project.dependencies) == ["evals/a.jsonl", "evals/b.csv"]


@pytest.mark.parametrize("settings", [{"encoding": "rot13"}, {"header": ["a", "A"]}, {"columns": {" ": "a"}}])
def test_a_bad_setting_is_refused(settings):
    with pytest.raises(ValidationError):
        TableSource(path="a.csv", **settings)


texts = st.text(max_size=8)
scalars = st.none() | st.booleans() | st.integers(-(10**17), 10**17) | texts
nested = st.recursive(scalars, lambda x: st.lists(x, max_size=3) | st.dictionaries(texts, x, max_size=3), max_leaves=5)
tables = st.lists(st.dictionaries(texts, nested, max_size=3), max_size=4)


@given(tables, st.booleans())
def test_what_a_json_or_yaml_writer_saved_comes_back(values, table, escaped):
    assert values("a.jsonl", "\n".join(json.dumps(row, ensure_ascii=escaped) for row in table)) == table
    assert values("a.json", json.dumps({"cases": table}, indent=1, ensure_ascii=escaped)) == table
    assert values("a.yaml", yaml.safe_dump(table, allow_unicode=not escaped)) == table
