"""Worker processes for one Python file. Each runs one case at a time, so a hang or a crash harms no other."""

import asyncio
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalfence.clients.load import StrainedCall, StrainedTrial, crash
from evalfence.clients.workers.process import MAX_OUTPUT_BYTES, Process
from evalfence.clients.workers.read_log import ReadLog
from evalfence.errors import ConfigError, Transient, TrialFailed, suggest
from evalfence.files.project import Project

_CHILD = str(Path(__file__).with_name("child.py"))
_IMPORT_SECONDS = 300
# A quick function frees a worker sooner than a new one could start.
_PATIENCE_SECONDS = 0.05


@dataclass(frozen=True)
class Function:
    project: Project
    file: str
    name: str
    interpreter: str | None
    timeout: float
    read_log: ReadLog | None = None  # with one, its workers trace what they read

    @classmethod
    def parse(
        cls, reference: str, project: Project, interpreter: str | None, timeout: float, read_log: ReadLog | None = None
    ) -> "Function":
        file, _, name = reference.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            raise ConfigError(f"`{reference}` names no function in a file. Write it as `file.py:function`.")
        return cls(project, file, name, interpreter, timeout, read_log)


@dataclass(frozen=True)
class Interpreter:
    default: str | None = None
    working_tree: Path | None = None  # set only in a checkout of the base: the change's root

    def command(self, function: Function) -> str:
        return self.borrowed(function.interpreter or self.default or sys.executable, function.project)

    def borrowed(self, program: str, project: Project) -> str:
        """The program's path. A base uses the working tree's Python where that stands beside the repository."""
        is_python = "/" in program and Path(program).name.startswith("python")
        if self.working_tree and is_python and not (project.folder / program).exists():
            return str(self.working_tree / project.shown(program))
        return program


