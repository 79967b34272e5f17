"""The sources of a pull request's baseline, in the order that the Action tries them."""

from dataclasses import replace
from functools import cached_property

from evalfence.errors import MissingKey
from evalfence.github.action.environment import AppEnvironment
from evalfence.github.action.findings import BaseEvaluated
from evalfence.github.action.result import Upload
from evalfence.github.action.store import ArtifactStore, CommitLookup, run_upload
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.action.waiting import Wait
from evalfence.github.action.workspace import Workspace
from evalfence.github.event import Proposal
from evalfence.pipeline.baseline.checkout import Checkout
from evalfence.pipeline.baseline.resolver import BaselineResolver
from evalfence.pipeline.baseline.source import Baseline, BaselineSource, BaseSuite, Search
from evalfence.records.findings import any_blocks
from evalfence.records.run import Run, content_of
from evalfence.suite.load import Suite

_WAIT_SECONDS = 120
# Giving up would then block a change that may be harmless.
_WAIT_SECONDS_WITH_NO_CHECKOUT = 1800


def resolver_for(
    store: ArtifactStore, proposal: Proposal, checkout: "BaseCheckout", wait_seconds: float | None
) -> BaselineResolver:
    """The resolver for the commit of `checkout`."""
    commit = checkout.commit
    own_artifact = CommitArtifact(store, commit)
    return BaselineResolver(
        [
            own_artifact,
            AncestorArtifact(store, commit),
            KeptArtifact(store, checkout, proposal),
            PendingArtifact(store, commit, own_artifact, wait_seconds),
            checkout,
        ]
    )


def upload_to_keep(store: ArtifactStore, proposal: Proposal, baseline: Baseline, days: int) -> Upload | None:
    """The upload that lets the pull request's later jobs reuse a base that was evaluated just now."""
    if baseline.origin != "checkout" or baseline.run is None or any_blocks(baseline.findings):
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
        return self._store.of_ancestor(self._commit)

    async def find(self, search: Search) -> Baseline | None:
        return Baseline(search.recorded) if search.base.matches(search.recorded) else None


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


class PendingArtifact(BaselineSource):
    """The base commit's baseline after a short wait, if `first_look` saw that it is being recorded."""

    def __init__(
        self, store: ArtifactStore, commit: str, first_look: CommitArtifact, wait_seconds: float | None
    ) -> None:
        self._store = store
        self._commit = commit
        self._first_look = first_look
        self._wait_seconds = wait_seconds

    async def find(self, search: Search) -> Baseline | None:
        if not search.base.exists:
            return None
        seconds = self._wait_seconds
        if seconds is None:
            seconds = _WAIT_SECONDS if search.suite.target.runs_apart else _WAIT_SECONDS_WITH_NO_CHECKOUT
        wait = Wait(seconds, f"the baseline of {self._commit[:7]}, which is being recorded")
        lookup = self._first_look.lookup
        while lookup.pending and not wait.is_over:
            wait.pause()
            lookup = self._store.of_commit(self._commit)
            if lookup.run:
                return Baseline(lookup.run)
        return None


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
        self._has_secrets = has_secrets

    async def evaluate(self, base: Suite, search: Search) -> Baseline:
        if not self._has_secrets and base.target.info.replay is None:
            # An app that hides its missing key would fail alike on both sides, and pass.
            raise MissingKey("The base has no baseline, and cannot be evaluated here.")
        baseline = await super().evaluate(base, search)
        if baseline.run is None:
            return baseline
        return replace(baseline, findings=(*baseline.findings, BaseEvaluated(self.commit, earlier=False)))
