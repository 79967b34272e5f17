"""The context in recorded outputs, and the results of tools."""

import json
from pathlib import Path

import pytest

from evalfence.targets.function import PythonSettings
from tests.support.workspace import jsonl

WRITTEN = Path(__file__).parent / "outputs"
RECALL = [{"type": "retrieval"}]


def first_outputs(run):
    return [entry["trials"][0].get("output", {}) for entry in run["cases"]]


@pytest.mark.parametrize(
    ("name", "content", "path"),
    [
        ("t.csv", 'q,expected,output,Found Docs\n1,a,ok,"[""a""]"\n2,a,ok,\n', "Found Docs"),
        ("t.csv", 'q,expected,output,context\n1,a,ok,"[{""n"": ""a""}]"\n2,a,ok,[]\n', "context[].n"),
        (
            "t.jsonl",
            jsonl({"q": len(docs), "expected": "a", "output": "ok", "trace": {"docs": docs}} for docs in (["a"], [])),
            "trace.docs",
        ),
    ],
)
def test_a_tables_context_is_graded_and_is_no_input(workspace, name, content, path):
    workspace.write(name, content)
    workspace.configure(cases=name, target={"outputs": name, "context": path}, graders=RECALL)
    run = workspace.record()
    assert [output["context"] for output in first_outputs(run)] == [["a"], []]
    assert [list(entry["case"]["inputs"]) for entry in run["cases"]] == [["q"], ["q"]]
    assert [entry["trials"][0]["score"] for entry in run["cases"]] == [1, 0]


def test_a_column_named_context_stays_an_input_until_the_target_names_it(workspace):
    workspace.write("t.csv", "context,expected,output\nA passage.,ok,ok\n")
    workspace.configure(cases="t.csv", target={"outputs": "t.csv"})
    assert workspace.record()["cases"][0]["case"]["inputs"] == {"context": "A passage."}
    workspace.configure(cases="t.csv", target={"outputs": "t.csv"}, graders=RECALL)
    assert "Set the target's `context`" in workspace.refusal()
    workspace.configure(cases="t.csv", target={"outputs": "t.csv", "context": "docs"}, graders=RECALL)
    assert "t.csv:2: this output has nothing at `context: docs`" in workspace.refusal()


def test_promptfoo_and_inspect_give_the_context_in_their_metadata(workspace):
    promptfoo = json.loads((WRITTEN / "promptfoo.json").read_text())
    for row in promptfoo["results"]["results"]:
        (row.get("response") or {})["metadata"] = {"docs": ["a"]}
    inspect = json.loads((WRITTEN / "inspect.json").read_text())
    for sample in inspect["samples"]:
        sample["metadata"] = {"docs": ["a"]}
    for log, choice in ((promptfoo, {"prompt": "plain"}), (inspect, {})):
        workspace.write("log.json", json.dumps(log))
        target = {"outputs": "log.json", "context": "metadata.docs"} | choice
        workspace.configure(cases="log.json", target=target, graders=[{"type": "retrieval", "value": "a"}])
        contexts = [output["context"] for output in first_outputs(workspace.record()) if output]
        assert contexts
        assert all(context == ["a"] for context in contexts)


@pytest.mark.parametrize(
    ("path", "messages"),
    [
        ("messages", [{"name": "a", "result": "one"}, {"name": "b", "output": 0}]),
        (
            "messages[].tool_calls[]",
            [
                {"tool_calls": [{"id": "1", "function": {"name": "a"}}, {"id": "2", "name": "b", "args": {}}]},
                {"role": "tool", "tool_call_id": "2", "content": 0},
                {"role": "tool", "tool_call_id": "1", "content": "one"},
            ],
        ),
        (
            "messages[].content[] | [?type == 'tool_use']",
            [
                {"content": [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in "ab"]},
                {"content": [{"tool_use_id": "a", "content": "one"}, {"tool_use_id": "b", "content": 0}]},
            ],
        ),
        (
            "messages[?name]",
            [
                *({"id": f"fc_{name}", "call_id": name, "name": name} for name in "ab"),
                {"call_id": "a", "output": "one"},
                {"call_id": "b", "output": 0},
            ],
        ),
        (
            "messages[?type == 'tool-call']",
            [
                *({"type": "tool-call", "toolCallId": name, "toolName": name, "input": {}} for name in "ab"),
                {"type": "tool-result", "toolCallId": "a", "output": "one"},
                {"type": "tool-result", "toolCallId": "b", "output": 0},
            ],
        ),
    ],
    ids=["beside the call", "openai and langchain", "anthropic", "responses", "vercel"],
)
def test_each_call_gets_its_own_result(path, messages):
    output = PythonSettings(python="app.py:answer", tool_calls=path).read({"messages": messages}, None)
    assert ([call.name for call in output.tool_calls], output.tool_results) == (["a", "b"], ("one", 0))
