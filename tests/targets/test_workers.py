"""How calls share workers, in Python and in Node.

Calls that must overlap `meet`: each waits until so many have come, in whichever process. A call blocks its loop by
moving the worker's clock, which otherwise stands still, so that a busy machine never looks like a blocked loop.
"""

import shutil
import sys

import pytest

from tests.support.workspace import numbered

PYTHON = """
import asyncio, os, time
open("loads.log", "a").write(".")
running = now = 0
time.perf_counter = lambda: now

def block(seconds):
    global now
    now += seconds

async def meet(name, count):
    open(name, "a").write(".")
    while os.path.getsize(name) < count:
        await asyncio.sleep(0.005)

async def answer(inputs):
    global running
    n, beside = inputs["n"], running
    running += 1
    STEPS
    running -= 1
    return {"text": "right", "pid": os.getpid(), "beside": beside}
"""
NODE = """
import fs from "node:fs";
fs.appendFileSync("loads.log", ".");
let running = 0;
let now = Math.ceil(performance.now());
performance.now = () => now;

const block = (seconds) => (now += 1000 * seconds);
const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));

async function meet(name, count) {
  fs.appendFileSync(name, ".");
  while (fs.statSync(name).size < count) await sleep(0.005);
}

export async function answer({ n }) {
  const beside = running++;
  STEPS;
  running--;
  return { text: "right", pid: process.pid, beside };
}
"""
# In Python and in Node.
TROUBLES = {
    "hang": ("await asyncio.sleep(600)", "await sleep(600)"),
    "freeze": ("time.sleep(600)", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600_000)"),
    "crash": ("os._exit(9)", "process.exit(9)"),
}
PLAIN = """
import os, time
open("loads.log", "a").write(".")
{head}

def answer(inputs):
    open("met", "a").write(".")
    while os.path.getsize("met") < {meeting}:
        time.sleep(0.005)
    return {answer}
"""
ANY_ANSWER = [{"type": "regex", "pattern": "."}]
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
needs_forks = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux alone")


@pytest.fixture(params=["python", pytest.param("node", marks=needs_node)])
def language(request):
    return request.param


@pytest.fixture
def run(language, workspace):
    """Runs an async app whose calls take these steps, and gives each case's trial."""

    def run(*steps, cases, flags=(), **settings):
        file, source = ("app.mjs", NODE) if language == "node" else ("app.py", PYTHON)
        line_end = ";\n" if language == "node" else "\n    "
        workspace.write(file, source.replace("STEPS", line_end.join(steps)))
        workspace.cases(numbered(cases))
        target = {language: f"{file}:answer"} | settings
        workspace.configure(target=target, graders=[{"type": "exact", "field": "text"}])
        return trials(workspace, *flags)

    return run


def only_if(language, condition, step):
    return f"if ({condition}) {step}" if language == "node" else f"if {condition}: {step}"


def amid_neighbours(language, step):
    """Steps for six cases, of which the third takes this one while all the others are under way."""
    return [
        only_if(language, "n == 2", "await meet('met', 6)"),
        only_if(language, "n == 2", "await meet('met', 0)"),  # which lets the others go on
        only_if(language, "n == 2", step),
        only_if(language, "n != 2", "await meet('met', 7)"),
    ]


def trials(workspace, *flags):
    return [entry["trials"][0] for entry in workspace.record("--trials", "1", *flags)["cases"]]


def values(trials, name):
    return [trial["output"]["value"][name] for trial in trials]


def test_async_calls_run_side_by_side_after_one_import(run, workspace):
    done = run("await meet('met', 24)", cases=60)
    assert (len(set(values(done, "pid"))), workspace.read("loads.log")) == (1, ".")
    assert max(values(done, "beside")) >= 23


def test_isolate_gives_each_running_case_its_own_process_and_import(run, workspace):
    done = run("await meet('met', 3)", cases=3, isolate=True)
    assert (set(values(done, "beside")), len(set(values(done, "pid")))) == ({0}, 3)
    assert workspace.read("loads.log") == "..."


