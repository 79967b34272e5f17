"""Runs stored as artifacts. Anyone can upload any name, so the workflow run that made one decides its trust."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from github.Artifact import Artifact
from github.WorkflowRun import WorkflowRun

from evalfence.errors import ConfigError
from evalfence.files.run_file import MAX_RUN_BYTES, decode_run, encode_run
from evalfence.github.action.findings import BaselineRefused
from evalfence.github.action.history import RunHistory
from evalfence.github.action.result import Upload
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.artifacts import artifact_name
from evalfence.github.errors import DamagedArtifact, NotFound
from evalfence.github.event import Event, Proposal
from evalfence.github.provenance import is_fork_run, is_from_branch, workflow_path
from evalfence.github.repository import Repository
from evalfence.records.findings import Finding
from evalfence.records.names import fingerprint
from evalfence.records.run import Run

RUN_FILE = "run.json"
_RECORDING_EVENTS = ("push", "schedule", "workflow_dispatch")
# Each workflow run costs requests, and evaluating the base is always there to fall back on.
_MOST_OF_A_BRANCH = 300
_MOST_OF_A_COMMIT = 100
_MOST_TRIED = 30


@dataclass(frozen=True)
class CommitLookup:
    """What the store has for one commit."""

    run: Run | None
    pending: bool  # a workflow run that may record one is still at work


class ArtifactStore:
    """One suite's baselines on one branch. A search starts from trusted workflow runs, so no upload can crowd it."""

    def __init__(
        self, repository: Repository, history: RunHistory, event: Event, suite_file: SuiteFile, branch: str
    ) -> None:
        self._repository = repository
        self._history = history
        self._event = event
        self._suite = suite_file.name
        self._branch = branch
        self._refused: dict[int, Finding] = {}
        # With the file's path, or a suite could take another's name and be held to that one's gate.
        self.baseline_name = artifact_name("evalfence-baseline", suite_file.name, branch, suite_file.path)

    @property
    def refusals(self) -> list[Finding]:
        """A warning for each damaged artifact that the searches so far have passed over."""
        return list(self._refused.values())

    def of_commit(self, commit: str) -> CommitLookup:
        """Looks for the baseline of this very commit."""
        runs = list(self._trusted_runs(commit, _MOST_OF_A_COMMIT))
        pending = any(run.status != "completed" for run in runs)
        # Most dispatches are experiments or forks' gates, which record nothing.
        runs.sort(key=lambda run: run.event == "workflow_dispatch")
        artifacts = (artifact for _, artifact in self._uploads(runs))
        return CommitLookup(self._first_readable(artifacts), pending)

    def of_ancestor(self, commit: str, before_this_run: bool = False) -> Run | None:
        """The latest baseline in the commit's history, itself included. An old run that is run again stays old."""
        runs = self._trusted_runs(None, _MOST_OF_A_BRANCH)
        if before_this_run:
            runs = (run for run in runs if run.id < self._event.run_id)
        uploads = self._uploads(runs)
        artifacts = (artifact for run, artifact in uploads if self._repository.is_ancestor(run.head_sha, commit))
        return self._first_readable(artifacts)

    def kept_name(self, proposal: Proposal, content: tuple[str, str] | None) -> str:
        """The name under which a pull request keeps the base that it evaluated."""
        return artifact_name("evalfence-base", self._suite, str(proposal.number), fingerprint(content)[:12])

    def kept(self, proposal: Proposal, content: tuple[str, str]) -> Run | None:
        """The base as an earlier job of this pull request evaluated it. It serves no other pull request."""
        listed = islice(self._repository.artifacts(self.kept_name(proposal, content)), _MOST_TRIED)
        return self._first_readable(artifact for artifact in listed if self._is_kept_by(proposal, artifact))

    def _is_kept_by(self, proposal: Proposal, artifact: Artifact) -> bool:
        if artifact.expired or not is_from_branch(artifact, proposal.head_branch):
            return False
        run = self._repository.run(artifact.workflow_run.id)
        return workflow_path(run) == self._history.own_workflow and run.event == self._event.name

    def _trusted_runs(self, commit: str | None, most: int) -> Iterator[WorkflowRun]:
        """The other workflow runs that may have recorded a baseline, newest first."""
        workflow = self._history.baseline_workflow
        for run in islice(self._repository.runs(workflow, head_sha=commit, branch=self._branch), most):
            if is_fork_run(run) or run.event not in _RECORDING_EVENTS or run.id == self._event.run_id:
                continue
            if workflow_path(run) == workflow and run.head_branch == self._branch:
                yield run

    def _uploads(self, runs: Iterable[WorkflowRun]) -> Iterator[tuple[WorkflowRun, Artifact]]:
        for run in islice(runs, _MOST_TRIED):
            for artifact in self._repository.run_artifacts(run.id, self.baseline_name):
                if not artifact.expired:
                    yield run, artifact

    def _first_readable(self, artifacts: Iterable[Artifact]) -> Run | None:
        for artifact in artifacts:
            if artifact.id in self._refused:
                continue
            try:
                return self._download_whole(artifact)
            except NotFound:  # it expired a moment ago
                continue
            except DamagedArtifact as error:
                self._refused[artifact.id] = BaselineRefused(str(error))
        return None

    def _download_whole(self, artifact: Artifact) -> Run:
        run = download_run(self._repository, artifact)
        if run.partial or run.suite != self._suite:
            raise DamagedArtifact(artifact.name, artifact.id, "holds no whole run of this suite")
        return run


def run_upload(name: str, run: Run, days: int | None, needed: bool = False) -> Upload:
    return Upload(name, {RUN_FILE: b"".join(encode_run(run))}, days, needed)


def download_run(repository: Repository, artifact: Artifact) -> Run:
    content = repository.downloader.download(artifact, RUN_FILE, max_unpacked=MAX_RUN_BYTES // 2)
    try:
        return decode_run(content, RUN_FILE)
    except ConfigError:
        raise DamagedArtifact(artifact.name, artifact.id, "holds no run that this release can read") from None
