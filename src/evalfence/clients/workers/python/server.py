"""Reads requests and answers them, one JSON object a line."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .forks import Forks
from .functions import Function, Missing
from .replies import describe, encode
from .tracer import Tracer

if TYPE_CHECKING:
    from .loop import Loop

Message = dict[str, Any]


class Server:
    """Answers requests. It takes each up outside the event loop, since the user's code may run one of its own."""

    def __init__(self, folders: list[str]) -> None:
        # The pipes move aside, so that a stray print or input() cannot touch them.
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._forks = Forks()
        self._functions: dict[str, Function] = {}
        self._loop: Loop | None = None
        sys.path[:0] = folders
        self._tracer = Tracer(folders[-1]) if os.environ.pop("EVALFENCE_TRACE", "") else None

    def run(self) -> None:
        handlers = {
            "load": self._load,
            "call": self._call,
            "withdraw": self._withdraw,
            "fork": self._fork,
            "wait": self._wait,
        }
        while True:
            request = self._loop.next_request() if self._loop else json.loads(self._requests.readline() or "null")
            if request is None:
                return
            handlers[request["do"]](request)

    def _load(self, request: Message) -> None:
        try:
            function = Function(request["file"], request["module"], request["name"])
        except Missing as missing:
            self._send(request, {"missing": missing.choices})
        except BaseException as error:
            self._send(request, describe(error))
        else:
            self._functions[request["function"]] = function
            self._send(request, {"is_async": function.is_async, "takes_result": function.takes_result})

    def _call(self, request: Message) -> None:
        function = self._functions[request["function"]]
        try:
            by_position, by_name = function.arguments(request)
            began = time.perf_counter()
            value = function.call(*by_position, **by_name)
            seconds = time.perf_counter() - began
        except BaseException as error:  # sys.exit() in one case must not end the worker
            self._send(request, describe(error))
            return
        if not isinstance(value, Awaitable):
            self._send(request, {"value": value, "latency": seconds})
            return
        if self._loop is None:
            from .loop import Loop  # asyncio is slow to import

            self._loop = Loop(self._requests)
        self._loop.start(value, seconds, lambda reply: self._send(request, reply))

    def _withdraw(self, request: Message) -> None:
        for call in self._loop.take_waiting_calls() if self._loop else ():
            self._send(call, {"withdrawn": True})
        self._send(request, {})

    def _fork(self, request: Message) -> None:
        pid = self._forks.fork(self._requests.fileno(), self._replies.fileno())
        if pid == 0:  # the reader's buffer may hold requests that were meant for the parent
            parents = self._requests
            self._requests = os.fdopen(os.dup(parents.fileno()), "rb")
            parents.close()
        else:
            self._send(request, {"pid": pid})

    def _wait(self, request: Message) -> None:
        _, status = os.waitpid(request["pid"], 0)
        self._send(request, {"code": os.waitstatus_to_exitcode(status)})

    def _send(self, request: Message, reply: Message) -> None:
        try:
            line = encode({"id": request["id"], **reply})
        except Exception as error:
            line = encode({"id": request["id"], **describe(error)})
        reads = self._tracer.news() if self._tracer else []
        if reads:
            self._replies.write(json.dumps({"reads": reads}).encode() + b"\n")
        self._replies.write(line.encode() + b"\n")
        self._replies.flush()


def allow_many_files() -> None:
    """Raises the limit on open files. Each call may hold a connection, and macOS starts with room for 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_000 if hard == resource.RLIM_INFINITY else min(10_000, hard)
        if 0 < soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def serve() -> None:
    allow_many_files()
    folders = sys.argv[1:]
    del sys.argv[1:]  # the app may parse its arguments on import
    Server(folders).run()
