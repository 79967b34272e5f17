"""The files in outputs/ were written by promptfoo 0.121.20 and Inspect 0.3.299, against a loopback model.

Paths and coloured tracebacks were then taken out.
"""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.integrations.record import Record, is_outage
from evalfence.records.trials import Case
from evalfence.targets.outputs.matching import Index
from tests.support.workspace import jsonl, numbered

WRITTEN = Path(__file__).parent / "outputs"


def own(workspace, rows, cases=None, name="outputs.jsonl"):
    workspace.cases(cases or numbered(2))
    workspace.write(name, rows if isinstance(rows, str) else jsonl(rows))
    workspace.configure(target={"outputs": name})


def answers(count, wrong=()):
    return [{"id": f"c{n}", "output": "wrong" if n in wrong else "right"} for n in range(count)]


def scores(run):
    return [[trial["score"] for trial in entry["trials"]] for entry in run["cases"]]


def test_a_table_gives_outputs_figures_and_trials_in_their_order(workspace):
    calls = '"[{""name"": ""find"", ""arguments"": {}}]"'
    header = "ID;Trial;Output;Latency;Cost;Input Tokens;tool_calls\n"
    own(workspace, header + f"c0;2;wrong;;;;\nc0;1;right;0.5;0.01;7;{calls}\nc1;1;;;;;\n", name="outputs.csv")
    run = workspace.record()
    assert scores(run) == [[1, 0], [0]]
    assert run["bill"]["target"] == {"calls": 0, "cost": 0}
    output = run["cases"][0]["trials"][0]["output"]
    assert (output["latency"], output["cost"], output["input_tokens"]) == (0.5, 0.01, 7)
    assert output["tool_calls"][0]["name"] == "find"


def test_cases_without_ids_are_found_by_their_inputs(workspace):
    cases = [{"n": 0, "expected": "zero"}, {"n": 1, "expected": "one"}]
    own(workspace, "N,output,note\n1,one,a\n0,nil,b\n0,zero,c\n", cases, "outputs.csv")
    assert scores(workspace.record()) == [[0, 1], [1]]


@pytest.mark.parametrize("value", [0, False, [1], {"a": 1}])
def test_any_json_value_is_an_output(workspace, value):
    own(workspace, [{"id": "a", "output": value}], [{"id": "a", "expected": value}])
    assert scores(workspace.record()) == [[1]]


def test_an_outage_is_unscored_and_any_other_error_fails(workspace):
    rows = [{"id": "c0", "error": "HTTP 503"}, {"id": "c1", "output": "right", "error": "KeyError: 503"}]
    own(workspace, [*rows, {"id": "c2", "output": None}, {"id": "c3", "output": "right", "error": ""}], numbered(4))
    assert scores(workspace.record_failing()) == [[None], [0], [0], [1]]


@pytest.mark.parametrize("error", ["no order 429 was found", "timed out after 30 s", "API error: 400 Bad Request"])
def test_an_app_s_own_failure_is_no_outage(error):
    assert not is_outage(error)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (answers(1), "cases.jsonl:2: case `c1`: outputs.jsonl has no output"),
        ([{"id": "c0", "answer": "right"}], "outputs.jsonl:1: the row has no `output`"),
        ([row | {"trial": 1} for row in answers(2) * 2], "twice, at outputs.jsonl:1 and at outputs.jsonl:3"),
        ([row | {"n": 0} for row in answers(2)], "outputs.jsonl:2 has a different `n`"),
        ([row | {"latency": "12 ms"} for row in answers(2)], "outputs.jsonl:1: `latency` is `12 ms`"),
        ([row | {"tool_calls": "refund()"} for row in answers(2)], "`tool_calls` is not JSON"),
        ([], "holds no outputs"),
    ],
)
def test_outputs_that_do_not_fit_the_cases_are_refused(workspace, rows, said):
    own(workspace, rows)
    assert said in workspace.refusal()


def test_one_output_cannot_serve_cases_that_differ(workspace):
    own(workspace, [{"lang": "en", "output": "x"}], [{"lang": "en", "q": q, "expected": "x"} for q in "ab"])
    assert "has no output with its id or its inputs" in workspace.refusal()
    own(workspace, [{"lang": "en", "q": "a", "output": "x"}], [{"lang": "en", "q": "a"}, {"lang": "en"}])
    workspace.configure(target={"outputs": "outputs.jsonl"}, graders=[{"type": "json_schema"}])
    assert "fits both this case and the one at cases.jsonl:1" in workspace.refusal()


def test_committed_outputs_are_compared_with_the_base_s(workspace):
    own(workspace, answers(20), numbered(20))
    workspace.commit()
    assert workspace.verdict("check", "--base", "HEAD")["verdict"] == "allow"
    workspace.write("outputs.jsonl", jsonl(answers(20, wrong=range(10))))
    assert workspace.verdict("check", "--base", "HEAD")["verdict"] == "block"


