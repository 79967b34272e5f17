"""Runs an app's `setup` and `start` commands."""

import asyncio
import shlex
import socket
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from evalfence.clients.error_line import error_line
from evalfence.clients.workers.process import Process
from evalfence.errors import BrokenSystem

_SETUP_SECONDS = 1800
_STOP_SECONDS = 10
_POLL_SECONDS = 0.05
_READ_BYTES = 2**16


async def run_setup(command: str, folder: Path, env: Mapping[str, str]) -> None:
    """Runs the command to its end. Raises BrokenSystem if it fails."""
    async with _shell(command, folder, env) as shell:
        try:
            async with asyncio.timeout(_SETUP_SECONDS):
                code = await shell.process.exit_code()
        except TimeoutError:
            raise shell.failure(
                f"`setup` did not end within {_SETUP_SECONDS // 60} minutes", "Put a service under `start`."
            ) from None
        if code:
            raise shell.failure(f"`setup` ended with code {code}", f"Mend that, so that `{command}` succeeds.")


@asynccontextmanager
async def started(command: str, folder: Path, env: Mapping[str, str], seconds: float) -> AsyncIterator[str]:
    """Keeps a service running for the block, and gives its port. Raises BrokenSystem unless it listens in time."""
    port = _free_port()
    filled = command.replace("${PORT}", port)  # for cmd.exe, which spells variables otherwise
    async with _shell(filled, folder, {**env, "PORT": port}) as shell:
        remedy = f"Have `{command}` stay in the foreground, and listen on the port in the variable PORT."
        ending = asyncio.create_task(shell.process.exit_code())
        try:
            async with asyncio.timeout(seconds):
                while not await _is_listening(port):
                    if ending.done():
                        raise shell.failure(f"`start` ended with code {ending.result()} before it listened", remedy)
                    await asyncio.sleep(_POLL_SECONDS)
        except TimeoutError:
            raise shell.failure(f"`start` did not listen within the `timeout` of {seconds:g} s", remedy) from None
        try:
            yield port
        finally:
            await shell.process.ask_to_stop(_STOP_SECONDS)  # so that `docker run` can stop its container


class _Shell(Struct, frozen=True):
    process: Process
    log: Path

    def failure(self, what: str, remedy: str) -> BrokenSystem:
        with self.log.open("rb") as log:
            if self.log.stat().st_size > _READ_BYTES:
                log.seek(-_READ_BYTES, 2)
                log.readline()
            line = error_line(log.read().decode(errors="replace")).rstrip(".")
        return BrokenSystem(f"{what}: {line}. {remedy}" if line else f"{what}. {remedy}")


@asynccontextmanager
async def _shell(command: str, folder: Path, env: Mapping[str, str]) -> AsyncIterator[_Shell]:
    """Runs a shell command, and ends it after the block with all that it started."""
    with TemporaryDirectory(prefix="evalfence-", ignore_cleanup_errors=True) as scratch:
        # A file, since a full pipe would stall a service, and a build's daemon would hold one open.
        log = Path(scratch, "log")
        process = await Process.start(_shell_words(command, log), folder, env)
        try:
            yield _Shell(process, log)
        finally:
            await process.end()


def _shell_words(command: str, log: Path) -> list[str]:
    """The program and arguments that run a shell command, with its output going to `log`."""
    log.touch()
    if sys.platform == "win32":
        script = log.with_suffix(".cmd")
        script.write_text(f"@echo off\n{command}\n")
        return ["cmd", "/c", str(script), ">", str(log), "2>&1", "<", "nul"]
    # With a trap, the shell outlives a SIGTERM until its command has ended, so waiting for it waits for both.
    return ["/bin/sh", "-ec", f"trap 'exit 143' TERM; exec >{shlex.quote(str(log))} 2>&1 </dev/null\n{command}"]


def _free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


async def _is_listening(port: str) -> bool:
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError):
            _, writer = await asyncio.open_connection(host, int(port))
            writer.close()
            return True
    return False
