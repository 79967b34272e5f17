"""Finds stored runs. Anyone can upload an artifact of any name, so the run that made it decides its trust."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

from evalfence.errors import ConfigError
from evalfence.files.run_file import MAX_RUN_BYTES, decode_run
from evalfence.github.action.findings import BaselineRefused
from evalfence.github.action.job import Job
from evalfence.github.artifacts import artifact_name
from evalfence.github.errors import DamagedArtifact, NotFound
from evalfence.github.resources import Artifact, PullRequest, WorkflowRun
from evalfence.records.run import Run

RUN_FILE = "run.json"
_RECORDING_EVENTS = ("push", "schedule", "workflow_dispatch")
# Each run costs requests, and evaluating the base is always there to fall back on.
_MOST_LISTED, _MOST_TRIED = 300, 30
_POLL_SECONDS = 10


class Baselines:
    """Those of the job's suite on one branch. The search starts from trusted runs, so no upload can crowd it."""

    def __init__(self, job: Job, branch: str) -> None:
        self._job, self._branch = job, branch
        # With the file's path, or a suite could take another's name and be held to that one's gate.
        self.name = artifact_name("evalfence-baseline", job.suite_name, branch, job.config_path)
        self._being_recorded = False
        self._refused: set[int] = set()

    def of_commit(self, commit: str) -> Run | None:
        runs = list(self._runs(commit, most=100))
        self._being_recorded = any(not run.completed for run in runs)
        # Most dispatches are experiments or forks' gates, which record nothing.
        runs.sort(key=lambda run: run.event == "workflow_dispatch")
        return self._first(artifact for _, artifact in self._uploads(runs))

    def await_commit(self, commit: str) -> Run | None:
        """Waits briefly, if `of_commit` saw a run that is still at work."""
        waits = pauses(self._job.inputs.wait_seconds, f"the baseline of {commit[:7]}, which is being recorded")
        while self._being_recorded and next(waits, False):
            if run := self.of_commit(commit):
                return run
        return None

    def of_ancestor(self, commit: str, before_this_run: bool = False) -> Run | None:
        """The latest from the commit's history, itself included. An old run that is run again stays old."""
        runs = (run for run in self._runs() if not before_this_run or run.id < self._job.event.run_id)
        return self._first(
            artifact for run, artifact in self._uploads(runs) if self._job.repository.is_ancestor(run.head_sha, commit)
        )

    def kept_name(self, pull: PullRequest, content: str) -> str:
        return artifact_name("evalfence-base", self._job.suite_name, str(pull.number), content)

    def kept(self, pull: PullRequest, content: str) -> Run | None:
        """The base as an earlier job of this pull request evaluated it. It serves no other."""
        job, event = self._job, self._job.event
        return self._first(
            artifact
            for artifact in islice(job.repository.artifacts(self.kept_name(pull, content)), _MOST_TRIED)
            if not (artifact.expired or artifact.fork) and artifact.head_branch == pull.head_branch and artifact.run_id
            if (run := job.repository.run(artifact.run_id)).path == job.own_workflow and run.event == event.name
        )

    def _runs(self, commit: str | None = None, most: int = _MOST_LISTED) -> Iterator[WorkflowRun]:
        """Those that may have recorded a baseline, newest first."""
        workflow = self._job.workflow
        return (
            run
            for run in islice(self._job.repository.runs(workflow, head_sha=commit, branch=self._branch), most)
            if not run.fork and run.event in _RECORDING_EVENTS and run.id != self._job.event.run_id
            if (run.path, run.head_branch) == (workflow, self._branch)
        )

    def _uploads(self, runs: Iterable[WorkflowRun]) -> Iterator[tuple[WorkflowRun, Artifact]]:
        for run in islice(runs, _MOST_TRIED):
            listed = self._job.repository.run_artifacts(run.id, self.name)
            yield from ((run, artifact) for artifact in listed if not artifact.expired)

    def _first(self, artifacts: Iterable[Artifact]) -> Run | None:
        for artifact in artifacts:
            if artifact.id in self._refused:
                continue
            try:
                run = download_run(self._job, artifact)
                if run.partial or run.suite != self._job.suite_name:
                    raise DamagedArtifact(artifact.name, artifact.id, "holds no whole run of this suite")
            except NotFound:  # it expired a moment ago
                continue
            except DamagedArtifact as error:
                self._refused.add(artifact.id)
                self._job.notes.append(BaselineRefused(str(error)))
                continue
            return run
        return None


def download_run(job: Job, artifact: Artifact) -> Run:
    try:
        return decode_run(job.downloader.download(artifact, RUN_FILE, max_unpacked=MAX_RUN_BYTES // 2), RUN_FILE)
    except ConfigError:
        raise DamagedArtifact(artifact.name, artifact.id, "holds no run that this release can read") from None


def pauses(seconds: float, awaited: str) -> Iterator[bool]:
    """Each step is a short sleep, until the time is up."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        print(f"Waiting for {awaited}.", flush=True)
        time.sleep(min(_POLL_SECONDS, left, seconds / 4))
        yield True
