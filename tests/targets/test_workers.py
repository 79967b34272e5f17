"""How calls share workers, in Python and in Node."""

import shutil
import sys

import pytest

from tests.support.workspace import numbered

PYTHON = """
import asyncio, os, time
open("loads.log", "a").write(".")
running = 0

async def answer(inputs):
    global running
    running += 1
    beside = running - 1
    await asyncio.sleep(0.1)
    if inputs["n"] in TROUBLED:
        TROUBLE
    await asyncio.sleep(0.2)
    running -= 1
    return {"text": "right", "pid": os.getpid(), "beside": beside}
"""
NODE = """
import fs from "node:fs";
fs.appendFileSync("loads.log", ".");
const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));
const block = (seconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000 * seconds);
let running = 0;

export async function answer(inputs) {
  const beside = running++;
  await sleep(0.1);
  if (TROUBLED.includes(inputs.n)) { TROUBLE; }
  await sleep(0.2);
  running--;
  return { text: "right", pid: process.pid, beside };
}
"""
TROUBLES = {
    "none": ("pass", ""),
    "hang": ("await asyncio.sleep(600)", "await sleep(600)"),
    "freeze": ("time.sleep(600)", "block(600)"),
    "crash": ("os._exit(9)", "process.exit(9)"),
    "long block": ("time.sleep(2)", "block(2)"),
    "short block": ("time.sleep(0.2)", "block(0.2)"),
}
ANY_ANSWER = [{"type": "regex", "pattern": "."}]
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
needs_forks = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux alone")
SLOW = (
    "import os, time\nopen('loads.log', 'a').write('.')\n%s\ndef answer(inputs):\n    time.sleep(0.2)\n    return %s\n"
)


@pytest.fixture(params=["python", pytest.param("node", marks=needs_node)])
def run(request, workspace):
    """Runs the app with some trouble in some cases, and gives each case's trial."""

    def run(trouble, troubled=(), cases=6, **settings):
        is_node = request.param == "node"
        file, source = ("app.mjs", NODE) if is_node else ("app.py", PYTHON)
        source = source.replace("TROUBLED", str(list(troubled))).replace("TROUBLE", TROUBLES[trouble][is_node])
        workspace.write(file, source)
        workspace.cases(numbered(cases))
        target = {request.param: f"{file}:answer"} | settings
        workspace.configure(target=target, graders=[{"type": "exact", "field": "text"}])
        return trials(workspace)

    return run


def trials(workspace):
    return [entry["trials"][0] for entry in workspace.record("--trials", "1")["cases"]]


def values(trials, name):
    return [trial["output"]["value"][name] for trial in trials]


def test_async_calls_run_side_by_side_after_one_import(run, workspace):
    done = run("none", cases=60)
    assert (len(set(values(done, "pid"))), workspace.read("loads.log")) == (1, ".")
    assert max(values(done, "beside")) > 16


def test_isolate_gives_each_running_case_its_own_process_and_import(run, workspace):
    done = run("none", isolate=True)
    assert set(values(done, "beside")) == {0}
    assert len(workspace.read("loads.log")) >= len(set(values(done, "pid")))


@pytest.mark.parametrize(
    ("trouble", "said"), [("hang", "`timeout` of 1 s"), ("freeze", "`timeout` of 1 s"), ("crash", "with code 9")]
)
def test_trouble_fails_its_own_case_and_no_neighbour(run, trouble, said):
    done = run(trouble, [2], timeout=60 if trouble == "crash" else 1)
    assert [trial["score"] for trial in done] == [1, 1, 0, 1, 1, 1]
    assert said in done[2]["error"]


def test_a_blocked_loop_is_the_latency_of_the_call_that_blocked_it(run):
    blocker, *neighbours = (trial["output"]["latency"] for trial in run("long block", [0]))
    assert max(neighbours) < blocker


def test_a_function_that_keeps_blocking_gets_a_process_to_each_call(run):
    done = run("short block", range(99), cases=44)
    assert {trial["score"] for trial in done} == {1}
    assert len(set(values(done, "pid"))) > 1


@needs_forks
@pytest.mark.parametrize("head", ["", "import numpy", "import logging; logging.basicConfig(filename='app.log')"])
def test_a_plain_function_has_many_processes_and_one_import(workspace, head):
    workspace.write("app.py", SLOW % (head, "os.getpid()"))
    workspace.cases(numbered(16))
    workspace.configure(graders=ANY_ANSWER)
    pids = {trial["output"]["value"] for trial in trials(workspace)}
    assert (len(pids) > 1, workspace.read("loads.log")) == (True, ".")


