"""Worker processes for one Python file. Each runs one case at a time, so a hang or a crash harms no other."""

import asyncio
import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalfence.clients.workers.process import MAX_OUTPUT_BYTES, Process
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

    @classmethod
    def parse(cls, reference: str, project: Project, interpreter: str | None, timeout: float) -> "Function":
        file, _, name = reference.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            raise ConfigError(f"`{reference}` names no function in a file. Write it as `file.py:function`.")
        return cls(project, file, name, interpreter, timeout)


@dataclass(frozen=True)
class Interpreter:
    default: str | None = None
    working_tree: Path | None = None  # set only in a checkout of the base: the change's root, not to be imported from

    def command(self, function: Function) -> str:
        return self.borrowed(function.interpreter or self.default or sys.executable, function.project)

    def borrowed(self, program: str, project: Project) -> str:
        """The program's path. A virtual environment is not in git, so a base uses the working tree's Python."""
        is_python = "/" in program and Path(program).name.startswith("python")
        if self.working_tree and is_python and not (project.folder / program).exists():
            return str(self.working_tree / project.shown(program))
        return program


class WorkerPool:
    """The workers for one file. It grows while callers wait, so their number limits its size."""

    def __init__(self, function: Function, env: Mapping[str, str], interpreter: Interpreter) -> None:
        self._project = function.project
        self._file = function.file
        self._interpreter = interpreter.command(function)
        self._env = {**env, "EVALFENCE_WORKING_TREE": str(interpreter.working_tree or "")}
        self._workers: set[Process] = set()
        self._idle: asyncio.Queue[Process] = asyncio.Queue()
        self._first_start = asyncio.Lock()
        self._broken: ConfigError | None = None

    async def call(self, function: Function, arguments: Sequence[Any], fields: Mapping[str, Any]) -> tuple[Any, float]:
        """The value that the function returned, and the seconds that it took."""
        reply = await self._ask(function, {"arguments": arguments, "fields": fields})
        if "error" not in reply:
            return reply["value"], reply["latency"]
        status = reply["status"] or 0
        if status == 429 or status >= 500:
            raise Transient(reply["error"], rate_limited=status == 429)
        raise TrialFailed(reply["error"])

    async def verify(self, function: Function) -> None:
        """Raises ConfigError unless the function can be imported. It is not called."""
        await self._ask(function, {})

    async def _ask(self, function: Function, call: dict[str, Any]) -> dict[str, Any]:
        worker = await self._take()
        worker.stdin.write(json.dumps({"function": function.name, **call}).encode() + b"\n")
        reply = await self._reply(worker, function.timeout)
        self._idle.put_nowait(worker)
        if "intruder" in reply:
            raise ConfigError(f"it imports {reply['intruder']} as installed from this change")
        if "missing" in reply:
            hint = suggest(function.name, reply["missing"])
            raise ConfigError(f"{self._project.shown(self._file)} has no function `{function.name}`. {hint}")
        return reply

    async def close(self) -> None:
        await asyncio.gather(*(worker.end() for worker in self._workers))

    async def _take(self) -> Process:
        if not self._idle.empty():
            return self._idle.get_nowait()
        async with self._first_start:
            if self._broken:
                raise self._broken
            if not self._workers:
                return await self._start()
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await self._idle.get()
        return await self._start()

    async def _start(self) -> Process:
        folder, root = self._project.folder, self._project.root
        import_path = map(str, (folder, root / "src", root))
        command = [self._interpreter, "-B", _CHILD, str(folder / self._file), *import_path]
        worker = await Process.start(command, folder, self._env)
        self._workers.add(worker)
        try:
            problem = (await self._reply(worker, _IMPORT_SECONDS)).get("error")
        except TrialFailed as failure:
            problem = str(failure)
        if problem:
            self._broken = ConfigError(
                f"{self._project.shown(self._file)} cannot be imported: {problem}. "
                "Mend it or, if a package is missing, set `interpreter` to a Python that has it."
            )
            raise self._broken
        return worker

    async def _reply(self, worker: Process, seconds: float) -> dict[str, Any]:
        try:
            async with asyncio.timeout(seconds):
                if line := await worker.stdout.readline():
                    return dict(json.loads(line))
                problem = f"the process ended with code {await worker.exit_code()}. {worker.last_words()}"
        except TimeoutError:
            problem = f"no answer within the `timeout` of {seconds:g} s"
        except (ValueError, RecursionError):
            problem = f"the output is over {MAX_OUTPUT_BYTES:,} bytes, or nested too deeply"
        self._workers.discard(worker)
        await worker.end()
        raise TrialFailed(problem.strip())
