"""A function that shares no worker keeps one for a whole conversation, and nothing waits for ever because of it."""

import asyncio
import os

import pytest

from evalfence.clients.workers.caller import Callers
from evalfence.clients.workers.function import Function, Interpreter
from evalfence.clients.workers.pool import WorkerPool
from evalfence.errors import SessionLost, TrialFailed
from evalfence.files.project import Project
from tests.targets.test_workers import needs_node

# Each call moves the worker's clock, so an async function is seen to block its loop.
PYTHON = """
import os, time
said = []
now = 0
time.perf_counter = lambda: now

def answer(message, history=()):
    global now
    now += 1
    if message == "exit":
        os._exit(1)
    if message == "hang":
        time.sleep(600)
    if not history:
        said.clear()
    said.append(message)
    return {"text": " ".join(said), "cost": 0.01}

async def answer_async(message, history=()):
    return answer(message, history)

def grade(output):
    return bool(output)
"""
NODE = """
let said = [];
let now = Math.ceil(performance.now());
performance.now = () => now;

export function answer({ message, history = [] }) {
  now += 1000;
  if (!history.length) said = [];
  said.push(message);
  return { text: said.join(" "), cost: 0.01 };
}
"""
PLAIN = {"python": "app.py:answer"}


def mixed_cases():
    """Four conversations of four turns, each after a single case."""
    cases = []
    for name in "abcd":
        turns = [f"{name}{number}" for number in range(4)]
        cases.append({"id": f"single-{name}", "message": name, "expected": name})
        cases.append({"id": name, "user_turns": turns, "expected": " ".join(turns)})
    return cases


def record(workspace, target, *flags, **settings):
    workspace.write("app.py", PYTHON)
    workspace.write("app.mjs", NODE)
    workspace.cases(mixed_cases())
    workspace.configure(target=target | {"output": "text", "cost": "cost"}, **settings)
    return workspace.record_failing("--trials", 1, *flags)


def scores(run):
    return [entry["trials"][0]["score"] for entry in run["cases"]]


def limit_workers(monkeypatch, most):
    monkeypatch.setattr(WorkerPool, "_has_room", lambda pool: len(pool._workers) < most)


@pytest.mark.parametrize(
    "target",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param({"python": "app.py:answer_async", "isolate": True}, id="isolated"),
        pytest.param({"python": "app.py:answer_async"}, id="stops sharing"),
        pytest.param({"node": "app.mjs:answer", "isolate": True}, id="isolated node", marks=needs_node),
        pytest.param({"node": "app.mjs:answer"}, id="node stops sharing", marks=needs_node),
    ],
)
def test_no_case_runs_between_the_turns_of_another(workspace, target):
    assert scores(record(workspace, target)) == [1] * 8


@pytest.mark.parametrize("flags", [[], ["--concurrency", 1], ["--max-cost", 0.2]], ids=["many", "one", "budget"])
def test_cases_and_their_grader_take_turns_on_the_only_worker(workspace, monkeypatch, flags):
    limit_workers(monkeypatch, 1)
    run = record(workspace, PLAIN, *flags, graders=[{"type": "exact"}, {"type": "python", "function": "app.py:grade"}])
    assert (scores(run), run["bill"]["target"]["calls"]) == ([1] * 8, 20)


@pytest.fixture
def play(workspace):
    """Runs a scenario, which gets a way to take a lease and a way to say something to the plain function."""
    workspace.write("app.py", PYTHON)

    async def play(scenario, concurrency=None, timeout=60):
        function = Function(Project(workspace.folder, workspace.folder), "python", "app.py:answer", timeout=timeout)
        callers = Callers(os.environ, Interpreter(), concurrency)
        caller = callers.of(function)

        async def say(lease, message, is_first=False):
            inputs = {"message": message, "history": [] if is_first else ["earlier"]}
            reply, _ = await caller.call(function, {"inputs": inputs, "columns": list(inputs)}, lease)
            return reply["text"]

        try:
            async with asyncio.timeout(60):
                await scenario(lambda: caller.lease(function), say)
        finally:
            await callers.close()

    return lambda *arguments, **options: asyncio.run(play(*arguments, **options))


def test_a_call_without_a_lease_borrows_a_held_worker(play, monkeypatch):
    limit_workers(monkeypatch, 1)

    async def scenario(lease, say):
        async with lease() as held:
            await say(held, "a")
            assert await say(None, "grade") == "a grade"
            assert await say(held, "b") == "a grade b"

    play(scenario, concurrency=1)


@pytest.mark.parametrize("trouble", ["exit", "hang"])
@pytest.mark.parametrize(("most_workers", "kept"), [(2, 1), (3, 2)], ids=["no room", "room"])
def test_a_failed_turn_can_be_tried_again_while_others_hold_every_worker(
    play, monkeypatch, trouble, most_workers, kept
):
    limit_workers(monkeypatch, most_workers)

    async def scenario(lease, say):
        async with lease() as failing, lease() as neighbour:
            await say(failing, "a")
            await say(neighbour, "b")
            with pytest.raises(TrialFailed):
                await say(failing, trouble)
            async with lease() as newcomer:
                await say(newcomer, "b")
                with pytest.raises(SessionLost):  # it is answered, but without its first turn
                    await say(failing, "again")
                answers = await asyncio.gather(say(neighbour, "c"), say(newcomer, "c"), return_exceptions=True)
        assert answers.count("b c") == kept
        assert sum(isinstance(answer, SessionLost) for answer in answers) == 2 - kept

    play(scenario, timeout=1 if trouble == "hang" else 60)


@pytest.mark.parametrize("concurrency", [1, 2], ids=["waiting for a lease", "waiting for a worker"])
def test_a_cancelled_conversation_keeps_no_worker(play, monkeypatch, concurrency):
    limit_workers(monkeypatch, 1)

    async def scenario(lease, say):
        started = asyncio.Event()

        async def converse():
            async with lease() as held:
                await say(held, "a", is_first=True)
                started.set()
                await asyncio.Event().wait()

        conversations = [asyncio.create_task(converse()) for _ in range(2)]
        await started.wait()
        for conversation in conversations:
            conversation.cancel()
        await asyncio.wait(conversations)
        async with lease() as held:
            assert await say(held, "b") == "a b"

    play(scenario, concurrency=concurrency)
