"""A baseline made on the spot, from a commit that is checked out apart from the working tree."""

from collections.abc import Mapping
from pathlib import Path

from evalfence.config.suite import Suite, load_suite
from evalfence.errors import BrokenSystem, CannotEvaluate, ConfigError
from evalfence.gate.verdict import CAUSE, Findings, Verdict
from evalfence.pipeline.check import Base, check
from evalfence.pipeline.git import ask, checked_out
from evalfence.pipeline.record import evaluate_in_full
from evalfence.pipeline.session import Options
from evalfence.records.run import Run

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


async def check_against(suite: Suite, baseline: Run | str | None, options: Options) -> Verdict:
    """`baseline` is a stored run or a git ref; by default the main branch."""
    try:
        base = await find_base(suite, baseline, options)
    except CannotEvaluate as stop:
        return Verdict(suite.settings.name, "error", [f"The base could not be evaluated. {stop}"])
    return await check(suite, base, options)


async def find_base(suite: Suite, baseline: Run | str | None, options: Options) -> Base:
    if isinstance(baseline, Run):
        return Base(baseline)
    root = suite.project.root
    with checked_out(root, _base_commit(root, baseline)) as tree:
        base = load_base(tree / suite.project.shown(suite.config.name), options.env)
        return base if isinstance(base, Base) else await evaluate_base(base, suite, options)


def _base_commit(root: Path, ref: str | None) -> str:
    """Where HEAD left `ref`, so that what that branch has gained since is not held against this change."""
    for name in [ref] if ref else _USUAL_BASES:
        if commit := ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
            return ask(root, "merge-base", commit, "HEAD") or commit
    found = f"`{ref}` is no commit of this repository" if ref else "There is no main branch to compare with"
    raise ConfigError(f"{found}. Name a commit with --base, or a run of `evalfence run --out` with --baseline.")


def load_base(config: Path, env: Mapping[str, str]) -> Suite | Base:
    """The base's suite, or what follows from its having none to run."""
    if not config.exists():
        return Base(None, Findings(warnings=["The base has no such suite yet, so this change starts its record."]))
    try:
        return load_suite(config, env)
    except ConfigError as error:
        return unusable_base(f"its suite cannot be loaded.{CAUSE}{error}")


async def evaluate_base(base: Suite, suite: Suite, options: Options, previous: Run | None = None) -> Base:
    """`previous` is an older run, whose answers serve wherever the request is the same."""
    if not base.target.runs_apart:
        return unusable_base(f"its `{base.target.info.kind}` target cannot be run apart from this change.", base)
    renamed = base.settings.name != suite.settings.name
    try:
        run = (await evaluate_in_full(base, options.for_base(suite.project), None if renamed else previous)).candidate
    except (ConfigError, BrokenSystem) as error:
        return unusable_base(f"it cannot be run.{CAUSE}{error}", base)
    result = Base(run, bill=run.bill)
    if renamed:
        run.suite = suite.settings.name
        result.findings.blockers.append(
            f"This change renames the suite `{base.settings.name}` to `{run.suite}`, which starts a new record."
        )
    return result


def unusable_base(why: str, base: Suite | None = None) -> Base:
    text = f"Only floors, limits and critical cases were checked, since the base has no baseline and {why}"
    return Base(None, Findings(blockers=[text]), base.settings.gate if base else None)
