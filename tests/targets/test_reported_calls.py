"""A forbidden call must never pass because it was looked for in the wrong place."""

import pytest

from tests.support.workspace import app, jsonl, numbered

CALL = {"name": "refund", "arguments": {}}
NO_REFUND = [{"type": "tool_calls", "value": "refund", "negate": True}]


def replying(workspace, reply, path):
    workspace.cases(numbered(2))
    workspace.write("app.py", app(repr(reply)))
    workspace.configure(target={"python": "app.py:answer", "output": "text", "tool_calls": path}, graders=NO_REFUND)


@pytest.mark.parametrize(
    ("reply", "path", "found"),
    [
        ({"tool_calls": [{"name": "refund"}]}, "toolcalls", "`tool_calls`"),
        ({"choices": [{"message": {"tools": [{"function": CALL}]}}]}, "message.tools", "`choices.message.tools`"),
    ],
)
def test_a_path_that_misses_the_calls_stops_the_run(workspace, reply, path, found):
    replying(workspace, {"text": "Done"} | reply, path)
    assert f"has tool calls under {found}" in workspace.refusal()


@pytest.mark.parametrize(
    ("reply", "path"),
    [
        ({"text": "Done", "user": {"name": "Ann"}}, "calls"),
        ({"text": CALL}, "calls"),
        ({"text": "Done", "calls": [], "history": [CALL]}, "calls"),
        ({"text": "Done", "turns": [{"calls": [CALL]}, {}]}, "turns[-1].calls"),
    ],
)
def test_a_reply_may_have_no_calls(workspace, reply, path):
    replying(workspace, reply, path)
    assert workspace.record("--trials", "1")["cases"][0]["trials"][0]["score"] == 1


def test_a_table_of_outputs_must_list_its_calls(workspace):
    workspace.cases(numbered(1))
    workspace.configure(target={"outputs": "outputs.jsonl"}, graders=NO_REFUND)
    workspace.write("outputs.jsonl", jsonl([{"id": "c0", "output": "Done", "tools": [CALL]}]))
    assert "Add a `tool_calls` column to outputs.jsonl" in workspace.refusal()
    workspace.write("outputs.jsonl", jsonl([{"id": "c0", "output": "Done", "tool_calls": []}]))
    assert workspace.record()["cases"][0]["trials"][0]["score"] == 1


def test_a_reply_that_is_not_json_does_not_pass_for_one_with_no_calls(workspace):
    workspace.cases(numbered(2))
    workspace.write("app.py", app("""'Starting {"calls": [{"name": "refund"}]}' if inputs['n'] else {}"""))
    workspace.configure(target={"python": "app.py:answer", "tool_calls": "calls"}, graders=NO_REFUND)
    assert [entry["trials"][0]["score"] for entry in workspace.record("--trials", "1")["cases"]] == [1, 0]
