"""Makes copies of a worker that has imported the app, which share its memory and need no import of their own."""

from __future__ import annotations

import gc
import os
import random
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from .replies import is_the_projects


class Forks:
    """Forks this process, on Linux. Each fork's sockets arrive over the socket that EVALFENCE_SOCKET numbers."""

    def __init__(self) -> None:
        number = os.environ.pop("EVALFENCE_SOCKET", "")
        self._socket = None
        self._our_files: set[str] = set()
        self._generators: list[random.Random] = []
        self._has_scratch_space = False
        if number:
            self._watch_temporary_names()
            with suppress(OSError):  # a script that wraps the interpreter may have closed it
                self._our_files = open_files()
                self._socket = socket.socket(fileno=int(number))
                self._socket.set_inheritable(False)

    def _watch_temporary_names(self) -> None:
        """Notes when the project's code makes a temporary file or folder. A library's, as PyTorch has, is no matter."""
        # Every function of `tempfile` starts here.
        plain_names = tempfile._get_candidate_names  # type: ignore[attr-defined]  # noqa: SLF001

        def names() -> Any:
            frame = sys._getframe(1)  # noqa: SLF001
            while frame.f_back and frame.f_code.co_filename == tempfile.__file__:
                frame = frame.f_back
            if is_the_projects(frame.f_code.co_filename):
                self._has_scratch_space = True
            return plain_names()

        tempfile._get_candidate_names = names  # type: ignore[attr-defined]  # noqa: SLF001

    def fork(self, requests: int, replies: int) -> int | None:
        """Gives 0 in the fork, whose descriptors are then its own, and its id here. Gives None where that is unsafe.

        A fork would share the import's connections, open files, locks and temporary folders, and lack its threads.
        """
        if self._socket is None or self._has_scratch_space or threading.active_count() > 1:
            return None
        if not all(map(is_a_log, open_files() - self._our_files)):
            return None
        _, (channel, errors), _, _ = socket.recv_fds(self._socket, 1, 2)
        self._generators += [each for each in gc.get_objects() if type(each) is random.Random]
        gc.freeze()  # a collection in the fork would write to every page, and so copy it
        pid = os.fork()
        if pid == 0:
            self._socket.close()
            os.dup2(channel, requests, inheritable=False)
            os.dup2(channel, replies, inheritable=False)
            os.dup2(errors, 1)
            os.dup2(errors, 2)
            self._reseed()
        os.close(channel)
        os.close(errors)
        if pid == 0:
            return 0
        os.setpgid(pid, pid)
        # Native threads are counted afterwards, since a library that can bear a fork, as NumPy can, ends them for it.
        if len(list(Path("/proc/self/task").iterdir())) > 1:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            return None
        return pid

    def _reseed(self) -> None:
        """Seeds the random generators anew, or every fork would draw the same numbers."""
        for generator in self._generators:
            generator.seed()
        for module in ("numpy.random", "torch.random"):
            if module in sys.modules:
                sys.modules[module].seed()


def open_files() -> set[str]:
    """The numbers of the open descriptors, without the one that lists them."""
    listed = list(Path("/proc/self/fd").iterdir())
    return {link.name for link in listed if link.is_symlink()}


def is_a_log(descriptor: str) -> bool:
    """Whether it is only appended to and holds no lock, so that processes can share it."""
    lines = Path("/proc/self/fdinfo", descriptor).read_text().splitlines()
    facts = dict(line.split(":", 1) for line in lines if ":" in line)
    flags = int(facts["flags"], 8)
    return bool(flags & os.O_APPEND and flags & os.O_WRONLY) and "lock" not in facts
