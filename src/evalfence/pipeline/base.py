"""A baseline made on the spot, from a commit that is checked out apart from the working tree."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from evalfence.config.suite import Suite, load_suite
from evalfence.errors import BrokenSystem, CannotEvaluate, ConfigError
from evalfence.gate.verdict import Findings, Verdict
from evalfence.pipeline.check import Base, check
from evalfence.pipeline.git import ask, git
from evalfence.pipeline.record import evaluate_in_full
from evalfence.pipeline.session import Options
from evalfence.records.run import Run

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


def base_commit(root: Path, ref: str | None) -> str:
    """Where HEAD left `ref`, so that what the branch has gained since is not held against this change."""
    for name in [ref] if ref else _USUAL_BASES:
        if commit := ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
            return ask(root, "merge-base", commit, "HEAD") or commit
    found = f"`{ref}` is no commit of this repository" if ref else "There is no main branch to compare with"
    raise ConfigError(f"{found}. Name a commit with --base, or a run of `evalfence run` with --baseline.")


@contextmanager
def checked_out(root: Path, commit: str) -> Iterator[Path]:
    """A repository of its own that borrows the objects, so that the user's is never written to."""
    with TemporaryDirectory(prefix="evalfence-base-") as scratch:
        tree = Path(scratch).resolve()
        objects = root / git(root, "rev-parse", "--git-path", "objects").decode().strip()
        git(tree, "init", "--quiet")
        (tree / ".git/objects/info/alternates").write_text(f"{objects.resolve()}\n")
        (tree / ".git/shallow").write_text(f"{commit}\n")
        git(tree, "checkout", "--quiet", "--detach", commit)
        yield tree


async def find_base(suite: Suite, baseline: Run | str | None, options: Options) -> Base:
    """`baseline` is a stored run or a git ref; by default the main branch."""
    if isinstance(baseline, Run):
        return Base(baseline)
    with checked_out(suite.project.root, base_commit(suite.project.root, baseline)) as tree:
        return await base_from_tree(suite, tree, options)


async def check_against(suite: Suite, baseline: Run | str | None, options: Options) -> Verdict:
    try:
        base = await find_base(suite, baseline, options)
    except CannotEvaluate as stop:
        return Verdict(suite.settings.name, "error", [f"The base could not be evaluated. {stop}"])
    return await check(suite, base, options)


async def base_from_tree(suite: Suite, tree: Path, options: Options, previous: Run | None = None) -> Base:
    """`previous` is an older run of the suite, whose answers serve wherever the request is the same."""
    project = suite.project
    config = tree / project.shown(suite.config.name)
    if not config.exists():
        return Base(None, Findings(warnings=["The base has no such suite yet, so this change starts its record."]))
    try:
        base = load_suite(config, options.env)
    except ConfigError as error:
        return unusable_base(f"its suite is broken ({error})")
    if not base.target.runs_apart:
        return unusable_base(f"its `{base.target.info.kind}` target cannot be run apart from this change", base)
    apart = replace(
        options, cache_folder=options.cache_folder or project.folder / ".evalfence", apart_from=project.root
    )
    try:
        run = (await evaluate_in_full(base, apart, previous)).candidate
    except (ConfigError, BrokenSystem) as error:
        return unusable_base(f"it cannot be run ({error})", base)
    return Base(run, bill=run.bill)


def unusable_base(why: str, base: Suite | None = None) -> Base:
    text = f"There is no baseline for the base, and {why}. Only floors, limits and critical cases were checked."
    return Base(None, Findings(blockers=[text]), base.settings.gate if base else None)
