"""A child process that can be ended with everything that it started."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Self

from evalfence.clients.error_line import error_line
from evalfence.errors import ConfigError

MAX_OUTPUT_BYTES = 16 * 2**20
_KEPT_ERROR_BYTES = 2**14


@cache
def _reaper() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py"))]
    # In a session of its own, so that a signal to our whole group spares it.
    return subprocess.Popen(command, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _tell_reaper(group: int) -> None:
    """Tells the reaper that a process group has started or, if the number is negative, has ended."""
    with contextlib.suppress(OSError):
        if sys.platform != "win32" and (pipe := _reaper().stdin):
            pipe.write(b"%d\n" % group)


class Process:
    """A running child process. The end of its stderr is kept for a crash report, and never reaches our log."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._process = process
        self.stdin = process.stdin
        self.stdout = process.stdout
        self._errors = b""
        self._reader = asyncio.create_task(self._keep_tail(process.stderr))

    @classmethod
    async def start(cls, command: Sequence[str], folder: Path, env: Mapping[str, str]) -> Self:
        starting = asyncio.create_task(cls._start(command, folder, env))
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:  # asyncio would end the process alone, and not what it started
            with contextlib.suppress(ConfigError):
                await (await starting).end()
            raise

    @classmethod
    async def _start(cls, command: Sequence[str], folder: Path, env: Mapping[str, str]) -> Self:
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=folder, env=env,
                limit=MAX_OUTPUT_BYTES, start_new_session=True,
            )  # fmt: skip
        except OSError as error:
            remedy = "Make it executable." if isinstance(error, PermissionError) else "Check its path."
            raise ConfigError(f"`{command[0]}` cannot be started ({error.strerror}). {remedy}") from None
        _tell_reaper(process.pid)
        return cls(process)

    async def _keep_tail(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(2**16):
            self._errors = (self._errors + chunk)[-_KEPT_ERROR_BYTES:]

    async def exit_code(self) -> int:
        await self._reader
        return await self._process.wait()

    def last_words(self) -> str:
        """The line of its stderr that names the error."""
        lines = self._errors.decode(errors="replace").splitlines()
        if len(self._errors) == _KEPT_ERROR_BYTES:
            del lines[0]  # it may have been cut, and part of a secret would escape the scrubber
        return error_line("\n".join(lines))

    async def ask_to_stop(self, seconds: float) -> None:
        """Sends SIGTERM to it and all that it started, and waits up to `seconds` for them to end."""
        if sys.platform == "win32":
            return
        with contextlib.suppress(ProcessLookupError, PermissionError, TimeoutError):
            os.killpg(self._process.pid, signal.SIGTERM)
            async with asyncio.timeout(seconds):
                await self._process.wait()

    async def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        _tell_reaper(-self._process.pid)
        self.stdin.close()
        # Unread output would keep the pipe open; a daemon that left the group can hold it for ever.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                while await self.stdout.read(2**16):
                    pass
                await self.exit_code()
        self._reader.cancel()
