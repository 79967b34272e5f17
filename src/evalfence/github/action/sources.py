"""The sources of a pull request's baseline, in the order that the Action tries them."""

from collections.abc import Iterator
from functools import cache, cached_property

from evalfence.errors import MissingKey
from evalfence.gate.blindness import why_blind
from evalfence.github.action.environment import AppEnvironment
from evalfence.github.action.findings import BaseEvaluated
from evalfence.github.action.proposed import ProposedRuns
from evalfence.github.action.result import Upload
from evalfence.github.action.step import Step
from evalfence.github.action.store import ArtifactStore, CommitLookup, run_upload
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.action.waiting import Wait
from evalfence.github.action.workspace import Workspace
from evalfence.github.event import Proposal
from evalfence.github.repository import Repository
from evalfence.pipeline.baseline.checkout import Checkout
from evalfence.pipeline.baseline.resolver import BaselineResolver
from evalfence.pipeline.baseline.source import Baseline, BaselineSource, BaseSuite, Search
from evalfence.records.findings import any_blocks
from evalfence.records.run import Run, content_of
from evalfence.records.structs import replace
from evalfence.suite.load import Suite

_MOST_AHEAD = 10  # commits of a queue, at two requests each
_WAIT_SECONDS = 120
# Giving up would then block a change that may be harmless.
_WAIT_SECONDS_WITH_NO_CHECKOUT = 1800


def resolver_for(step: Step, store: ArtifactStore, proposal: Proposal, checkout: "BaseCheckout") -> BaselineResolver:
    """The resolver for the commit of `checkout`."""
    commit = checkout.commit
    own_artifact = CommitArtifact(store, commit)
    runs = ProposedRuns(step.repository, step.history, step.event, checkout.suite_file)
    ahead = ChangeAhead(runs, step.repository, commit, queued=step.event.name == "merge_group")
    return BaselineResolver(
        [
            own_artifact,
            AncestorArtifact(store, commit),
            ahead,
            KeptArtifact(store, checkout, proposal),
            PendingRun(own_artifact, ahead, commit, step.inputs.wait_seconds),
            checkout,
        ]
    )


def upload_to_keep(store: ArtifactStore, proposal: Proposal, baseline: Baseline, days: int) -> Upload | None:
    """The upload that lets the pull request's later jobs reuse a base that was evaluated just now."""
    if baseline.origin != "checkout" or baseline.run is None or any_blocks(baseline.findings):
        return None
    if why_blind(baseline.run):  # its cause may have gone by the next job
        return None
    return run_upload(store.kept_name(proposal, content_of(baseline.run)), baseline.run, days)


class CommitArtifact(BaselineSource):
    """The baseline that was recorded for the base commit."""

    def __init__(self, store: ArtifactStore, commit: str) -> None:
        self._store = store
        self._commit = commit

    @cached_property
    def lookup(self) -> CommitLookup:
        return self._store.of_commit(self._commit)

    def look_again(self) -> None:
        self.lookup = self._store.of_commit(self._commit)

    def base_suite(self) -> BaseSuite | None:
        return BaseSuite.of(self.lookup.run) if self.lookup.run else None

    def recorded_run(self) -> Run | None:
        return self.lookup.run

    async def find(self, search: Search) -> Baseline | None:
        return Baseline(self.lookup.run) if self.lookup.run else None


class AncestorArtifact(BaselineSource):
    """An ancestor's baseline, if nothing that the suite depends on has changed since."""

    def __init__(self, store: ArtifactStore, commit: str) -> None:
        self._store = store
        self._commit = commit

    def recorded_run(self) -> Run | None:
        stored = self._store.of_ancestor(self._commit) or self._store.of_branch_point(self._commit)
        return stored.run if stored else None

    async def find(self, search: Search) -> Baseline | None:
        return Baseline(search.recorded) if search.base.matches(search.recorded) else None


