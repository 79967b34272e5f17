"""Picks the adapter for a team's test command."""

from collections.abc import Sequence
from pathlib import Path

from evalfence.errors import ConfigError
from evalfence.integrations.runners.base import Adapter
from evalfence.integrations.runners.command import Command
from evalfence.integrations.runners.javascript import Jest, Vitest
from evalfence.integrations.runners.junit import PLACEHOLDER, JUnit
from evalfence.integrations.runners.promptfoo import Promptfoo
from evalfence.integrations.runners.pytest import Pytest

_BY_PROGRAM: dict[str, type[Adapter]] = {
    "pytest": Pytest,
    "deepeval": Pytest,
    "vitest": Vitest,
    "jest": Jest,
    "promptfoo": Promptfoo,
}


def recognise(words: Sequence[str], folder: Path, runner: str | None = None) -> Adapter:
    """The adapter for a command that starts in `folder`. `runner` names it where the command does not."""
    if any(PLACEHOLDER in word for word in words):
        return JUnit(Command(list(words), []))
    command = Command.parse(words, folder, _BY_PROGRAM)
    program = runner or command.program
    if program is None:
        raise ConfigError(
            "the command names none of pytest, vitest, jest and promptfoo. If it runs one of them, say which with "
            f"`runner`. Otherwise have it write JUnit XML to `{PLACEHOLDER}`."
        )
    return _BY_PROGRAM[program](command)
