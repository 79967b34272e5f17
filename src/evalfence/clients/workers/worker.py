"""One worker process, and the protocol that Python's and Node's both speak.

Each request is a line of JSON with an `id` and a `do`. It gets one reply with the same `id`, in any order.

| `do` | The reply has |
|---|---|
| `load` a function | `is_async` and `takes_result`; or `missing`, the names that there are; or `error` |
| `call` one that is loaded | `value` and `latency`; or `error` and its kind; or `withdrawn`. Also `blocking` seconds |
| `withdraw` the calls that have not started | Nothing. It shows that the worker still answers |
| `fork` (Python) | The fork's `pid`, or null where a fork is unsafe |
| `wait` for a fork (Python) | Its exit `code` |

Where it traces, a line with new `reads` may come before any reply.
"""

import asyncio
import contextlib
import itertools
import json
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from evalfence.clients.load import crash
from evalfence.clients.workers.function import Function, import_path
from evalfence.clients.workers.process import MAX_OUTPUT_BYTES, Process, Sockets
from evalfence.errors import ConfigError, TrialFailed, suggest

Message = dict[str, Any]
NoteReads = Callable[[Sequence[str]], None]

_HERE = Path(__file__).parent
_IMPORT_SECONDS = 300
_WATCH_SECONDS = 1
_REMEDIES = {
    "python": "Mend it or, if a package is missing, set `interpreter` to a Python that has it.",
    "node": "Mend it or, if a package is missing, install the project's packages first.",
}


class Worker:
    def __init__(self, process: Process, note_reads: NoteReads, fork_socket: socket.socket | None = None) -> None:
        self.process = process
        self.loaded: dict[str, Message] = {}  # what `load` said, by reference
        self.users = 0  # callers that hold it
        self.is_shared = False  # whether they let others in
        self.holder: object = None  # the lease that keeps it between calls
        self.is_retired = False  # it takes no more callers, and ends when its last has left
        self.loss: TrialFailed | None = None  # why it can answer no more
        self.lost_calls = 0  # that were under way then
        self._note_reads = note_reads
        self._fork_socket = fork_socket
        self._ids = itertools.count()
        self._replies: dict[int, asyncio.Future[Message]] = {}
        self._reader = asyncio.create_task(self._read())
        self._watcher = asyncio.create_task(self._watch())

    @classmethod
    async def start(cls, function: Function, program: str, env: Mapping[str, str], note_reads: NoteReads) -> Self:
        """Starts a worker for functions like this one. It has loaded none yet."""
        project = function.project
        env = {**env, "EVALFENCE_TRACE": "1" if function.read_log else "", "EVALFENCE_SOCKET": ""}
        if function.language == "node":
            command = [program, str(_HERE / "node/main.mjs"), str(project.root)]
            # Node cannot move its stdout aside, so it is spoken to over a socket wherever a child can be given one.
            process = await Process.start(command, project.folder, env, over_socket=sys.platform != "win32")
            return cls(process, note_reads)
        command = [program, "-B", str(_HERE / "python/main.py"), *map(str, import_path(project))]
        if function.isolate or sys.platform != "linux":  # macOS's own libraries cannot bear a fork
            return cls(await Process.start(command, project.folder, env), note_reads)
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                return cls(await Process.start(command, project.folder, env, given=theirs), note_reads, ours)
            except BaseException:
                ours.close()
                raise

    def ask(self, request: Message) -> "asyncio.Future[Message]":
        """The reply to a request. It raises TrialFailed if the worker is lost first."""
        reply: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        if self.loss:
            reply.set_exception(self.loss)
            return reply
        number = next(self._ids)
        self._replies[number] = reply
        self.process.stdin.write(json.dumps({"id": number, **request}).encode() + b"\n")
        return reply

    async def load(self, function: Function) -> Message:
        """Imports a function, once. Raises ConfigError if that fails."""
        if function.reference in self.loaded:
            return self.loaded[function.reference]
        file = str(function.project.folder / function.file) if function.file else None
        request = {"function": function.reference, "file": file, "module": function.module, "name": function.name}
        try:
            async with asyncio.timeout(_IMPORT_SECONDS):
                reply = await self.ask({"do": "load", **request})
        except TimeoutError:
            reply = {"error": f"it took over {_IMPORT_SECONDS} s"}
        except TrialFailed as failure:
            reply = {"error": str(failure)}
        if "missing" in reply:
            hint = suggest(function.name, reply["missing"])
            raise ConfigError(f"{function.display_name} has no function `{function.name}`. {hint}")
        if "error" in reply:
            remedy = reply.get("remedy") or _REMEDIES[function.language]
            raise ConfigError(f"{function.display_name} cannot be imported: {reply['error']}. {remedy}")
        self.loaded[function.reference] = reply
        return reply

    async def fork(self) -> "Worker | None":
        """A copy that has loaded all that this has, or None where there can be none."""
        if self._fork_socket is None:
            return None
        with Sockets() as sockets:
            try:
                socket.send_fds(self._fork_socket, [b"."], sockets.their_descriptors())
                pid = (await self.ask({"do": "fork"}))["pid"]
            except OSError:  # a script that wraps the interpreter has closed the socket
                return None
            if pid is None:
                return None

            async def wait() -> int:
                return int((await self.ask({"do": "wait", "pid": pid}))["code"])

            fork = Worker(await Process.adopt(pid, sockets, wait), self._note_reads)
        fork.loaded = dict(self.loaded)
        return fork

    def lose(self, failure: TrialFailed) -> None:
        """Fails every request that is under way, and any that comes later."""
        if self.loss:
            return
        self.loss = failure
        self.is_retired = True
        self.lost_calls = len(self._replies)
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(failure)
        self._replies.clear()

    async def end(self) -> None:
        self.lose(TrialFailed("the process was ended"))
        self._reader.cancel()
        self._watcher.cancel()
        await asyncio.gather(self._reader, self._watcher, return_exceptions=True)
        if self._fork_socket:
            self._fork_socket.close()
        await self.process.end()

    async def _read(self) -> None:
        try:
            with contextlib.suppress(ConnectionError):  # it ended with requests unread
                async for line in self.process.stdout:
                    if line.endswith(b"\n"):
                        self._receive(json.loads(line))
            code = await self.process.exit_code()
            self.lose(crash(f"the process ended with code {code}. {self.process.stderr_tail()}".strip()))
        except TrialFailed as failure:  # the worker that it was forked from is lost too
            self.lose(failure)
        except (ValueError, RecursionError):
            self.lose(TrialFailed(f"the output is over {MAX_OUTPUT_BYTES:,} bytes, or nested too deeply"))

    async def _watch(self) -> None:
        """Notices a crash that the reader cannot, because a child of the app keeps the pipes open."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if self._replies and self.process.has_ended():
                break
        await asyncio.sleep(_WATCH_SECONDS)  # for the reader to take the last replies
        self.lose(crash(f"the process ended. {self.process.stderr_tail()}".strip()))

    def _receive(self, message: Message) -> None:
        if "reads" in message:
            self._note_reads(message["reads"])
            return
        reply = self._replies.pop(message["id"], None)
        if reply and not reply.done():
            reply.set_result(message)