class ChangeAhead(BaselineSource):
    """The run of the queue entry ahead, or of the pull request that this one is stacked on."""

    def __init__(self, runs: ProposedRuns, repository: Repository, commit: str, queued: bool) -> None:
        self._runs = runs
        self._parents = cache(repository.parents)
        self._commit = commit
        self._queued = queued
        self._found: dict[str, Run | None] = {}

    def look_again(self) -> None:
        self._found = {commit: run for commit, run in self._found.items() if run}

    def base_suite(self) -> BaseSuite | None:
        # A checkout lacks what earlier steps made, such as recorded outputs, so the entry's own run knows best.
        run = self._run_of(self._commit) if self._queued else None
        return BaseSuite.of(run) if run and run.commit == self._commit else None

    async def find(self, search: Search) -> Baseline | None:
        for commit in self._commits(search):
            run = self._run_of(commit)
            if search.base.matches(run):
                return Baseline(run)
        return None

    def is_pending(self, search: Search) -> bool:
        """Whether a job that may yet give the run is at work."""
        return any(self._runs.is_pending(commit) for commit in self._commits(search) if not self._run_of(commit))

    def _run_of(self, commit: str) -> Run | None:
        if commit not in self._found:
            self._found[commit] = self._runs.of_commit(commit)
        return self._found[commit]

    def _commits(self, search: Search) -> Iterator[str]:
        """The base and, in a queue, the commits before it: an entry that touches nothing of the suite has no run."""
        commit = self._commit
        recorded = search.recorded.commit if search.recorded else None
        for _ in range(_MOST_AHEAD):
            yield commit
            if not self._queued or commit == recorded:
                return
            parents = self._parents(commit)
            if not parents:
                return
            commit = parents[0]


class KeptArtifact(BaselineSource):
    """The base as an earlier job of this pull request evaluated it."""

    def __init__(self, store: ArtifactStore, checkout: "BaseCheckout", proposal: Proposal) -> None:
        self._store = store
        self._checkout = checkout
        self._proposal = proposal

    async def find(self, search: Search) -> Baseline | None:
        if search.base.content is None:
            return None
        run = self._store.kept(self._proposal, search.base.content)
        if not search.base.matches(run):
            return None
        base = self._checkout.runnable_suite(search.suite)
        # It has one trial of each case, so an app must be there to run those that move.
        side = await self._checkout.open_side(base) if base and base.target.runs_code else None
        return Baseline(run, (BaseEvaluated(self._checkout.commit, earlier=True),), origin="kept", side=side)


class PendingRun(BaselineSource):
    """The base commit's baseline, or the run of the change ahead, after a wait for the job that is making it."""

    def __init__(self, own: CommitArtifact, ahead: ChangeAhead, commit: str, wait_seconds: float | None) -> None:
        self._own = own
        self._ahead = ahead
        self._commit = commit
        self._wait_seconds = wait_seconds

    async def find(self, search: Search) -> Baseline | None:
        if not search.base.exists:
            return None
        seconds = self._wait_seconds
        if seconds is None:
            seconds = _WAIT_SECONDS if search.suite.target.runs_apart else _WAIT_SECONDS_WITH_NO_CHECKOUT
        wait = Wait(seconds, f"the baseline of {self._commit[:7]}, which is being recorded")
        pending = self._is_pending(search)
        while pending and not wait.is_over:
            wait.pause()
            self._own.look_again()
            # Asked before the look, so that a job which ends in between is not missed.
            pending = self._is_pending(search)
            self._ahead.look_again()
            baseline = await self._own.find(search) or await self._ahead.find(search)
            if baseline:
                return baseline
        return None

    def _is_pending(self, search: Search) -> bool:
        return self._own.lookup.pending or self._ahead.is_pending(search)


class BaseCheckout(Checkout):
    """The base commit, fetched if need be and evaluated now with its own requirements."""

    def __init__(
        self, workspace: Workspace, app: AppEnvironment, suite_file: SuiteFile, commit: str, has_secrets: bool
    ) -> None:
        super().__init__(
            open_tree=lambda: workspace.tree_of(commit),
            prepare=app.prepare_base,
            working_tree=workspace.root,
            config=suite_file.path,
            env=app.variables,
        )
        self.commit = commit
        self.suite_file = suite_file
        self._has_secrets = has_secrets

    async def evaluate(self, base: Suite, search: Search) -> Baseline:
        if not self._has_secrets and base.target.info.replay is None:
            # An app that hides its missing key would fail alike on both sides, and pass.
            raise MissingKey("The base has no baseline, and cannot be evaluated here.")
        baseline = await super().evaluate(base, search)
        if baseline.run is None:
            return baseline
        return replace(baseline, findings=(*baseline.findings, BaseEvaluated(self.commit, earlier=False)))
