"""Runs stored as artifacts. Anyone can upload any name, so the workflow run that made one decides its trust."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

from github.Artifact import Artifact
from github.WorkflowRun import WorkflowRun
from msgspec import Struct
from pydantic import BaseModel, ValidationError

from evalfence.errors import ConfigError
from evalfence.files.run_file import MAX_RUN_BYTES, decode_run, encode_run
from evalfence.files.workflow_names import schedule_workflow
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
from evalfence.records.run import Bill, Run
from evalfence.records.structs import replace

RUN_FILE = "run.json"
_RECORDING_EVENTS = ("push", "schedule", "workflow_dispatch")
# Each workflow run costs requests, and evaluating the base is always there to fall back on.
_MOST_OF_A_BRANCH = 100
_MOST_OF_A_COMMIT = 100
_MOST_TRIED = 30
_LONGEST_POINTER = 1000


class _Pointer(BaseModel):
    """Stands in for the run of a commit whose baseline is that of an earlier one."""

    artifact_id: int
    commit: str
    fingerprint: str


class Stored(Struct, frozen=True):
    """A run, and the artifact that holds its cases."""

    run: Run
    artifact: Artifact

    @property
    def is_ageing(self) -> bool:
        """Whether over half of the artifact's life has gone."""
        created = self.artifact.created_at
        expires = self.artifact.expires_at
        if not (created and expires):
            return True
        return datetime.now(UTC) > created + (expires - created) / 2


class CommitLookup(Struct, frozen=True):
    """What the store has for one commit."""

    stored: Stored | None
    pending: bool  # a workflow run that may record one is still at work

    @property
    def run(self) -> Run | None:
        return self.stored.run if self.stored else None


