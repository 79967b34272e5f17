"""Reads the commands out of a shell script, well enough to tell what a workflow step runs. Nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

_KEYWORDS = ("if", "then", "else", "elif", "do", "!", "{", "time", "exec", "env", "export")
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")
_REDIRECTION = re.compile(r"(?<!\S)[12&]>")
_FAILS_AGAIN = re.compile(r"\|\|.*\b(exit(?! 0)|false)\b")
_INSTALL = re.compile(
    r"(sudo )?(\S*python[\d.]* -m )?"
    r"(\S*pip[x3]? install|venv |uv (sync|venv|pip|tool install|python)|(poetry|pdm|pipenv) (install|sync|config)"
    r"|(npm|pnpm|yarn|bun)( -\S+( \S+)?)* (ci|i|install|add)( |$)|yarn( --\S+)*$|corepack |apt(-get)? "
    r"|(\S+ )*playwright install|make (install|deps|setup)|(source|\.) \S+/activate)"
)


class ShellCommand(Struct, frozen=True):
    words: list[str]
    folder: Path  # where it starts
    variables: dict[str, str]  # set before it, on its line or an earlier one
    forgiven: bool = False  # whether the script goes on when it fails

    @property
    def text(self) -> str:
        return shlex.join(self.words)

    @property
    def installs(self) -> bool:
        return bool(_INSTALL.match(" ".join(self.words)))


def commands_of(script: str, folder: Path) -> list[ShellCommand]:
    """The commands of a script that starts in `folder`. A workflow's expression stays one word, without its spaces."""
    script = _EXPRESSION.sub(lambda found: re.sub(r"[^\w.${}-]", "", found[0]), script)
    commands = []
    exported: dict[str, str] = {}
    stops_on_error = True
    for line in script.replace("\\\n", " ").splitlines():
        folder_before = folder
        for words, operator in _split(line):
            is_condition = words[0] in ("if", "elif")
            is_export = words[0] == "export"
            variables, words = _without_prefix(words)
            if is_export or not words:
                exported |= variables
            elif words[0] == "cd":
                folder = Path(os.path.normpath(folder / "".join(words[1:2])))
            elif words[0] == "set":
                stops_on_error = "+e" not in words
            else:
                caught = operator == "||" and not _FAILS_AGAIN.search(line)
                forgiven = caught or is_condition or not stops_on_error
                commands.append(ShellCommand(words, folder, exported | variables, forgiven))
        if line.lstrip().startswith("("):  # a subshell
            folder = folder_before
    return commands


def _split(line: str) -> Iterator[tuple[list[str], str]]:
    """Each command's words up to any redirection, and the operator after it. A line with an open quote has none."""
    lexer = shlex.shlex(_REDIRECTION.sub(">", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    redirected = False
    with suppress(ValueError):
        for word in [*lexer, ";"]:
            if re.fullmatch(r"[<>]+&?", word):
                redirected = True
            elif re.fullmatch(r"[;&|()]+", word):
                if words:
                    yield words, word.strip("()")
                words = []
                redirected = False
            elif not redirected:
                words.append(word)


def _without_prefix(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that the first words set, and the words from the program on."""
    variables = {}
    for index, word in enumerate(words):
        name, equals, value = word.partition("=")
        if equals and name.isidentifier():
            variables[name] = value
        elif word not in _KEYWORDS:
            return variables, words[index:]
    return variables, []
