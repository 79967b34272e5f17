"""The runs that pull requests and queue entries made of their own changes.

Each serves the merge of that change, and the changes that are stacked or queued on it. The verdict's status leads to
it, which no fork can set and which, unlike a search, is never stale.
"""

from contextlib import suppress
from datetime import UTC, datetime

from github.WorkflowRun import WorkflowRun

from evalfence.gate.blindness import why_blind
from evalfence.gate.verdict import Verdict
from evalfence.github.action.history import RunHistory
from evalfence.github.action.memory import Memory
from evalfence.github.action.result import Upload
from evalfence.github.action.store import download_run, run_upload
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.artifacts import artifact_name
from evalfence.github.errors import DamagedArtifact, GitHubError, MissingPermission, NotFound
from evalfence.github.event import Event
from evalfence.github.provenance import DEPENDABOT, is_fork_run, login_of, workflow_path
from evalfence.github.repository import Repository
from evalfence.records.run import Run
from evalfence.runner.cache import LIFETIME_SECONDS


class ProposedRuns:
    """One suite's runs, by the commit that has the verdict: a pull request's head, or a queue entry."""

    def __init__(self, repository: Repository, history: RunHistory, event: Event, suite_file: SuiteFile) -> None:
        self._repository = repository
        self._history = history
        self._event = event
        self._suite = suite_file.name
        self._memory = Memory(repository, suite_file.name)
        self._name = artifact_name("evalfence-run", suite_file.name, suite_file.path)

    def uploads(self, verdict: Verdict, days: int) -> list[Upload]:
        """The upload of this job's run, if a later job could use it."""
        run = verdict.candidate
        proposal = self._event.proposal
        if proposal is None or proposal.fork or self._event.actor == DEPENDABOT:
            return []
        if run is None or verdict.verdict == "error" or why_blind(run):
            return []
        return [run_upload(self._name, run, days)]

    def of_commit(self, commit: str) -> Run | None:
        """The run behind the commit's verdict. A pull request's is of its merge onto the base, and not of its head."""
        with suppress(MissingPermission, NotFound, DamagedArtifact):
            remembered = self._memory.latest(commit)
            if remembered is None or remembered.run_id is None:
                return None
            run = self._uploaded_by(remembered.run_id)
            # Its losses were held against its own change, and must not add up against the next.
            return run.as_reference() if run and remembered.payload.blocked else run
        return None

    def is_pending(self, commit: str) -> bool:
        """Whether another workflow run is still gating the commit."""
        for run in self._repository.runs(self._history.own_workflow, head_sha=commit):
            if run.status != "completed" and run.id != self._event.run_id and self._is_trusted(run):
                return True
        return False

    def of_merge(self, commit: str) -> Run | None:
        """A recent run of the change that this commit merges: its queue entry's, or else its pull request's."""
        with suppress(GitHubError):  # it only saves calls
            run = self.of_commit(commit)
            if run is None:
                merged = [pull for pull in self._repository.pull_requests_of(commit) if pull.merged_at]
                run = self.of_commit(merged[0].head.sha) if merged else None
            return _if_recent(run)
        return None

    def of_pull_request(self, number: int) -> Run | None:
        """A recent run of the pull request's head."""
        with suppress(GitHubError):
            return _if_recent(self.of_commit(self._repository.pull_request(number).head.sha))
        return None

    def _uploaded_by(self, run_id: int) -> Run | None:
        if not self._is_trusted(self._repository.run(run_id)):
            return None
        artifacts = self._repository.run_artifacts(run_id, self._name)
        if not artifacts:
            return None
        run = download_run(self._repository, artifacts[0])
        if run.partial or run.suite != self._suite or why_blind(run):
            return None
        return run

    def _is_trusted(self, run: WorkflowRun) -> bool:
        if is_fork_run(run) or login_of(run.actor) == DEPENDABOT:
            return False
        return run.event in ("pull_request", "merge_group") and workflow_path(run) == self._history.own_workflow


def _if_recent(run: Run | None) -> Run | None:
    """The run, unless its answers are older than the cache would keep them."""
    if run and datetime.now(UTC).timestamp() - run.created.timestamp() <= LIFETIME_SECONDS:
        return run
    return None