class ArtifactStore:
    """One suite's baselines on one branch. A search starts from trusted workflow runs, so no upload can crowd it."""

    def __init__(
        self, repository: Repository, history: RunHistory, event: Event, suite_file: SuiteFile, branch: str
    ) -> None:
        self._repository = repository
        self._history = history
        self._event = event
        self._suite_file = suite_file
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
        found = islice(self._repository.runs(head_sha=commit, branch=self._branch), _MOST_OF_A_COMMIT)
        runs = list(filter(self._is_trusted, found))
        pending = any(run.status != "completed" for run in runs)
        # Most dispatches are experiments or forks' gates, which record nothing.
        runs.sort(key=lambda run: run.event == "workflow_dispatch")
        artifacts = (artifact for _, artifact in self._uploads(runs))
        return CommitLookup(self._first_readable(artifacts), pending)

    def of_ancestor(self, commit: str, before_this_run: bool = False) -> Stored | None:
        """The latest baseline in the commit's history, itself included. An old run that is run again stays old."""
        runs = filter(self._is_trusted, self._latest_runs(self._event.run_id if before_this_run else None))
        uploads = self._uploads(runs)
        artifacts = (artifact for run, artifact in uploads if self._repository.is_ancestor(run.head_sha, commit))
        return self._first_readable(artifacts)

    def of_branch_point(self, commit: str) -> Stored | None:
        """The default branch's baseline of the commit at which this branch left it."""
        default_branch = self._event.default_branch
        if default_branch is None or default_branch == self._branch:
            return None
        point = self._repository.merge_base(default_branch, commit)
        if point is None:
            return None
        store = ArtifactStore(self._repository, self._history, self._event, self._suite_file, default_branch)
        return store.of_commit(point).stored

    def new_baseline(self, run: Run, days: int | None) -> Upload:
        return run_upload(self.baseline_name, run, days, needed=True)

    def carried_baseline(self, stored: Stored, fingerprint: str, days: int | None) -> Upload:
        """The upload that makes a stored run this commit's baseline too. It is copied only to outlive its artifact."""
        pointer = _Pointer(artifact_id=stored.artifact.id, commit=self._event.sha, fingerprint=fingerprint)
        if stored.is_ageing:
            return self.new_baseline(_carried(stored.run, pointer), days)
        return Upload(self.baseline_name, {RUN_FILE: pointer.model_dump_json().encode()}, days, needed=True)

    def kept_name(self, proposal: Proposal, content: tuple[str, str] | None) -> str:
        """The name under which a pull request keeps the base that it evaluated."""
        return artifact_name("evalfence-base", self._suite, str(proposal.number), fingerprint(content)[:12])

    def kept(self, proposal: Proposal, content: tuple[str, str]) -> Run | None:
        """The base as an earlier job of this pull request evaluated it. It serves no other pull request."""
        listed = islice(self._repository.artifacts(self.kept_name(proposal, content)), _MOST_TRIED)
        stored = self._first_readable(artifact for artifact in listed if self._is_kept_by(proposal, artifact))
        return stored.run if stored else None

    def _is_kept_by(self, proposal: Proposal, artifact: Artifact) -> bool:
        if artifact.expired or not is_from_branch(artifact, proposal.head_branch):
            return False
        run = self._repository.run(artifact.workflow_run.id)
        return workflow_path(run) == self._history.own_workflow and run.event == self._event.name

    def _latest_runs(self, before_run: int | None) -> Iterator[WorkflowRun]:
        """The branch's runs that may hold a baseline, newest first.

        Both of GitHub's lists are asked: its search of runs can be stale, and its list of artifacts can be crowded.
        """
        searched = self._repository.runs(self._history.baseline_workflow, branch=self._branch)
        runs = {run.id: run for run in islice(searched, _MOST_OF_A_BRANCH)}
        listed = islice(self._repository.artifacts(self.baseline_name), _MOST_OF_A_BRANCH)
        ids = set(runs)
        for artifact in listed:
            if not artifact.expired and is_from_branch(artifact, self._branch):
                ids.add(artifact.workflow_run.id)
        for run_id in sorted(ids, reverse=True):
            if before_run is None or run_id < before_run:
                yield runs.get(run_id) or self._repository.run(run_id)

    def _is_trusted(self, run: WorkflowRun) -> bool:
        """Whether this is another workflow run, and one that may record the branch's baseline."""
        if is_fork_run(run) or run.event not in _RECORDING_EVENTS or run.id == self._event.run_id:
            return False
        workflow = self._history.baseline_workflow
        return run.head_branch == self._branch and workflow_path(run) in (workflow, schedule_workflow(workflow))

    def _uploads(self, runs: Iterable[WorkflowRun]) -> Iterator[tuple[WorkflowRun, Artifact]]:
        for run in islice(runs, _MOST_TRIED):
            for artifact in self._repository.run_artifacts(run.id, self.baseline_name):
                if not artifact.expired:
                    yield run, artifact

    def _first_readable(self, artifacts: Iterable[Artifact]) -> Stored | None:
        for artifact in artifacts:
            if artifact.id in self._refused:
                continue
            try:
                return self._download_whole(artifact)
            except NotFound:  # it has expired, or the one that it points to has
                continue
            except DamagedArtifact as error:
                self._refused[artifact.id] = BaselineRefused(str(error))
        return None

    def _download_whole(self, artifact: Artifact) -> Stored:
        content = _download(self._repository, artifact)
        pointer = _pointer_in(content)
        if pointer:
            artifact = self._repository.artifact(pointer.artifact_id)
            run = _carried(download_run(self._repository, artifact), pointer)
        else:
            run = _decode(content, artifact)
        if run.partial or run.suite != self._suite:
            raise DamagedArtifact(artifact.name, artifact.id, "holds no whole run of this suite")
        return Stored(run, artifact)


def _pointer_in(content: bytes) -> _Pointer | None:
    if len(content) <= _LONGEST_POINTER:
        with suppress(ValidationError):
            return _Pointer.model_validate_json(content)
    return None


def _carried(run: Run, pointer: _Pointer) -> Run:
    return replace(run, commit=pointer.commit, fingerprint=pointer.fingerprint, bill=Bill())


def run_upload(name: str, run: Run, days: int | None, needed: bool = False) -> Upload:
    return Upload(name, {RUN_FILE: b"".join(encode_run(run))}, days, needed)


def download_run(repository: Repository, artifact: Artifact) -> Run:
    return _decode(_download(repository, artifact), artifact)


def _download(repository: Repository, artifact: Artifact) -> bytes:
    return repository.downloader.download(artifact, RUN_FILE, max_unpacked=MAX_RUN_BYTES // 2)


def _decode(content: bytes, artifact: Artifact) -> Run:
    try:
        return decode_run(content, RUN_FILE)
    except ConfigError:
        raise DamagedArtifact(artifact.name, artifact.id, "holds no run that this release can read") from None
