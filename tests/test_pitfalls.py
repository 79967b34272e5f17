"""Faults that users of other eval tools have reported, each tried through the command line."""

import re

import pytest

from tests.support.model_server import error, last_text
from tests.support.workspace import app, jsonl, numbered


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", "q,expected\na,b\nc,d,e\nf,g\n", r"a.csv:3: .*3 fields.* 2"),
        ("a.csv", "q,r,expected\na,b,c\nd,e\nf,g,h\n", r"a.csv:3: .*2 fields.* 3"),
        ("a.jsonl", jsonl(numbered(5000)) + '\n{"n": 1,, "expected": 2}\n', r"a.jsonl:5002"),
        ("a.yaml", "- id: a\n  q: 1\n  expected: x\n  q: 2\n", r"a.yaml:4: .*line 2"),
        ("a.csv", "id,q,expected\nx,a,b\ny,c,d\nx,e,f\n", r"a.csv:4: .*(a.csv:|line )2"),
    ],
    ids=["long row", "short row", "typo far down", "repeated key", "repeated id"],
)
def test_a_broken_case_file_is_refused_with_its_true_lines_before_any_call(workspace, model, name, content, said):
    workspace.write(name, content)
    workspace.prompted(model, "Go.", cases=name)
    assert re.search(said, workspace.refusal())
    assert not model.requests


@pytest.mark.parametrize(("value", "text"), [(0, "0"), (False, "false"), ("", ""), ([], "[]"), ([1, 2], "[1, 2]")])
def test_an_empty_or_compound_input_is_one_case_and_reaches_the_model(workspace, model, value, text):
    model.reply = lambda body: last_text(body).strip("<>")
    workspace.cases([{"q": value, "expected": value}])
    workspace.prompted(model, "<{{ q }}>")
    (entry,) = workspace.record("--trials", "1")["cases"]
    assert (last_text(model.requests[0]), entry["trials"][0]["score"]) == (f"<{text}>", 1)


@pytest.mark.parametrize("value", [0, False, ""])
def test_an_empty_value_on_a_grader_is_compared_and_not_passed_over(workspace, value):
    workspace.cases(numbered(1))
    workspace.write("app.py", app("'right'"))
    workspace.configure(graders=[{"type": "exact", "value": value}])
    assert workspace.record_failing()["cases"][0]["trials"][0]["score"] == 0


@pytest.mark.parametrize("text", ["no", "010", "1.10", "12:30", "2027-01-02"])
def test_a_bare_yaml_input_reaches_the_model_as_typed(workspace, model, text):
    workspace.write("cases.yaml", f"- q: {text}\n  expected: {text}\n")
    workspace.prompted(model, "{{ q }}", cases="cases.yaml")
    assert workspace.record()["cases"][0]["trials"][0]["output"]["value"] == text


def test_each_trial_and_each_list_of_tools_has_its_own_place_in_the_cache(workspace, model):
    def calls_with(*tools):
        workspace.prompted(model, "{{ n }}", target={"tools": [{"name": name, "parameters": {}} for name in tools]})
        workspace.record_failing()
        return len(model.requests)

    workspace.cases(numbered(1))
    assert [calls_with("find"), calls_with("find"), calls_with("find", "refund")] == [3, 3, 6]


@pytest.mark.usefixtures("quick_retries")
def test_a_negated_check_whose_model_is_down_gives_no_baseline(workspace, model):
    model.reply = lambda _: error(500, "boom")
    workspace.cases(numbered(2))
    workspace.write("app.py", app("'anything'"))
    workspace.configure(graders=[{"type": "similar", "model": "openai/e", "base_url": model.url, "negate": True}])
    assert workspace.call("run", "--out", "baseline.json").code == 3
    assert not (workspace.folder / "baseline.json").exists()


def test_a_spent_quota_stops_the_run_at_once(workspace, model):
    model.reply = lambda _: error(429, "insufficient_quota", "You exceeded your current quota")
    workspace.cases(numbered(50))
    workspace.prompted(model, "{{ n }}")
    done = workspace.call("run", "--concurrency", "1")
    assert (done.code, len(model.requests)) == (3, 1)
    assert "quota" in done.printed
