"""A baseline made on the spot, from a commit that is checked out apart from the working tree."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from evalfence.errors import BrokenSystem, CannotEvaluate, ConfigError, OverBudget
from evalfence.files.project import Project
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.check import Base, check
from evalfence.pipeline.findings import BaseStopped, BaseUnusable, NewSuite, SameAsBase, SuiteRenamed
from evalfence.pipeline.git import ask, checked_out
from evalfence.pipeline.record import evaluate_in_full
from evalfence.pipeline.session import Options, new_run
from evalfence.pipeline.stops import stopped_by
from evalfence.records.run import Run, same_content
from evalfence.records.wording import named
from evalfence.suite.load import Suite, load_suite

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


async def check_against(suite: Suite, baseline: Run | str | None, options: Options) -> Verdict:
    """`baseline` is a stored run or a git ref; by default the main branch."""
    try:
        base = await find_base(suite, baseline, options)
    except (CannotEvaluate, OverBudget) as stop:
        return Verdict(suite.settings.name, [BaseStopped(stopped_by(stop).sentence(), detail=str(stop))])
    return await check(suite, base, options)


async def find_base(suite: Suite, baseline: Run | str | None, options: Options) -> Base:
    if isinstance(baseline, Run):
        return Base(baseline)
    with base_source(suite, baseline, options.env) as (commit, source):
        base = source if isinstance(source, Base) else await evaluate_base(source, suite, options)
    if base.run and same_content(base.run, new_run(suite)):
        base.findings.append(SameAsBase(commit))
    return base


@contextmanager
def base_source(suite: Suite, ref: str | None, env: Mapping[str, str]) -> Iterator[tuple[str, Suite | Base]]:
    root = suite.project.root
    with checked_out(root, commit := _base_commit(root, ref)) as tree:
        yield commit, load_base(tree, root, suite.project.shown(suite.config.name), env)


def _base_commit(root: Path, ref: str | None) -> str:
    """Where HEAD left `ref`, so that what that branch has gained since is not held against this change."""
    for name in [ref] if ref else _USUAL_BASES:
        if commit := ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
            return ask(root, "merge-base", commit, "HEAD") or commit
    found = f"`{ref}` is no commit of this repository" if ref else "There is no main branch to compare with"
    raise ConfigError(f"{found}. Name a commit with --base, or a run of `evalfence run --out` with --baseline.")


def load_base(tree: Path, root: Path, config: str, env: Mapping[str, str]) -> Suite | Base:
    """The suite of the base in `tree`, or what follows from its having none to run. `root` holds the change."""
    configs = [config] if (tree / config).exists() else _suites_gone(tree, root)
    if not configs:
        return Base(None, [NewSuite()])
    if len(configs) > 1:
        return unusable_base(f"this change deletes or moves the suites {named(configs)}.")
    try:
        return load_suite(tree / configs[0], env)
    except ConfigError as error:
        return unusable_base("its suite cannot be loaded.", cause=str(error))


def _suites_gone(tree: Path, root: Path) -> list[str]:
    """A suite whose file has moved must not pass for a new one."""
    gone = []
    for name in filter(None, (ask(tree, "ls-files", "-z", "--", "*.yaml", "*.yml") or "").split("\0")):
        with suppress(ConfigError):
            settings = None if (root / name).exists() else Project.at(tree).read_value(name, "config")
            if isinstance(settings, dict) and {"name", "cases", "target"} <= settings.keys():
                gone.append(name)
    return gone


async def evaluate_base(base: Suite, suite: Suite, options: Options, previous: Run | None = None) -> Base:
    """`previous` is an older run, whose answers serve wherever the request is the same."""
    if not base.target.runs_apart:
        return unusable_base(f"its `{base.target.info.kind}` target cannot be run apart from this change.", base)
    renamed = base.settings.name != suite.settings.name
    try:
        run = (await evaluate_in_full(base, options.for_base(suite.project), None if renamed else previous)).candidate
    except (ConfigError, CannotEvaluate) as error:
        if not (isinstance(error, ConfigError | BrokenSystem) or _other_services(base, suite)):
            raise
        return unusable_base("it cannot be run.", base, str(error))
    result = Base(run, bill=run.bill, improvised=True)
    if renamed:
        run.suite = suite.settings.name
        result.findings.append(SuiteRenamed(base.settings.name, run.suite))
    return result


def _other_services(base: Suite, suite: Suite) -> bool:
    """A change that replaces a retired model or judge must not fail for want of it."""
    was, now = ((side.target.info.label, side.target.info.replay, side.grading.infos.keys()) for side in (base, suite))
    return was != now


def unusable_base(why: str, base: Suite | None = None, cause: str = "") -> Base:
    """`why` is published, so an error's message goes in `cause`."""
    return Base(None, [BaseUnusable(why, detail=cause)], base.settings.gate if base else None)
