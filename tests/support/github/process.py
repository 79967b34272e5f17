"""A step's process. Imports take most of the Action's time, so it can be forked from a server that has done them."""

import multiprocessing
import os
import signal
import subprocess
import sys

from evalfence.cli import main
from evalfence.github import retries
from tests.support.workspace import COMMAND

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "tests.support.warm"])


def run_process(command, folder, env, log, timeout, fresh):
    if fresh or command != [*COMMAND, "action"]:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=folder, env=env, timeout=timeout, **streams)
    process = start_action(folder, env, log)
    process.join(timeout)
    if process.exitcode is None:
        process.kill()
        raise subprocess.TimeoutExpired(command, timeout)
    return subprocess.CompletedProcess(command, process.exitcode, log.read_bytes())


def start_action(folder, env, log):
    process = _forks.Process(target=_action, args=(folder, env, log))
    process.start()
    return process


def _action(folder, env, log):
    with log.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background ignores it
    retries.FIRST_WAIT_SECONDS = 0.001
    sys.argv = ["evalfence", "action"]
    sys.exit(main())
