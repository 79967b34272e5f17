"""A program in any language: the inputs as JSON on stdin, the output on stdout."""

import asyncio
import json
import os
import re
import shlex
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from evalfence.clients.error_line import is_connection_error
from evalfence.clients.load import StrainedTrial, crash
from evalfence.clients.services import Services
from evalfence.clients.workers.process import MAX_OUTPUT_BYTES, Process
from evalfence.errors import Transient, TrialFailed
from evalfence.files.project import Project
from evalfence.records.trials import CaseRun, Output
from evalfence.targets.app import AppSettings, AppTarget

_TRY_AGAIN = 75  # EX_TEMPFAIL
# Programs that find their code from the folder that they run in.
_LAUNCHER = re.compile(r"python3?|uv|poetry|pdm|pipenv|npm|npx|pnpm|yarn|bun|deno|go|cargo|make|bundle|dotnet")
_PACKAGE_FOLDERS = {".venv", "venv", "node_modules"}


def command_words(command: Any) -> Any:
    """A command as a list of words. Refuses what only a shell would understand."""
    if isinstance(command, list):
        return [str(word) if isinstance(word, int | float) else word for word in command]
    if not isinstance(command, str):
        return command
    words = shlex.split(command)
    operators = {"|", "&&", "||", ";", "<", ">"}.intersection(words)
    if operators:
        raise ValueError(
            f"the command is not run by a shell, so `{min(operators)}` would not work. Put the command in a script."
        )
    assignment = re.match(r"\s*(\w+)=", command)
    if assignment:
        raise ValueError(
            f"the command is not run by a shell, so `{assignment[1]}=` would not set a variable. "
            "Start the command with `env`."
        )
    return words


class CommandSettings(AppSettings):
    key: ClassVar[str] = "command"
    command: Annotated[list[str], BeforeValidator(command_words, json_schema_input_type=str | list[str])] = Field(
        min_length=1
    )
    """The program and its arguments, run with no shell from the config's folder. Exit code 75 asks for a retry."""

    def build(self, project: Project, env: Mapping[str, str]) -> "CommandTarget":
        return CommandTarget(self, project)


class CommandTarget(AppTarget[CommandSettings]):
    runs_apart_advice = (
        "Give the target a `setup` command that builds its program, so that the base runs its own build."
    )

    def __init__(self, settings: CommandSettings, project: Project) -> None:
        scripts = [word for word in settings.command if _is_own_file(word, project)]
        super().__init__(settings, project, shlex.join(settings.command), *scripts)
        program = Path(settings.command[0])
        is_launched = _LAUNCHER.fullmatch(program.stem) or not _PACKAGE_FOLDERS.isdisjoint(program.parts)
        # Any other program on the PATH may have been installed from the very change under test.
        self.runs_apart = bool(scripts or is_launched or settings.setup or settings.start)

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        return await services.process_pacer(self).call(lambda: self._run(entry, services))

    async def _run(self, entry: CaseRun, services: Services) -> Output:
        program, *arguments = self.settings.command
        command = [services.interpreter.program_path(program, self.project), *arguments]
        start = time.monotonic()
        process = await Process.start(command, self.project.folder, services.env)
        try:
            async with asyncio.timeout(self.settings.timeout):
                printed = await _exchange(process, json.dumps(entry.case.inputs).encode() + b"\n")
                code = await process.exit_code()
        except TimeoutError:
            raise StrainedTrial(f"no answer within the `timeout` of {self.settings.timeout:g} s") from None
        finally:
            await process.end()
        if code:
            cause = process.stderr_tail()
            failure = Transient if code == _TRY_AGAIN or is_connection_error(cause) else crash
            raise failure(f"the command ended with code {code}. {cause}".strip())
        return self.settings.read(printed.decode(errors="replace").rstrip("\r\n"), time.monotonic() - start)


def _is_own_file(word: str, project: Project) -> bool:
    path = project.folder / word
    return os.path.isfile(path) and path.resolve().is_relative_to(project.root)  # noqa: PTH113 (a long word is no error)


async def _exchange(process: Process, inputs: bytes) -> bytes:
    process.stdin.write(inputs)
    process.stdin.close()
    try:
        await process.stdout.readexactly(MAX_OUTPUT_BYTES + 1)
    except asyncio.IncompleteReadError as end:
        return end.partial
    raise TrialFailed(f"the output is over {MAX_OUTPUT_BYTES:,} bytes")
