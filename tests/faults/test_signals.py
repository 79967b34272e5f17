import itertools
import os
import random
import signal
import socket
import sys
import threading
from collections import Counter

import pytest

from tests.faults.suite import BAD, CASES, CHECK, RUN, answer, cached, scores, write_suite
from tests.support.model_server import STALL
from tests.support.workspace import numbered

PATIENCE = 60
SIGNALS = pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)


@pytest.fixture(autouse=True)
def _heed_ctrl_c():
    """In a shell's background job it is ignored, which children would inherit."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def stop_and_check(process, stop):
    process.send_signal(stop)
    printed = process.communicate(timeout=PATIENCE)[0].decode()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 3), printed
    assert "Traceback" not in printed
    assert "never" not in printed  # awaited, or retrieved


@SIGNALS
@pytest.mark.parametrize(("command", "code"), [(RUN, 0), (CHECK, 1)])
def test_a_stopped_command_keeps_the_baseline_and_resumes(suite, model, stop, command, code):
    write_suite(suite, model, BAD)
    old, count, reached = suite.read("baseline.json"), itertools.count(), threading.Event()
    point = random.Random(f"{stop}{code}").randrange(CASES, 2 * CASES)

    def reply(body):
        if next(count) < point:
            return answer(body)
        reached.set()
        return STALL

    model.reply = reply
    process = suite.spawn(*command, "--concurrency", "1")
    assert reached.wait(PATIENCE)
    while stop == signal.SIGKILL and cached(suite) < point:  # it is saved within a moment
        assert process.poll() is None
    stop_and_check(process, stop)
    assert suite.read("baseline.json") == old
    paid = Counter(body.raw for body in model.requests[:point])

    def requests():
        model.reply, model.requests = answer, []
        assert suite.call(*command).code == code
        return Counter(body.raw for body in model.requests)

    resumed = requests()
    suite.drop_cache()
    assert paid + resumed == requests()
    assert scores(suite.json("baseline.json")) == ({1} if code else {0, 1})


@SIGNALS
@pytest.mark.parametrize("target", [{"python": "app.py:answer"}, {"command": [sys.executable, "app.py"]}], ids=min)
def test_no_process_outlives_the_command(workspace, stop, target):
    """The app and its own child hold a connection, which closes only when both are gone."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        workspace.write("app.py", HUNG_APP.format(address=listener.getsockname(), seconds=2 * PATIENCE))
        workspace.cases(numbered(1))
        workspace.configure(target=target)
        process = workspace.spawn("run", "--trials", "1")
        with listener.accept()[0] as connection:
            connection.settimeout(PATIENCE)
            stop_and_check(process, stop)
            assert connection.recv(1) == b""


HUNG_APP = """
import os, socket, time

def answer(inputs):
    connection = socket.create_connection({address})
    os.fork()
    time.sleep({seconds})
    os._exit(0)

if __name__ == "__main__":
    answer(input())
"""


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_outside_the_event_loop_is_exit_3(suite, stop):
    os.mkfifo(slow := suite.folder / "slow.json")
    process = suite.spawn("compare", "slow.json", "baseline.json")
    with slow.open("w"):  # which waits until the command opens it
        process.send_signal(stop)
    assert b"Stopped" in process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 3


def test_a_signal_ends_a_stage_that_never_awaits(workspace):
    """Each output takes the pattern its full second."""
    workspace.cases(numbered(4 * PATIENCE))
    rows = (f'{{"id": "c{n}", "output": "{"a" * 60}!"}}\n' for n in range(4 * PATIENCE))
    workspace.write("outputs.jsonl", "".join(rows))
    workspace.configure(target={"outputs": "outputs.jsonl"}, graders=[{"type": "regex", "pattern": "^(a|aa)+$"}])
    process = workspace.spawn(*RUN)
    assert b"Running cases" in process.stdout.readline()
    stop_and_check(process, signal.SIGTERM)
    assert not (workspace.folder / "baseline.json").exists()
