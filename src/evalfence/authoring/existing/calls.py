"""The commands that start a test runner, whether directly, through a script of package.json or through make."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from evalfence.authoring.existing.shell import ShellCommand, commands_of
from evalfence.authoring.existing.tree import Tree
from evalfence.errors import ConfigError
from evalfence.integrations.runners.command import Command
from evalfence.integrations.runners.kinds import recognise
from evalfence.records.structs import replace

_LAUNCHER = re.compile(
    r"python[\d.]*|uvx?|poetry|pdm|pipenv|hatch|coverage|np[mx]|pnp[mx]|yarn|bunx?|node|dotenvx?|cross-env|timeout"
    r"|py\.?test|deepeval|vitest|jest|promptfoo"
)
_NODE_RUNNERS = ("vitest", "jest", "promptfoo")
_EXCLUSION = re.compile(r"--(ignore|ignore-glob|deselect|exclude|testPathIgnorePatterns)")
_OUTPUT = re.compile(r"-o|--(output\S*|junit-?xml|html|cov\S*|basetemp|description)")
_FILTERS = ("-m", "-k", "-t", "--project", "--testNamePattern")
# evalfence adds to these to load its plugin, which `env` in the command would undo.
_ADAPTERS_OWN = re.compile(r"PYTHONPATH|PYTEST_(PLUGINS|ADDOPTS)")
_DEEPEST = 3


class RunnerCall(Struct, frozen=True):
    shell: ShellCommand
    runner: str
    command: Command

    @property
    def text(self) -> str:
        """The command as the `tests` target takes it."""
        variables = self.shell.variables.items()
        own = [f"{name}={value}" for name, value in variables if "$" not in value and not _ADAPTERS_OWN.match(name)]
        return shlex.join(["env", *own, *self.shell.words] if own else self.shell.words)

    @property
    def job_variables(self) -> dict[str, str]:
        """The script's variables that belong under a workflow's `env`, and not in the command."""
        kept = {}
        for name, value in self.shell.variables.items():
            value = re.sub(rf":?\$\{{?{name}\b\}}?:?", "", value)  # as in `PYTHONPATH=src:$PYTHONPATH`
            value = re.sub(r"\$\{?(PWD|GITHUB_WORKSPACE)\b\}?", ".", value)
            if re.fullmatch(r"\$\{\{[\w.]+\}\}", value):
                kept[name] = "${{ " + value.strip("${}") + " }}"
            elif _ADAPTERS_OWN.match(name) and "$" not in value:
                kept[name] = value
        return kept

    @property
    def arguments(self) -> list[str]:
        """The runner's arguments, with the words of the script that starts it."""
        script = self.command.script.words if self.command.script else []
        return [word.strip("\"'") for word in script] + self.command.arguments

    @property
    def selection(self) -> list[str]:
        """The arguments that may say what runs: not those that leave tests out or name a report."""
        words = _without(self.arguments, _EXCLUSION)
        return [re.sub(r"\bnot [\w(].*", "", word) for word in _without(words, _OUTPUT)]

    @property
    def exclusions(self) -> str:
        selection = self.selection
        return " ".join(word for word in _without(self.arguments, _OUTPUT) if word not in selection)

    @property
    def paths(self) -> list[Path]:
        """The files and folders that it names."""
        folder = self.command.script.folder if self.command.script else self.shell.folder
        names = (word.rpartition("=")[2].partition("::")[0] for word in self.selection)
        paths = [folder / name for name in names if re.fullmatch(r"[\w./-]{1,200}", name)]
        if self.runner == "promptfoo":  # its subcommand is no folder
            return [path for path in paths if path.is_file()]
        return [path for path in paths if path.exists()]

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two ways to run the same tests."""
        named = {path for path in self.paths if path != self.shell.folder / "promptfooconfig.yaml"}
        return self.runner, frozenset(named or [self.shell.folder]), self.command.value(*_FILTERS)

    @property
    def needs_a_shell(self) -> bool:
        """Whether a word has a variable or a glob, which only the old job could fill in."""
        globs = self.runner != "promptfoo" and any("*" in word for word in _without(self.shell.words, _EXCLUSION))
        return globs or "$" in self.shell.text


def runner_calls(shell: ShellCommand, tree: Tree, depth: int = 0) -> Iterator[RunnerCall]:
    """The starts of a runner that the command leads to."""
    if shell.installs or depth > _DEEPEST:
        return
    call = _direct_call(shell)
    if call:
        yield call
        return
    for inner in _inner_commands(shell, tree):
        variables = shell.variables | inner.variables
        inner = replace(inner, variables=variables, forgiven=shell.forgiven or inner.forgiven)
        yield from runner_calls(inner, tree, depth + 1)


def _direct_call(shell: ShellCommand) -> RunnerCall | None:
    if not _LAUNCHER.fullmatch(Path(shell.words[0]).name):
        return None
    if "$" in shell.text:  # as in `--output results-$GITHUB_SHA.json`
        shell = replace(shell, words=_without(shell.words, _OUTPUT))
    try:
        adapter = recognise(shell.words, shell.folder)
    except ConfigError:
        return None
    call = RunnerCall(shell, adapter.name, adapter.command)
    subcommands = {"view", "redteam", "share", "login"}
    if subcommands.intersection(call.arguments) or (call.runner == "promptfoo" and "eval" not in call.arguments):
        return None
    return call


def _inner_commands(shell: ShellCommand, tree: Tree) -> list[ShellCommand]:
    """The commands of the make target or the script that it names."""
    if shell.words[0] == "make":
        makefile = tree.text(shell.folder / "Makefile")
        recipe = re.search(rf"^{re.escape(shell.words[-1])}:.*\n((?:\t.*\n?)+)", makefile, re.MULTILINE)
        return commands_of(re.sub(r"(?m)^\t@?", "", recipe[1]), shell.folder) if recipe else []
    try:
        script = Command.parse(shell.words, shell.folder, ()).script
    except ConfigError:
        return []
    if script is None:
        return []
    commands = commands_of(" ".join(script.words), script.folder)
    # Outside its script, a package's program is not on the PATH.
    return [replace(each, words=["npx", *each.words]) if each.words[0] in _NODE_RUNNERS else each for each in commands]


def calls_in(text: str, folder: Path, tree: Tree) -> list[RunnerCall]:
    return [call for shell in commands_of(text, folder) for call in runner_calls(shell, tree)]


def call_of(words: list[str], folder: Path, tree: Tree) -> list[RunnerCall]:
    return calls_in(shlex.join(words), folder, tree)


def _without(words: list[str], options: re.Pattern[str]) -> list[str]:
    """The words less these options, each with its value."""
    kept = []
    awaits_value = False
    for word in words:
        is_value = awaits_value and not word.startswith("-")
        name, equals, _ = word.partition("=")
        is_option = bool(options.fullmatch(name))
        awaits_value = is_option and not equals
        if not (is_value or is_option):
            kept.append(word)
    return kept
