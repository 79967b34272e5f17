"""The library: the same use cases as the commands, for pytest and for scripts."""

import os
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from msgspec.structs import asdict

from evalfence.clients.budget import Budget
from evalfence.errors import ConfigError, EvalfenceError, suggest
from evalfence.files.outputs import check_output
from evalfence.files.project import DEFAULT_CONFIG
from evalfence.files.run_file import load_run, save_run
from evalfence.gate.verdict import Row, Verdict
from evalfence.pipeline import check as checking
from evalfence.pipeline.baseline.local import check_against
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.record import record
from evalfence.pipeline.session import Options
from evalfence.records.run import Run
from evalfence.report.render import terminal, verdict_reports
from evalfence.report.views.verdict import Setting, View
from evalfence.suite.load import Suite, load_suite

__all__ = ["ConfigError", "EvalfenceError", "Result", "Row", "Run", "check", "compare", "run"]

File = str | os.PathLike[str]

_WANTED = {bool: "True or False", int: "a whole number above 0", float: "a number above 0"}


class Flags(TypedDict, total=False):
    """The options of `run` and `check`, which do what the commands' options of the same names do."""

    trials: int
    concurrency: int
    cache: bool
    max_cost: float
    max_minutes: float


class Result(Verdict):
    """A verdict. It is true only if it allows, so that `assert result` cannot pass on a block or an error."""

    def __bool__(self) -> bool:
        return self.verdict == "allow"

    def __str__(self) -> str:
        return terminal(self._view())

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.reasons[0]}>"

    def report(self, kind: Literal["markdown", "json", "html", "junit"]) -> str:
        renderers = verdict_reports(self._view())
        if kind not in renderers:
            raise ConfigError(f"There is no report `{kind}`. {suggest(kind, renderers)}")
        return renderers[kind]()

    def _view(self) -> View:
        return View(self, Setting(side="This change"))


def run(
    config: File = DEFAULT_CONFIG,
    *,
    out: File | None = None,
    baseline: Run | File | None = None,
    **flags: Unpack[Flags],
) -> Run:
    """Records a run that can serve as a baseline. `baseline` is the last one, whose answers and history it takes."""
    previous = None if baseline is None else _stored(baseline)
    suite = _suite(config)
    options = _options(flags)
    if out is not None:
        check_output("`out`", Path(out), "run", {})
    recorded = wait_for(record(suite, options, previous)).candidate
    assert recorded is not None
    if out is not None:
        save_run(recorded, Path(out))
    return recorded


def check(
    config: File = DEFAULT_CONFIG,
    *,
    baseline: Run | File | None = None,
    base: str | None = None,
    **flags: Unpack[Flags],
) -> Result:
    """Gates the working tree against a run, or the git ref `base`, or by default the main branch."""
    if baseline is not None and base is not None:
        raise ConfigError("Give `baseline` or `base`, not both.")
    if base == "":
        raise ConfigError("`base` is empty. Name a git ref, or leave it out.")
    against = base if baseline is None else _stored(baseline)
    suite = _suite(config)
    verdict = wait_for(check_against(suite, against, _options(flags)))
    return Result(**asdict(verdict))


def compare(baseline: Run | File, candidate: Run | File) -> Result:
    """Decides on two runs, with no calls."""
    return Result(**asdict(checking.compare(_stored(baseline), _stored(candidate))))


def _suite(config: File) -> Suite:
    if not isinstance(config, str | os.PathLike):
        raise ConfigError(f"`config` is {config!r}. Name one suite's file, and make a call for each suite.")
    return load_suite(Path(config), os.environ)


def _stored(source: Run | File) -> Run:
    return source if isinstance(source, Run) else load_run(Path(source))


def _options(flags: Flags) -> Options:
    for name, value in flags.items():
        if name not in Flags.__annotations__:
            raise ConfigError(f"There is no option `{name}`. {suggest(name, Flags.__annotations__)}")
        if value is not None or name == "cache":
            _check_value(name, value)
    budget = Budget(flags.get("max_cost"), flags.get("max_minutes"))
    return Options(
        trials=flags.get("trials"), concurrency=flags.get("concurrency"), cache=flags.get("cache", True), budget=budget
    )


def _check_value(name: str, value: object) -> None:
    wanted = Flags.__annotations__[name]
    if wanted is bool:
        fits = isinstance(value, bool)
    else:
        fits = isinstance(value, int | float) and type(value) in (int, wanted) and value > 0
    if not fits:
        raise ConfigError(f"`{name}` is {value!r}. Give {_WANTED[wanted]}.")
