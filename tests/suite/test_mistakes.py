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
        (START, "cases.jsonl:1: case `c0`: no grader counts towards its score"),
        (START + "graders:\n  - type: exakt\n", "evalfence.yaml:6: unknown type `exakt`. Did you mean `exact`?"),
        (GRADED.replace(" suite", ""), "evalfence.yaml:1: `name` is empty"),
        ("", "expected `key: value` pairs, but found nothing"),
        (START + "graders:\n  - exact\n", "evalfence.yaml:6: expected `key: value` pairs"),
        (START + "graders:\n  type: exact\n", "Write a list"),
        (START + "graders:\n  - type: not-contains\n", "`negate: true`"),
        (START + "graders:\n  - {type: contains, any: [a]}\n", "`match: any`"),
        (START + "graders:\n  - {type: contains, value: '{{ n }}', negate: true}\n", "`value` is not a template"),
        (GRADED.replace("cases.jsonl", "[{n: 1}]"), "Cases go in a file"),
        (GRADED.replace("cases.jsonl", "."), "is a folder"),
        (GRADED.replace("python: app.py:answer", "http: {url: 'http://localhost'}"), "`http` takes the URL itself"),
        (
            GRADED.replace("python: app.py:answer", "{http: '${URL}', headers: {A: Bearer $KEY}}"),
            "`$KEY` would be sent",
        ),
        (GRADED.replace("python: app.py:answer", "{http: '${URL}', headers: {A: '${env:KEY}'}}"), "Write a variable"),
        (GRADED.replace("python: app.py:answer", "command: MODE=eval node app.js"), "Start the command with `env`"),
        (GRADED.replace("python: app.py:answer", "{model: openai/m, prompt: 'Say {{ n }}'}"), "names a template file"),
        pytest.param(GRADED + f"    field: {'(' * 3000}a{')' * 3000}\n", "not a JMESPath", id="deep field"),
        pytest.param(GRADED + f"    extract: {'(' * 3000}a{')' * 3000}\n", "nested too deeply", id="deep pattern"),
        (GRADED + "    feild: total\n", "evalfence.yaml:7: unknown key `feild`. Did you mean `field`?"),
        (GRADED + "    field: $.a[\n", "evalfence.yaml:7: `$.a[` is not a JMESPath expression"),
        (GRADED + "    extract: (\n", "evalfence.yaml:7: `(` is not a regular expression"),
        (GRADED + "    categories: [al]\n", "evalfence.yaml:7: no case has the category `al`. Did you mean `all`?"),
        (GRADED + "gate:\n  min_score: 80\n", "evalfence.yaml:8: `min_score` is 80"),
        (GRADED + "gate:\n  categories:\n    alll: {min_score: 1}\n", "evalfence.yaml:9: no case has the category"),
        (GRADED + "name: again\n", "evalfence.yaml:7: the key `name` is already on line 1"),
        (GRADED.replace("python:", "pyton:"), "evalfence.yaml:3: `target` needs exactly one of these keys"),
        (GRADED.replace("app.py:answer", "ap.py:answer"), "evalfence.yaml:3: ap.py: the file cannot be read"),
        (GRADED.replace(":answer", ""), "Write it as `file.py:function`"),
        (GRADED.replace("app.py:answer", "shop.app.answer"), "Write it as `file.py:function`"),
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
        ("a\n{# b", "prompt.md:2: this is not a valid"),
        ("{{ expected }}", "a target never sees"),
        pytest.param("{{ " + "(" * 3000 + "n" + ")" * 3000 + " }}", "prompt.md:1: the template is nested", id="deep"),
        ("{{ 'a' * 10 ** 12 }}", "limit of 64,000,000 characters"),
        ("{% set a = 'a' * 10 ** 6 %}{% for _ in range(99) %}{{ a }}{% endfor %}", "limit of 64,000,000"),
        ("{% set s = namespace(a='a') %}{% for _ in range(28) %}{% set s.a = s.a ~ s.a %}{% endfor %}", "limit of"),
        ("{{ 9 ** (9 ** 9) }}", "grows too large"),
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


def test_a_crash_is_neither_an_allow_nor_a_block(workspace, monkeypatch):
    monkeypatch.setattr("evalfence.cli.invocation.load_suite", lambda *_: 1 / 0)
    assert workspace.call("check").code == 3
    assert workspace.call("check", "--no-such-flag").code == 2


@pytest.mark.parametrize(
    "prompt",
    [
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(40) }}",
        "{% include 'endless.md' %}",
    ],
)
def test_a_prompt_that_would_never_end_is_stopped(workspace, model, monkeypatch, prompt):
    monkeypatch.setattr("evalfence.files.sandbox.RENDER_SECONDS", 0.05)
    workspace.write("endless.md", "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}")
    workspace.cases(numbered(1))
    workspace.prompted(model, prompt)
    assert "prompt.md cannot be filled in: it takes over the limit" in workspace.refusal()


@pytest.mark.parametrize(
    ("judge", "said"),
    [
        ("rubric: rubrics/tone.md", '{% include "rubrics/tone.md" %}'),
        ("criteria: [{name: tone, rubric: tone.txt}]", "takes the text itself"),
        ("rubric: Polite?\nexamples: [{question: a, output: b, label: pass}]", "put its inputs under `inputs`"),
    ],
)
def test_a_mistake_in_a_judge(workspace, judge, said):
    workspace.write("judge.yaml", f"model: openai/m\n{judge}\n")
    workspace.write("labels.csv", "output,label\na,pass\n")
    assert said in workspace.refusal("calibrate", "judge.yaml", "--labels", "labels.csv")


@pytest.mark.parametrize(
    ("name", "content", "ending"),
    [
        ("labels.csv", "output,label\né,pass\n".encode("cp1252"), "Save it as UTF-8."),
        ("labels.csv", "output,label,label\na,pass,pass\n", "Rename one."),
        ("labels.json", '{"a": [{"output": 1}], "b": [{"output": 2}]}', "Make it a list."),
    ],
)
def test_advice_on_labels_names_no_setting_that_calibrate_lacks(workspace, name, content, ending):
    workspace.write("judge.yaml", "model: openai/m\nrubric: Polite?\n")
    workspace.write(name, content)
    assert workspace.refusal("calibrate", "judge.yaml", "--labels", name).strip().endswith(ending)


def test_a_mistake_in_an_included_file_is_named_by_that_file(workspace, model):
    workspace.cases(numbered(1))
    workspace.write("rules.md", "Be brief.\n{{ n")
    workspace.prompted(model, "{% include 'rules.md' %}")
    assert "rules.md:2: this is not a valid Jinja template" in workspace.refusal()


@pytest.mark.parametrize(("prompt", "warned"), [("Classify the ticket.", True), ("Classify {{ n }}.", False)])
def test_a_prompt_that_leaves_out_the_inputs_is_warned_of(workspace, model, prompt, warned):
    workspace.cases(numbered(2))
    workspace.prompted(model, prompt)
    assert ("the same request" in workspace.call("run").printed) == warned
