"""Our own load breaks no case, and an outage behind the app is no failure."""

import itertools
import socket
import sys
import threading

import pytest

from tests.support.model_server import STALL
from tests.support.workspace import app, numbered

CALLS_BACKEND = """
import json, urllib.request
def answer(inputs):
    return urllib.request.urlopen(URL, json.dumps(inputs).encode()).read().decode()
"""
MAIN = "\nimport json, sys\nprint(answer(json.load(sys.stdin)))\n"
LOCK = "import fcntl, time\nheld = open('app.lock', 'w')\nfcntl.flock(held, fcntl.LOCK_EX | %s)\n"
SLOW = app("time.sleep(0.05) or 'right'")
PYTHON = {"python": "app.py:answer"}
COMMAND = {"command": [sys.executable, "-S", "app.py"]}


def scores(workspace):
    return [entry["trials"][0]["score"] for entry in workspace.record("--trials", "1")["cases"]]


@pytest.mark.parametrize("kind", ["python", "command", "http"])
def test_a_backend_with_one_slot_fails_no_case(workspace, model, kind):
    """Of three calls that come at once, two time out. tests/clients/test_confirming.py has longer queues."""
    arrivals = itertools.count()
    rush = threading.Barrier(3)

    def one_at_a_time(_):
        is_queued = next(arrivals) < rush.parties and rush.wait(60) > 0
        return STALL if is_queued else (200, "right")

    model.reply = one_at_a_time
    workspace.cases(numbered(3))
    workspace.write("app.py", f"URL = {model.origin!r}" + CALLS_BACKEND + (MAIN if kind == "command" else ""))
    target = {"python": PYTHON, "command": COMMAND, "http": {"http": model.origin}}[kind]
    workspace.configure(target=target | {"timeout": 3}, graders=[{"type": "contains"}])
    assert scores(workspace) == [1] * 3


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (PYTHON, LOCK % "fcntl.LOCK_NB" + SLOW),
        (PYTHON, LOCK % "0" + SLOW),
        (COMMAND, LOCK % "fcntl.LOCK_NB" + SLOW + MAIN),
    ],
    ids=["refused", "waited for", "command"],
)
def test_an_app_that_takes_a_lock_as_it_starts_fails_no_case(workspace, target, source):
    workspace.cases(numbered(10))
    workspace.write("app.py", source)
    workspace.configure(target=target)
    assert scores(workspace) == [1] * 10


def test_an_app_that_holds_a_lock_starts_again_after_a_crash(workspace):
    workspace.cases(numbered(8))
    source = app("os._exit(1) if inputs['n'] == 4 else time.sleep(0.1) or 'right'")
    workspace.write("app.py", LOCK % "fcntl.LOCK_NB" + source)
    workspace.configure()
    assert scores(workspace) == [1, 1, 1, 1, 0, 1, 1, 1]


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize(
    "call",
    [
        "__import__('socket').create_connection(('127.0.0.1', PORT))",
        "__import__('urllib.request').request.urlopen('http://127.0.0.1:PORT')",
        "__import__('requests').get('http://127.0.0.1:PORT')",
    ],
    ids=["socket", "urllib", "requests"],
)
def test_a_connection_error_is_unscored(workspace, closed_port, call):
    workspace.cases(numbered(3))
    workspace.write("app.py", app(f"'right' if inputs['n'] else {call.replace('PORT', str(closed_port))}"))
    workspace.configure()
    assert scores(workspace) == [None, 1, 1]


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("reached", [0, 14])
def test_a_change_that_points_the_app_at_a_wrong_port_is_not_allowed(workspace, closed_port, reached):
    workspace.cases(numbered(20))
    workspace.write("app.py", app("'right'"))
    workspace.configure()
    workspace.record()
    call = f"__import__('socket').create_connection(('127.0.0.1', {closed_port}))"
    workspace.write("app.py", app(f"'right' if inputs['n'] < {reached} else {call}"))
    verdict = workspace.check()
    assert (verdict["verdict"], "ConnectionRefusedError" in verdict["reasons"][0]) == ("error", True)
