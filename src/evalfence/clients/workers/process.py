"""A child process that can be ended with everything that it started."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

from evalfence.clients.error_line import error_line
from evalfence.errors import ConfigError, TrialFailed

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]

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


async def _spawn(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    given: socket.socket | None,
    stdin: int,
    stdout: int,
    stderr: int,
) -> asyncio.subprocess.Process:
    if given:
        env = {**env, "EVALFENCE_SOCKET": str(given.fileno())}
    try:
        return await asyncio.create_subprocess_exec(
            *command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, env=env,
            limit=MAX_OUTPUT_BYTES, start_new_session=True, pass_fds=[given.fileno()] if given else [],
        )  # fmt: skip
    except OSError as error:
        remedy = "Make it executable." if isinstance(error, PermissionError) else "Check its path."
        raise ConfigError(f"`{command[0]}` cannot be started ({error.strerror}). {remedy}") from None


class Sockets:
    """A channel to a process, and one for all that it prints. Leaving the block closes what has not been taken over."""

    def __init__(self) -> None:
        self._channel, self.their_channel = socket.socketpair()
        self._errors, self.their_errors = socket.socketpair()

    def their_descriptors(self) -> list[int]:
        return [self.their_channel.fileno(), self.their_errors.fileno()]

    async def take_over(self) -> tuple[Connection, Connection]:
        channel = await asyncio.open_connection(sock=self._channel.dup(), limit=MAX_OUTPUT_BYTES)
        errors = await asyncio.open_connection(sock=self._errors.dup())
        return channel, errors

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for end in (self._channel, self.their_channel, self._errors, self.their_errors):
            end.close()


class Process:
    """A running child process. The end of its stderr is kept for a crash report, and never reaches our log."""

    def __init__(
        self, pid: int, channel: Connection, errors: asyncio.StreamReader, wait: Callable[[], Coroutine[Any, Any, int]]
    ) -> None:
        self.pid = pid
        self.stdout, self.stdin = channel
        self._unused_writer: asyncio.StreamWriter | None = None
        self._wait = wait
        self._exit: asyncio.Task[int] | None = None
        self._errors = b""
        self._reader = asyncio.create_task(self._keep_tail(errors))
        _tell_reaper(pid)

    @classmethod
    async def start(
        cls,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        *,
        given: socket.socket | None = None,
        over_socket: bool = False,
    ) -> Self:
        """Starts a program. It finds the socket that it is `given` by the number in EVALFENCE_SOCKET.

        With `over_socket`, that socket is `stdin` and `stdout` here, and all that the program prints counts as stderr.
        """
        starting = asyncio.create_task(
            cls._start_over_socket(command, folder, env) if over_socket else cls._start(command, folder, env, given)
        )
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:  # asyncio would end the process alone, and not what it started
            with contextlib.suppress(ConfigError):
                await (await starting).end()
            raise

    @classmethod
    async def adopt(cls, pid: int, sockets: Sockets, wait: Callable[[], Coroutine[Any, Any, int]]) -> Self:
        """A process that leads its own group, and holds the other ends of `sockets`. `wait` gives its exit code."""
        channel, (errors, unused_writer) = await sockets.take_over()
        process = cls(pid, channel, errors, wait)
        process._unused_writer = unused_writer
        return process

    @classmethod
    async def _start(
        cls, command: Sequence[str], folder: Path, env: Mapping[str, str], given: socket.socket | None
    ) -> Self:
        process = await _spawn(command, folder, env, given, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        assert process.stdin
        assert process.stdout
        assert process.stderr
        return cls(process.pid, (process.stdout, process.stdin), process.stderr, process.wait)

    @classmethod
    async def _start_over_socket(cls, command: Sequence[str], folder: Path, env: Mapping[str, str]) -> Self:
        with Sockets() as sockets:
            printed = sockets.their_errors.fileno()
            process = await _spawn(command, folder, env, sockets.their_channel, DEVNULL, printed, printed)
            return await cls.adopt(process.pid, sockets, process.wait)

    async def _keep_tail(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(2**16):
            self._errors = (self._errors + chunk)[-_KEPT_ERROR_BYTES:]

    async def exit_code(self) -> int:
        await asyncio.shield(self._reader)
        self._exit = self._exit or asyncio.create_task(self._wait())  # a fork can be waited for only once
        return await asyncio.shield(self._exit)

    def memory(self) -> int:
        """The bytes that it has in memory, or 0 if it has ended."""
        import psutil

        try:
            return psutil.Process(self.pid).memory_info().rss
        except psutil.Error:
            return 0

    def has_ended(self) -> bool:
        """Whether it has ended, even if what it started still holds its pipes open."""
        import psutil

        try:
            return psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)

    def stderr_tail(self) -> str:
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
            os.killpg(self.pid, signal.SIGTERM)
            async with asyncio.timeout(seconds):
                await self._wait()

    async def end(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                os.kill(self.pid, signal.SIGTERM)
            else:
                os.killpg(self.pid, signal.SIGKILL)
        _tell_reaper(-self.pid)
        self.stdin.close()
        # Unread output would keep the pipe open; a daemon that left the group can hold it for ever.
        with contextlib.suppress(TimeoutError, TrialFailed):
            async with asyncio.timeout(1):
                with contextlib.suppress(ConnectionError):
                    while await self.stdout.read(2**16):
                        pass
                await self.exit_code()
        self._reader.cancel()
        if self._exit:
            self._exit.cancel()
        if self._unused_writer:
            self._unused_writer.close()
