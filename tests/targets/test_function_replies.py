"""What functions are given and return, as people write them, and what their neighbours must not change."""

import shutil

import pytest

from tests.support.workspace import numbered

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
ANY_ANSWER = [{"type": "regex", "pattern": "."}]


def trials(workspace, file, source, cases, graders=ANY_ANSWER, **target):
    """Runs the file's `answer` once on each of so many cases, which are numbered in `n`."""
    language = "python" if file.endswith(".py") else "node"
    workspace.write(file, source)
    workspace.cases(numbered(cases))
    workspace.configure(target={language: f"{file}:answer"} | target, graders=graders)
    return [entry["trials"][0] for entry in workspace.record_failing("--trials", "1")["cases"]]


def values(trials):
    return [trial["output"]["value"] if "output" in trial else trial["error"] for trial in trials]


def test_a_reply_is_read_before_the_next_call_can_change_it(workspace):
    source = """
import asyncio
reply, waiting = {}, []

async def answer(n):
    waiting.append(asyncio.Event())
    if len(waiting) == 3:  # all go on in one turn of the loop
        for event in waiting:
            asyncio.get_running_loop().call_soon(event.set)
    await waiting[-1].wait()
    reply["n"] = n
    return reply
"""
    assert values(trials(workspace, "app.py", source, 3)) == [{"n": 0}, {"n": 1}, {"n": 2}]


def test_workers_do_not_share_a_scratch_folder_from_the_import(workspace):
    source = """
import os, tempfile
scratch = tempfile.TemporaryDirectory(dir=".")
made_by = os.getpid()

def answer(n):
    return made_by == os.getpid()
"""
    assert values(trials(workspace, "app.py", source, 1)) == [True]


def test_a_crash_is_seen_while_a_child_of_the_app_holds_the_pipes(workspace, monkeypatch):
    monkeypatch.setattr("evalfence.clients.workers.worker._WATCH_SECONDS", 0.02)
    source = """
import os, subprocess, sys

def answer(n):
    if n == 2:
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        os._exit(7)
    return "right"
"""
    assert values(trials(workspace, "app.py", source, 3, timeout=30))[2].startswith("the process ended")


def test_python_replies_hold_the_usual_types(workspace):
    source = """
import argparse, dataclasses, pathlib, types, uuid
import pydantic
argparse.ArgumentParser().parse_args()

class Source(pydantic.BaseModel):
    id: uuid.UUID
    url: pydantic.HttpUrl
    tags: set[str]
    score: float

@dataclasses.dataclass
class Page:
    path: pathlib.Path
    settings: types.MappingProxyType

def answer(n):
    if n == 0:
        return Source(id=uuid.UUID(int=0), url="http://a.test/", tags={"b", "c", "a"}, score=float("nan"))
    if n == 1:
        return Page(pathlib.Path("a.md"), types.MappingProxyType({"k": 3}))
    if n == 2:
        return (word for word in ["right"])
    raise ExceptionGroup("in a task group", [KeyError("the cause")])
"""
    model, page, stream, group = values(trials(workspace, "app.py", source, 4))
    zeros = "00000000-0000-0000-0000-000000000000"
    assert model == {"id": zeros, "url": "http://a.test/", "tags": ["a", "b", "c"], "score": "nan"}
    assert page == {"path": "a.md", "settings": {"k": 3}}
    assert "`generator`; read it to its end" in stream
    assert group.startswith("KeyError: 'the cause'")


@needs_node
def test_no_node_reply_is_graded_as_an_empty_object(workspace):
    source = """
class Result {
  #text = "right";
  get text() { return this.#text; }
  get object() { throw new Error("no schema was given"); }
  get loop() { return globalThis; }
}
const replies = [
  () => Object.assign(new Result(), { steps: [new Result()] }),
  () => ({ tokens: 3n, vector: new Float32Array([1]), fault: new RangeError("far"), field: { value() {} } }),
  function* () { yield "right"; },
  () => new Error("returned"),
  () => ({ toJSON() {} }),
  () => (Promise.reject(new Error("never awaited")), "right"),
];
export const answer = ({ n }) => replies[n]();
"""
    result, mixed, stream, error, nothing, rejected = values(trials(workspace, "app.mjs", source, 6))
    assert result == {"text": "right", "steps": [{"text": "right"}]}
    assert mixed == {"tokens": 3, "vector": [1], "fault": "RangeError: far", "field": {}}
    assert "a Generator; read it to its end" in stream
    assert error.startswith("Error: returned")
    assert "returned nothing" in nothing
    assert rejected.startswith("Error: never awaited")


@needs_node
def test_a_rejection_that_the_app_handles_fails_no_case(workspace):
    source = """
process.on("unhandledRejection", console.error);
export const answer = () => (Promise.reject(new Error("the analytics are down")), "right");
"""
    assert values(trials(workspace, "app.mjs", source, 1)) == ["right"]


def test_a_parameter_for_text_is_never_given_all_the_inputs(workspace):
    workspace.write("app.py", "def answer(question: str): return f'You asked {question}'")
    workspace.cases(numbered(1))
    workspace.configure(target={"python": "app.py:answer"}, graders=ANY_ANSWER)
    assert "takes `question`, but the case's inputs are ['n']" in workspace.call("run").printed


@pytest.mark.parametrize("path", ["calls", "steps.toolCalls", "steps[].toolcalls[]", "toolCalls"])
def test_a_path_that_finds_an_empty_list_does_not_hide_a_call(workspace, path):
    steps = [{"toolCalls": [{"toolName": "refund", "input": {}}]}, {"toolCalls": []}]
    reply = {"text": "Done", "toolCalls": [], "steps": steps}  # as the Vercel AI SDK gives it
    workspace.write("app.py", f"def answer(n): return {reply}")
    workspace.cases(numbered(1))
    workspace.configure(target={"python": "app.py:answer", "output": "text", "tool_calls": path})
    assert "has tool calls under `steps.toolCalls`" in workspace.refusal()


def test_a_grader_may_take_the_output_alone_and_two_scores_are_no_pair(workspace):
    source = """
def answer(n): return "right" if n else "half"
def has_both(output): return [True, False] if output == "half" else (True, "has both")
"""
    graders = [{"type": "python", "function": "app.py:has_both"}]
    half, *whole = trials(workspace, "app.py", source, 12, graders)
    assert half["score"] is None
    assert {trial["score"] for trial in whole} == {1}


@pytest.mark.parametrize(("expected", "code"), [("a, b", 2), ("b;z", 2), ('["a, b"]', 0), ("Paris, France", 0)])
def test_several_ids_in_one_cell_are_not_taken_for_one(workspace, expected, code):
    workspace.write("app.py", "def answer(n): return {'ids': ['a', 'b', 'Paris', 'Paris, France']}")
    workspace.cases([{"n": 0, "expected": "a"}, {"n": 1, "expected": expected}])
    workspace.configure(target={"python": "app.py:answer", "context": "ids"}, graders=[{"type": "retrieval"}])
    done = workspace.call("run", "--trials", "1")
    assert done.code == code
    assert ("seems to list several" in done.printed) == (code == 2)