class WorkerPool:
    """The workers for one file. It grows while callers wait, so their number limits its size.

    A start that fails counts only if no other worker was there. Otherwise the app may hold a lock, a port or the
    memory, so the pool stops growing and its callers take turns.
    """

    def __init__(self, function: Function, env: Mapping[str, str], interpreter: Interpreter) -> None:
        self._project = function.project
        self._file = function.file
        self._interpreter = interpreter.command(function)
        self._env = dict(env)
        self._env["EVALFENCE_TRACE"] = "1" if function.read_log else ""
        # The functions of one file share workers, so each is taken to have read what any has.
        self._reads: set[str] = set()
        self._read_logs: set[ReadLog] = set()
        self._workers: set[Process] = set()  # those that are still starting too
        self._idle: list[Process] = []
        self._starts: set[asyncio.Task[None]] = set()
        self._waiting = 0
        self._changed = asyncio.Event()
        self._may_grow = False
        self._ever_started = False
        self._broken: Exception | None = None

    async def call(self, function: Function, arguments: Sequence[Any], fields: Mapping[str, Any]) -> tuple[Any, float]:
        """The value that the function returned, and the seconds that it took."""
        reply = await self._ask(function, {"arguments": arguments, "fields": fields})
        if "error" in reply:
            raise _failure(reply)
        return reply["value"], reply["latency"]

    async def verify(self, function: Function) -> None:
        """Raises ConfigError unless the function can be imported. It is not called."""
        await self._ask(function, {})

    async def _ask(self, function: Function, call: dict[str, Any]) -> dict[str, Any]:
        if function.read_log and function.read_log not in self._read_logs:
            self._read_logs.add(function.read_log)
            function.read_log.note(self._reads)
        worker = await self._take()
        worker.stdin.write(json.dumps({"function": function.name, **call}).encode() + b"\n")
        reply = await self._reply(worker, function.timeout)
        self._idle.append(worker)
        self._wake()
        if "missing" in reply:
            hint = suggest(function.name, reply["missing"])
            raise ConfigError(f"{self._project.shown(self._file)} has no function `{function.name}`. {hint}")
        return reply

    async def close(self) -> None:
        for start in self._starts:
            start.cancel()
        await asyncio.gather(*self._starts, return_exceptions=True)
        await asyncio.gather(*(worker.end() for worker in self._workers))

    async def _take(self) -> Process:
        """The first worker that is free. It never waits for one start, which may be stuck behind another's lock."""
        self._waiting += 1
        try:
            while not self._idle:
                if self._broken:
                    raise self._broken
                if not (self._workers or self._starts):
                    self._add_worker(alone=True)
                if self._wants_more():
                    await self._wait_or_grow()
                else:
                    await self._changed.wait()
            return self._idle.pop()
        finally:
            self._waiting -= 1

    async def _wait_or_grow(self) -> None:
        """Waits for a free worker, and starts one more if that takes long."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while not self._idle:
                    await self._changed.wait()
        except TimeoutError:
            if self._wants_more():
                self._add_worker(alone=False)

    def _wants_more(self) -> bool:
        return self._may_grow and len(self._starts) + len(self._idle) < self._waiting

    def _add_worker(self, alone: bool) -> None:
        start = asyncio.create_task(self._start(alone))
        self._starts.add(start)
        start.add_done_callback(self._starts.discard)
        start.add_done_callback(lambda _: self._wake())

    async def _start(self, alone: bool) -> None:
        try:
            worker = await self._new_worker()
        except Exception as error:
            self._may_grow = False
            if alone:
                self._broken = error
            return
        if not self._ever_started:
            self._ever_started = True
            self._may_grow = True
        self._idle.append(worker)

    async def _new_worker(self) -> Process:
        folder, root = self._project.folder, self._project.root
        import_path = map(str, (folder, root / "src", root))
        command = [self._interpreter, "-B", _CHILD, str(folder / self._file), *import_path]
        worker = await Process.start(command, folder, self._env)
        self._workers.add(worker)
        try:
            problem = (await self._reply(worker, _IMPORT_SECONDS)).get("error")
        except TrialFailed as failure:
            problem = str(failure)
        if not problem:
            return worker
        await self._dismiss(worker)
        raise ConfigError(
            f"{self._project.shown(self._file)} cannot be imported: {problem}. "
            "Mend it or, if a package is missing, set `interpreter` to a Python that has it."
        )

    async def _reply(self, worker: Process, seconds: float) -> dict[str, Any]:
        try:
            async with asyncio.timeout(seconds):
                async for line in worker.stdout:
                    message = dict(json.loads(line))
                    if "reads" not in message:
                        return message
                    self._note_reads(message["reads"])
                failure = crash(
                    f"the process ended with code {await worker.exit_code()}. {worker.last_words()}".strip()
                )
        except TimeoutError:
            failure = StrainedTrial(f"no answer within the `timeout` of {seconds:g} s")
        except (ValueError, RecursionError):
            failure = TrialFailed(f"the output is over {MAX_OUTPUT_BYTES:,} bytes, or nested too deeply")
        await self._dismiss(worker)
        raise failure

    def _note_reads(self, reads: Sequence[str]) -> None:
        self._reads.update(reads)
        for log in self._read_logs:
            log.note(reads)

    async def _dismiss(self, worker: Process) -> None:
        """Ends a worker. It stays in the pool until then, since it may hold what the next one needs to start."""
        if worker in self._workers:
            await worker.end()
            self._workers.discard(worker)
            self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()


def _failure(reply: Mapping[str, Any]) -> Exception:
    """What an exception in the user's code means for the trial."""
    message = reply["error"]
    status = reply["status"] or 0
    if status == 429 or status >= 500:
        return Transient(message, rate_limited=status == 429)
    if reply["timed_out"]:
        return StrainedCall(message) if reply["disconnected"] else StrainedTrial(message)
    if reply["disconnected"]:
        return Transient(message)
    return crash(message)
