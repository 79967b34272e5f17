"""A team's test command as they wrote it, looked into as far as a script of package.json."""

import json
import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Self

from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.text import decode

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_FOLDER_OPTIONS = ("--prefix", "--dir", "--cwd", "-C")
# A word of a shell script with its quotes still on, or an operator.
_SHELL_WORD = re.compile(r"""(?:[^\s"'\\;&|]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+|[;&|]+""")


class Script(Struct, frozen=True):
    """A script of package.json."""

    folder: Path
    words: list[str]  # as the shell gets them, with their quotes
    separator: list[str]  # what the package manager needs before further arguments


class Command(Struct, frozen=True):
    """A test command, split into the launcher or the call of a script (`start`) and the runner's own arguments."""

    start: list[str]
    arguments: list[str]
    program: str | None = None  # the runner that it names, if it names one
    script: Script | None = None

    @classmethod
    def parse(cls, words: Sequence[str], folder: Path, programs: Collection[str]) -> Self:
        """Finds which of `programs` the words run, directly or through a script."""
        call = _script_call(words, folder)
        if call:
            script, length = call
            arguments = [word for word in words[length:] if word != "--"]
            return cls(list(words[:length]), arguments, _program_of_script(script, programs), script)
        for index, word in enumerate(words):
            # A launcher may name it as a package first: `uv run --with pytest pytest`.
            is_package = index > 0 and words[index - 1] in ("--with", "--package", "--group", "--extra", "-p")
            if _program(word) in programs and not is_package:
                return cls(list(words[: index + 1]), list(words[index + 1 :]), _program(word))
        return cls(list(words), [])

    def value(self, *names: str) -> str | None:
        """The value that the team gives an option."""
        words = [*self._script_arguments(), *self.arguments]
        for index, word in enumerate(words):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else "".join(words[index + 1 : index + 2])
        return None

    def rewritten(
        self, env: Mapping[str, str], add: Sequence[str], drop: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """The words to run and their environment, less the options in `drop` and with those in `add`.

        `drop` maps each option to a pattern for the separate word that may follow it as its value.
        """
        arguments = [*_without(self.arguments, drop), *add]
        if self.script is None:
            launcher, variables = _leading_variables(self.start)
            return [*launcher, *arguments], {**env, **variables}
        start = _last_command(self.script.words)
        kept = self.script.words[:start] + _without(self.script.words[start:], drop)
        if kept == self.script.words:
            return [*self.start, *self.script.separator, *arguments], dict(env)
        # A package manager can add to a script but not take from it, so the shell runs what is left.
        folder = self.script.folder
        programs = [str(parent / "node_modules" / ".bin") for parent in (folder, *folder.parents)]
        path = os.pathsep.join([*programs, env.get("PATH", "")])
        text = f'cd {shlex.quote(str(folder))} && {" ".join(kept)} "$@"'
        return ["sh", "-c", text, "sh", *arguments], {**env, "PATH": path}

    def _script_arguments(self) -> list[str]:
        if self.script is None:
            return []
        return shlex.split(" ".join(self.script.words[_last_command(self.script.words) :]))


def _leading_variables(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """Takes `env NAME=value` off a command, so that an adapter can add to a variable that the team sets."""
    if words[:1] != ["env"]:
        return words, {}
    assignments = list(takewhile(re.compile(r"\w+=").match, words[1:]))
    rest = words[1 + len(assignments) :]
    if not rest or rest[0].startswith("-"):  # options of `env` itself
        return words, {}
    return rest, dict(word.split("=", 1) for word in assignments)


def _program(word: str) -> str:
    """The program's name in a word such as `.venv/bin/pytest`, `promptfoo@latest` or `bin/jest.js`."""
    name = word.rpartition("/")[2]
    return re.sub(r"@.*|\.(exe|cmd|[cm]?js)$", "", name).replace("py.test", "pytest")


def _script_call(words: Sequence[str], folder: Path) -> tuple[Script, int] | None:
    """The script that the words call, and how many of them make that call."""
    first = next((index for index, word in enumerate(words) if _program(word) in _PACKAGE_MANAGERS), None)
    if first is None:
        return None
    manager = _program(words[first])
    index = first + 1
    while index < len(words) and (words[index].startswith("-") or words[index] in ("run", "run-script")):
        option, equals, value = words[index].partition("=")
        if option in _FOLDER_OPTIONS:
            index += 0 if equals else 1
            folder = folder / (value or "".join(words[index : index + 1]))
        index += 1
    name = "".join(words[index : index + 1])
    if manager == "bun" and "run" not in words[first:index]:
        return None  # `bun test` is Bun's own runner
    package = next((parent for parent in (folder, *folder.parents) if (parent / "package.json").is_file()), None)
    text = _scripts(package).get(name) if package else None
    if not (package and isinstance(text, str)):
        return None
    return Script(package, _SHELL_WORD.findall(text), ["--"] if manager == "npm" else []), index + 1


def _scripts(folder: Path) -> dict[str, object]:
    file = folder / "package.json"
    try:
        package = json.loads(decode(file.read_bytes(), file.name))
    except ValueError as error:
        raise ConfigError(
            f"package.json is not valid JSON ({error}). Check the quotes, commas and brackets there."
        ) from None
    scripts = package.get("scripts") if isinstance(package, dict) else None
    return scripts if isinstance(scripts, dict) else {}


def _program_of_script(script: Script, programs: Collection[str]) -> str | None:
    """The runner in the script's last command, which is the one that further arguments reach."""
    names = map(_program, script.words[_last_command(script.words) :])
    return next((name for name in names if name in programs), None)


def _last_command(words: Sequence[str]) -> int:
    """The index at which a script's last command starts."""
    return max((index + 1 for index, word in enumerate(words) if word[0] in ";&|"), default=0)


def _without(words: Sequence[str], options: Mapping[str, str]) -> list[str]:
    """The words less these options. Each maps to a pattern for the separate word that may follow it as its value."""
    kept = []
    value_pattern = ""
    for word in words:
        is_value = value_pattern and re.fullmatch(value_pattern, word, re.DOTALL)
        value_pattern = ""
        if is_value:
            continue
        name, equals, _ = word.partition("=")
        if name.startswith("--"):
            name = name.partition(".")[0]  # `--outputFile.json` is a part of `--outputFile`
        if name not in options:
            kept.append(word)
        elif not equals:
            value_pattern = options[name]
    return kept