@pytest.mark.parametrize(
    ("trouble", "said"), [("hang", "`timeout` of 1 s"), ("freeze", "`timeout` of 1 s"), ("crash", "with code 9")]
)
def test_trouble_fails_its_own_case_and_no_neighbour(run, language, trouble, said):
    steps = amid_neighbours(language, TROUBLES[trouble][language == "node"])
    done = run(*steps, cases=6, timeout=60 if trouble == "crash" else 1)
    assert [trial["score"] for trial in done] == [1, 1, 0, 1, 1, 1]
    assert said in done[2]["error"]


def test_a_blocked_loop_is_the_latency_of_the_call_that_blocked_it(run, language):
    done = run(*amid_neighbours(language, "block(3600)"), cases=6)
    assert len(set(values(done, "pid"))) == 1
    assert [trial["output"]["latency"] for trial in done] == [0, 0, 3600, 0, 0, 0]


def test_a_function_that_keeps_blocking_gets_a_process_to_each_call(run, language):
    last_two_overlap = only_if(language, "n >= 4", "await meet('met', 2)")
    done = run("block(1)", last_two_overlap, cases=6, flags=["--concurrency", 2])
    assert {trial["score"] for trial in done} == {1}
    assert len(set(values(done[4:], "pid"))) == 2


@needs_forks
@pytest.mark.parametrize("head", ["", "import numpy", "import logging; logging.basicConfig(filename='app.log')"])
def test_a_plain_function_has_many_processes_and_one_import(workspace, head):
    workspace.write("app.py", PLAIN.format(head=head, meeting=8, answer="os.getpid()"))
    workspace.cases(numbered(8))
    workspace.configure(graders=ANY_ANSWER)
    pids = {trial["output"]["value"] for trial in trials(workspace)}
    assert (len(pids), workspace.read("loads.log")) == (8, ".")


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
    workspace.write(
        "app.py", PLAIN.format(head=f"{head}\nIMPORTER = os.getpid()", meeting=2, answer="os.getpid() == IMPORTER")
    )
    workspace.cases(numbered(2))
    workspace.configure(graders=ANY_ANSWER)
    assert {trial["output"]["value"] for trial in trials(workspace)} == {True}


def test_imports_that_cannot_be_shared_stay_within_the_memory_limit(workspace, monkeypatch):
    monkeypatch.setattr("evalfence.clients.workers.pool._MOST_BYTES", 150 * 2**20)
    head = "held = open(__file__); weights = b'x' * 50 * 2**20"
    workspace.write("app.py", PLAIN.format(head=head, meeting=2, answer="time.sleep(0.1) or 'right'"))
    workspace.cases(numbered(16))
    workspace.configure()
    assert ({trial["score"] for trial in trials(workspace)}, workspace.read("loads.log")) == ({1}, "..")


def test_the_turns_of_a_conversation_reach_one_worker(workspace):
    count_turns = "turns.update([inputs['session_id']]) or str(turns[inputs['session_id']])"
    workspace.write(
        "app.py", PLAIN.format(head="import collections; turns = collections.Counter()", meeting=8, answer=count_turns)
    )
    turns = [{"message": "Hello", "expected": str(number)} for number in (1, 2, 3)]
    workspace.cases([{"id": f"c{n}", "n": n, "user_turns": turns} for n in range(24)])
    workspace.configure()
    assert {trial["score"] for trial in trials(workspace)} == {1}


def test_forks_draw_their_own_random_numbers(workspace):
    head = "import random, numpy.random\nown = random.Random()"
    draws = "[own.random(), random.random(), numpy.random.random()]"
    workspace.write("app.py", PLAIN.format(head=head, meeting=12, answer=draws))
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
    assert {trial["score"] for trial in trials(workspace, "--concurrency", 1)} == {1}
    # One for calls that share a worker, and one for those of a grader that has been seen to block it.
    assert len(set(workspace.read("pids.log").split())) <= 2


def test_graders_in_two_folders_each_import_their_own_helpers(workspace):
    for folder in ("a", "b"):
        workspace.write(f"{folder}/helpers.py", f"NAME = {folder!r}")
        workspace.write(f"{folder}/check.py", f"import helpers\ngrade = lambda *_: helpers.NAME == {folder!r}")
    workspace.write("app.py", "answer = lambda inputs: 'right'")
    workspace.cases(numbered(1))
    workspace.configure(graders=[{"type": "python", "function": f"{folder}/check.py:grade"} for folder in "ab"])
    assert trials(workspace)[0]["score"] == 1
