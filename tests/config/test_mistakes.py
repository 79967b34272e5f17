"""A mistake in the user's files is named, with its line, before any call."""

import pytest

from tests.support.workspace import app, numbered

START = "name: suite\ncases: cases.jsonl\ntarget:\n  python: app.py:answer\n"
GRADED = START + "graders:\n  - type: exact\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (START + "grader:\n  - type: exact\n", "evalfence.yaml:5: unknown key `grader`. Did you mean `graders`?"),
        (START + "  graders:\n    - type: exact\n", "evalfence.yaml:5: unknown key `graders`"),
        (START, "cases.jsonl:1: case `c0`: no grader counts for it"),
        (START + "graders:\n  - type: exakt\n", "evalfence.yaml:6: unknown type `exakt`. Did you mean `exact`?"),
        (START + "graders:\n  - exact\n", "evalfence.yaml:6: expected `key: value` pairs"),
        (GRADED + "    feild: total\n", "evalfence.yaml:7: unknown key `feild`. Did you mean `field`?"),
        (GRADED + "    field: $.a[\n", "evalfence.yaml:7: `$.a[` is not a JMESPath expression"),
        (GRADED + "    extract: (\n", "evalfence.yaml:7: `(` is not a regular expression"),
        (GRADED + "    categories: [al]\n", "evalfence.yaml:7: no case has the category `al`. Did you mean `all`?"),
        (GRADED + "gate:\n  min_score: 80\n", "evalfence.yaml:8: `min_score` is 80"),
        (GRADED + "gate:\n  categories:\n    alll: {min_score: 1}\n", "evalfence.yaml:9: no case has the category"),
        (GRADED + "name: again\n", "evalfence.yaml:7: the key `name` is already on line 1"),
        (GRADED.replace("python:", "pyton:"), "evalfence.yaml:3: `target` needs exactly one of these keys"),
        (GRADED.replace("app.py:answer", "ap.py:answer"), "evalfence.yaml:3: ap.py: cannot be read"),
        (GRADED.replace(":answer", ""), "Write it as `file.py:function`"),
        (GRADED.replace(":answer", ":anser"), "app.py has no function `anser`. Did you mean `answer`?"),
        (GRADED.replace("name: suite\n", ""), "`name` is missing"),
        (GRADED.replace("python: app.py:answer", "http: http://localhost/{{ n }}"), "not filled in the URL"),
        (GRADED.replace("python: app.py:answer", "{http: '${URL}', body: {key: '${KEY}'}}"), "`${KEY}` is not filled"),
        ("", "evalfence.yaml:1: expected `key: value` pairs"),
    ],
)
def test_a_mistake_in_the_config(workspace, text, said):
    workspace.cases(numbered(2))
    workspace.write("app.py", app("'right'"))
    workspace.write("evalfence.yaml", text)
    assert said in workspace.refusal()


def test_a_variable_that_one_case_lacks_is_named_before_any_call(workspace, model):
    workspace.cases([*numbered(2, text="a"), {"id": "last", "txt": "a", "expected": "a"}])
    workspace.prompted(model, "{{ text }}")
    assert "cases.jsonl:3: case `last`: prompt.md needs a value" in workspace.refusal()
    assert not model.requests


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("a\n{# b", "prompt.md:2: not a valid"),
        ("{{ expected }}", "lacks"),
        ("Double {n}.", "Write `{{ n }}`"),
        ("{{ n.conjugate }}", "lacks: 'conjugate'"),
        ("{{ range }}", "lacks: '"),
    ],
)
def test_a_mistake_in_the_prompt(workspace, model, prompt, said):
    workspace.cases(numbered(1))
    workspace.prompted(model, prompt)
    assert said in workspace.refusal()


def test_a_case_with_nothing_to_compare_with_is_refused(workspace):
    workspace.cases([{"n": 1}])
    workspace.write("app.py", app("'right'"))
    workspace.configure()
    assert "nothing to compare with" in workspace.refusal()


def test_a_failed_check_leaves_no_earlier_verdict_behind(workspace):
    workspace.write("verdict.json", '{"verdict": "allow"}')
    assert "no such file" in workspace.refusal("check", "--json", "verdict.json")
    assert not (workspace.folder / "verdict.json").exists()


def test_a_crash_is_neither_an_allow_nor_a_block(workspace, monkeypatch):
    monkeypatch.setattr("evalfence.cli.invocation.load_suite", lambda *_: 1 / 0)
    assert workspace.call("check").code == 3
    assert workspace.call("check", "--no-such-flag").code == 2