@pytest.mark.parametrize("outside", [False, True])
def test_outputs_that_git_lacks_never_stand_in_for_the_base_s(workspace, tmp_path_factory, outside):
    workspace.write(".gitignore", "outputs.jsonl")
    folder = tmp_path_factory.mktemp("elsewhere") if outside else Path()
    own(workspace, answers(20, wrong=range(10)), numbered(20), str(folder / "outputs.jsonl"))
    workspace.commit()
    assert workspace.verdict("check", "--base", "HEAD")["verdict"] == "block"
    assert "no baseline" in workspace.read("comment.md")


def promptfoo(workspace, **choice):
    workspace.write("results.json", (WRITTEN / "promptfoo.json").read_bytes())
    workspace.write("tests.yaml", (WRITTEN / "promptfooconfig.yaml").read_bytes())
    workspace.configure(
        cases={"path": "tests.yaml", "rows": "tests"},
        target={"outputs": "results.json", **choice},
        graders=[{"type": "regex", "pattern": "sorry", "negate": True}],
    )


@pytest.mark.parametrize(("prompt", "first"), [("plain", "hello"), (2, "Please: hello")])
def test_promptfoo_s_repeats_are_trials_of_the_tests_in_its_own_file(workspace, prompt, first):
    promptfoo(workspace, prompt=prompt)
    run = workspace.record()
    assert scores(run) == [[1, 1], [1, 0], [None, None], [0, 0], [1, 1], [1, 1], [1, 1]]
    hello, tool = (run["cases"][n]["trials"][0]["output"] for n in (0, 5))
    assert (hello["value"], hello["input_tokens"], hello.get("cost")) == (first, 20, None)
    assert tool["tool_calls"] == [{"name": "find_order", "arguments": {"number": 17}}]


@pytest.mark.parametrize("choice", [{}, {"prompt": "rude"}, {"prompt": 0}])
def test_several_prompts_are_listed_until_one_is_picked(workspace, choice):
    promptfoo(workspace, **choice)
    said = workspace.refusal()
    assert "1. plain" in said
    assert "2. polite" in said


def inspect(workspace, name, content=None):
    workspace.write(name, content or (WRITTEN / name).read_bytes())
    targets = {"hello": "hello", "flaky": "flaky", "outage": "outage", "bad": "bad", 5: "early next week"}
    workspace.cases([{"id": key, "target": target} for key, target in targets.items()])
    cases = {"path": "cases.jsonl", "columns": {"expected": "target"}}
    workspace.configure(cases=cases, target={"outputs": "inspect.*"}, graders=[{"type": "contains"}])


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspect_s_epochs_are_trials(workspace, name):
    inspect(workspace, name)
    hello, flaky, *rest = scores(workspace.record())
    assert [hello, sorted(flaky), *rest] == [[1, 1], [0, 1], [None, None], [0, 0], [1, 1]]


def test_the_logs_of_two_runs_are_never_mixed(workspace):
    inspect(workspace, "inspect.eval")
    inspect(workspace, "inspect.json")
    assert "given twice, at inspect.eval: sample hello and at inspect.json: sample hello" in workspace.refusal()


@pytest.mark.parametrize(
    ("change", "said"), [({"status": "cancelled"}, "status is `cancelled`"), ({"samples": [{}]}, "not laid out as")]
)
def test_an_unfinished_or_edited_log_is_refused(workspace, change, said):
    inspect(workspace, "inspect.json", json.dumps(json.loads((WRITTEN / "inspect.json").read_bytes()) | change))
    assert said in workspace.refusal()


@pytest.mark.parametrize("damage", [lambda data: data[:9000], lambda data: data[:5000] + bytes(3000) + data[8000:]])
def test_a_damaged_archive_is_refused(workspace, damage):
    inspect(workspace, "inspect.eval", damage((WRITTEN / "inspect.eval").read_bytes()))
    assert "inspect.eval: this Inspect log is cut off or damaged" in workspace.refusal()


@given(st.lists(st.text("ab 1.\n", max_size=4), unique=True, min_size=1).flatmap(st.permutations))
def test_each_case_gets_the_output_for_its_own_inputs(texts):
    index = Index([Record(text, "", {"Q": text}, None) for text in texts], "outputs")
    for text in sorted(texts):
        assert [record.where for record in index.trials(Case("hash", {"q": text}))] == [text]


@pytest.mark.parametrize("key", ["id", "question"])
@pytest.mark.parametrize("column", ["output", "Reply"])
def test_one_table_serves_as_the_cases_and_their_outputs(workspace, key, column):
    def write(answer):
        workspace.cases([{key: f"q{n}", "n": n, "expected": "right", column: answer} for n in range(8)])

    workspace.configure(target={"outputs": {"path": "cases.jsonl", "columns": {"output": column}}})
    write("right")
    assert column not in workspace.record()["cases"][0]["case"]["inputs"]
    write("wrong")
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["change"]) == ("block", -1)
