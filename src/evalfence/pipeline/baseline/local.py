"""The sources that the CLI and the library use: a stored run, or a commit of the local repository."""

from pathlib import Path

from evalfence.errors import CannotEvaluate, ConfigError, OverBudget
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.baseline.checkout import Checkout
from evalfence.pipeline.baseline.resolver import BaselineResolver
from evalfence.pipeline.baseline.source import Baseline, Search, StoredRun
from evalfence.pipeline.check import check
from evalfence.pipeline.findings import BaseStopped, SameAsBase
from evalfence.pipeline.git import ask, checked_out
from evalfence.pipeline.session import Options, new_run
from evalfence.pipeline.stops import stopped_by
from evalfence.records.run import Run, same_content
from evalfence.records.structs import replace
from evalfence.suite.load import Suite

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


async def check_against(suite: Suite, against: Run | str | None, options: Options) -> Verdict:
    """Gates the working tree against a stored run or a git ref; by default the main branch."""
    source = StoredRun(against) if isinstance(against, Run) else LocalCheckout(suite, against, options)
    with BaselineResolver([source]) as resolver:
        try:
            baseline = await resolver.resolve(suite)
        except (CannotEvaluate, OverBudget) as stop:
            return Verdict(suite.settings.name, [BaseStopped(stopped_by(stop).sentence(), detail=str(stop))])
        return await check(suite, baseline, options)


class LocalCheckout(Checkout):
    """A checkout of the commit at which HEAD left `ref`, by default the main branch."""

    def __init__(self, suite: Suite, ref: str | None, options: Options) -> None:
        root = suite.project.root
        self._commit = _base_commit(root, ref)
        super().__init__(
            open_tree=lambda: checked_out(root, self._commit),
            prepare=lambda _: options.for_base(suite.project),
            working_tree=root,
            config=suite.project.path_from_root(suite.config.name),
            env=options.env,
        )

    async def find(self, search: Search) -> Baseline:
        baseline = await super().find(search)
        if baseline.run and same_content(baseline.run, new_run(search.suite)):
            return replace(baseline, findings=(*baseline.findings, SameAsBase(self._commit)))
        return baseline


def _base_commit(root: Path, ref: str | None) -> str:
    """The commit at which HEAD left `ref`, so that what `ref` has gained since is not held against this change."""
    names = (ref,) if ref else _USUAL_BASES
    for name in names:
        commit = ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if commit:
            return ask(root, "merge-base", commit, "HEAD") or commit
    found = (
        f"`{ref}` is not a branch or commit of this repository" if ref else "There is no main branch to compare with"
    )
    raise ConfigError(
        f"{found}. Name a branch or commit with --base. "
        "Or record a run with `evalfence run --out`, and give that to --baseline."
    )
