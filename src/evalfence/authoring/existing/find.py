"""Finds the eval suite. A workflow that runs it is the best evidence, then a script, then the test files."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from evalfence.authoring.existing.calls import RunnerCall, call_of
from evalfence.authoring.existing.eval_files import MODEL_KEYS, EvalFiles
from evalfence.authoring.existing.old_workflows import OldStep, old_steps
from evalfence.authoring.existing.packages import node_packages
from evalfence.authoring.existing.shell import ShellCommand
from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.repository import mapping
from evalfence.errors import ConfigError
from evalfence.integrations.runners.kinds import recognise

_NO_CHANGE = "Nothing was changed. Name the suite with --tests COMMAND, or start from sample cases with --dir FOLDER."


class Found(Struct):
    call: RunnerCall
    source: str  # what showed it, in words
    steps: list[OldStep] = field(default_factory=list)  # those that run just this suite, the best model first
    wider_steps: list[OldStep] = field(default_factory=list)  # those that run it among other tests

    @property
    def folder(self) -> Path:
        return self.call.shell.folder

    @property
    def model_step(self) -> OldStep | None:
        """The step whose job the new one is modelled on. One for unit tests with no real key would mislead."""
        return next(iter(self.steps + [old for old in self.wider_steps if has_model_key(old)]), None)


class Finder:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.evals = EvalFiles(tree)

    @cached_property
    def steps(self) -> list[OldStep]:
        """The steps that run tests in or under the folder, those for pull requests first."""
        steps = [old for old in old_steps(self.tree) if self._is_here(old.call)]
        return sorted(steps, key=lambda old: not old.on_pull_requests)

    def find(self) -> tuple[Found | None, list[Found]]:
        """The suite, and the others that were passed over. Raises ConfigError where the user must choose."""
        in_workflows = [_from_step(old) for old in self.steps if self._runs_evals(old.call, has_model_key(old))]
        with_keys = [_from_step(old) for old in self.steps if has_model_key(old)]
        ranks = [
            [found for found in in_workflows if found.steps[0].on_pull_requests],
            in_workflows,
            [found for found in with_keys if self.evals.names_evals(found.steps[0].labels, has_key=True)],
            list(self._in_scripts()),
            list(self._in_files()),
        ]
        best = _distinct(next(filter(None, ranks), []))
        if len(best) > 1:
            raise ConfigError(f"There are several eval suites here:\n{self._listing(best)}\n{_NO_CHANGE}")
        if not best and with_keys:
            listing = self._listing(_distinct(with_keys))
            raise ConfigError(f"These tests get a model's key, but may not be evals:\n{listing}\n{_NO_CHANGE}")
        if not best:
            return None, []
        (found,) = best
        if found.call.needs_a_shell:
            listing = self._listing(best)
            raise ConfigError(f"This command has a variable or a glob that must be filled in:\n{listing}\n{_NO_CHANGE}")
        # Weaker evidence for the same runner is most likely the same suite.
        others = in_workflows + [each for each in ranks[-1] if each.call.runner != found.call.runner]
        return self._with_steps(found), _distinct([found, *others])[1:]

    def named(self, words: list[str], runner: str | None) -> Found:
        """The suite that this command runs from the folder, with what the workflows say of it."""
        folder = self.tree.folder
        try:
            adapter = recognise(words, folder, runner)
        except ConfigError as error:
            raise ConfigError(f"--tests: {error}".replace("`runner`", "--runner")) from None
        call = RunnerCall(ShellCommand(words, folder, {}), adapter.name, adapter.command)
        found = self._with_steps(Found(call, "--tests"))
        if not found.steps:
            inner = [each.identity for each in call_of(words, folder, self.tree)]
            found.steps = [old for old in self.steps if old.call.identity in inner]
        if not found.steps:  # as one row of a matrix
            found.steps = [old for old in self.steps if old.call.runner == call.runner and old.call.needs_a_shell]
        return found

    def describe(self, found: Found) -> str:
        place = "" if found.folder == self.tree.folder else f" in {self.tree.path_from_root(found.folder)}/"
        return f"`{found.call.shell.text}`{place} ({found.source})"

    def _listing(self, suites: list[Found]) -> str:
        return "\n".join(f"  {self.describe(found)}" for found in suites)

    def _is_here(self, call: RunnerCall) -> bool:
        folder = call.shell.folder
        is_checked_out = folder.is_relative_to(self.tree.root) and os.path.isdir(folder)  # noqa: PTH112 (a long name)
        return is_checked_out and any(path.is_relative_to(self.tree.folder) for path in (folder, *call.paths))

    def _runs_evals(self, call: RunnerCall, has_key: bool = False) -> bool:
        if call.command.program in ("promptfoo", "deepeval"):
            return True
        names = " ".join([self.tree.path_from_root(call.shell.folder), *call.command.start, *call.selection])
        return self.evals.names_evals(names, has_key) or any(map(self.evals.are_evals, call.paths))

    def _in_scripts(self) -> Iterator[Found]:
        for manifest in self.tree.files:
            if manifest.name != "package.json":
                continue
            manager = node_packages(self.tree, manifest.parent).manager
            # `eval` comes before `eval:watch`.
            for name in sorted(mapping(self.tree.package(manifest.parent).get("scripts")), key=len):
                for call in call_of([manager, "run", name], manifest.parent, self.tree):
                    if self._runs_evals(call):
                        yield Found(call, self.tree.path_from_root(manifest))

    def _in_files(self) -> Iterator[Found]:
        for words, folder in self.evals.commands():
            adapter = recognise(words, folder)
            yield Found(
                RunnerCall(ShellCommand(words, folder, {}), adapter.name, adapter.command), "judging by its files"
            )

    def _with_steps(self, found: Found) -> Found:
        same = [old for old in self.steps if old.call.identity == found.call.identity]
        wider = [old for old in self.steps if old not in same and self._includes(old.call, found.call)]
        return Found(found.call, found.source, same, [] if same else wider)

    def _includes(self, wide: RunnerCall, narrow: RunnerCall) -> bool:
        """Whether a call seems to run the other's tests too."""
        if wide.runner != narrow.runner or wide.runner == "promptfoo" or self.evals.names_evals(wide.exclusions):
            return False
        if narrow.command.value("--config"):
            return False
        outer = wide.paths or [wide.shell.folder]
        return all(any(map(path.is_relative_to, outer)) for path in narrow.paths or [narrow.shell.folder])


def has_model_key(old: OldStep) -> bool:
    return any(name in MODEL_KEYS and "secrets" in value for name, value in old.env.items())


def _from_step(old: OldStep) -> Found:
    return Found(old.call, old.step.where_in_step(), [old])


def _distinct(suites: list[Found]) -> list[Found]:
    first: dict[object, Found] = {}
    for found in suites:
        first.setdefault(found.call.identity, found)
    return list(first.values())