@pytest.mark.parametrize(
    "head",
    [
        "import sqlite3; held = sqlite3.connect('app.db')",
        "import socket; held = socket.socketpair()",
        "import threading; threading.Thread(target=time.sleep, args=[600]).start()",
        "import ctypes; c = ctypes.CDLL(None); c.pthread_create(ctypes.byref(ctypes.c_ulong()), None, c.pause, None)",
        "import fcntl; held = open('app.lock', 'a'); fcntl.flock(held, fcntl.LOCK_SH)",
    ],
    ids=["database", "connection", "thread", "native thread", "lock"],
)
def test_an_import_that_holds_something_is_not_shared(workspace, head):
    workspace.write("app.py", SLOW % (f"{head}\nIMPORTER = os.getpid()", "os.getpid() == IMPORTER"))
    workspace.cases(numbered(3))
    workspace.configure(graders=ANY_ANSWER)
    assert {trial["output"]["value"] for trial in trials(workspace)} == {True}


def test_imports_that_cannot_be_shared_stay_within_the_memory_limit(workspace, monkeypatch):
    monkeypatch.setattr("evalfence.clients.workers.pool._MOST_BYTES", 150 * 2**20)
    workspace.write("app.py", SLOW % ("held = open(__file__); weights = b'x' * 50 * 2**20", "'right'"))
    workspace.cases(numbered(16))
    workspace.configure()
    assert ({trial["score"] for trial in trials(workspace)}, workspace.read("loads.log")) == ({1}, "..")


def test_the_turns_of_a_conversation_reach_one_worker(workspace):
    count_turns = "turns.update([inputs['session_id']]) or str(turns[inputs['session_id']])"
    workspace.write("app.py", SLOW % ("import collections; turns = collections.Counter()", count_turns))
    turns = [{"message": "Hello", "expected": str(number)} for number in (1, 2, 3)]
    workspace.cases([{"id": f"c{n}", "n": n, "user_turns": turns} for n in range(24)])
    workspace.configure()
    assert {trial["score"] for trial in trials(workspace)} == {1}


def test_forks_draw_their_own_random_numbers(workspace):
    head = "import random, numpy.random\nown = random.Random()"
    workspace.write("app.py", SLOW % (head, "[own.random(), random.random(), numpy.random.random()]"))
    workspace.cases(numbered(12))
    workspace.configure(graders=ANY_ANSWER)
    assert len({number for trial in trials(workspace) for number in trial["output"]["value"]}) == 36


@pytest.mark.parametrize(
    ("kind", "suffix", "source"),
    [
        (
            "python",
            "py",
            "import os\nopen('pids.log', 'a').write(f'{os.getpid()} ')\ngrade = lambda output, case: True",
        ),
        pytest.param(
            "node",
            "cjs",
            "require('fs').appendFileSync('pids.log', `${process.pid} `); exports.grade = () => true",
            marks=needs_node,
        ),
    ],
    ids=["python", "node"],
)
def test_grader_files_share_their_workers(workspace, kind, suffix, source):
    for number in range(20):
        workspace.write(f"checks/check{number}.{suffix}", source)
    workspace.write("app.py", "answer = lambda inputs: 'right'")
    workspace.cases(numbered(10))
    workspace.configure(graders=[{"type": kind, "function": f"checks/check{n}.{suffix}:grade"} for n in range(20)])
    assert {trial["score"] for trial in trials(workspace)} == {1}
    # A busy machine starts more workers, but never as many as one for each file.
    assert len(set(workspace.read("pids.log").split())) < 20


def test_graders_in_two_folders_each_import_their_own_helpers(workspace):
    for folder in ("a", "b"):
        workspace.write(f"{folder}/helpers.py", f"NAME = {folder!r}")
        workspace.write(f"{folder}/check.py", f"import helpers\ngrade = lambda *_: helpers.NAME == {folder!r}")
    workspace.write("app.py", "answer = lambda inputs: 'right'")
    workspace.cases(numbered(1))
    workspace.configure(graders=[{"type": "python", "function": f"{folder}/check.py:grade"} for folder in "ab"])
    assert trials(workspace)[0]["score"] == 1
