"""Finds stored runs. Anyone can upload an artifact of any name, so the run that made it decides its trust."""

import time
from collections.abc import Iterable
from itertools import islice

from evalfence.action.job import Job
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.github.artifacts import artifact_name
from evalfence.github.errors import DamagedArtifact, NotFound
from evalfence.github.resources import Artifact, PullRequest, WorkflowRun
from evalfence.records.run import Run
from evalfence.records.run_file import MAX_RUN_BYTES, decode_run

RUN_FILE = "run.json"
_RECORDING_EVENTS = ("push", "schedule", "workflow_dispatch")
# Each candidate costs requests, and evaluating the base is always there to fall back on.
_MOST_LISTED, _MOST_TRIED = 1000, 5
_POLL_SECONDS = 10


class Baselines:
    """Those of the job's suite on one branch."""

    def __init__(self, job: Job, branch: str) -> None:
        self._job, self._branch = job, branch
        self.name = artifact_name("evalfence-baseline", job.suite_name, branch)
        self._being_recorded = False
        self._refused: set[int] = set()

    def of_commit(self, commit: str) -> Run | None:
        repository = self._job.repository
        listed = islice(repository.runs(self._job.workflow, head_sha=commit, branch=self._branch), 100)
        runs = sorted(filter(self._records_baselines, listed), key=lambda run: run.id, reverse=True)
        runs = [run for run in runs if run.id != self._job.event.run_id]
        self._being_recorded = any(not run.completed for run in runs)
        return self._first(
            artifact for run in runs[:_MOST_TRIED] for artifact in repository.run_artifacts(run.id, self.name)
        )

    def await_commit(self, commit: str) -> Run | None:
        """Waits briefly, if `of_commit` saw a run that is still at work."""
        deadline = time.monotonic() + self._job.inputs.wait_seconds
        while self._being_recorded and (left := deadline - time.monotonic()) > 0:
            print(f"Waiting for the baseline of {commit[:7]}, which is being recorded.", flush=True)
            time.sleep(min(_POLL_SECONDS, left, self._job.inputs.wait_seconds / 4))
            if run := self.of_commit(commit):
                return run
        return None

    def of_ancestor(self, commit: str) -> Run | None:
        """The newest upload from the commit's history, itself included."""
        repository = self._job.repository
        return self._first(
            artifact
            for artifact in self._listed(self.name, self._branch)
            if repository.compare(artifact.head_sha or "", commit).is_ancestor
            and self._records_baselines(repository.run(artifact.run_id or 0))
        )

    def kept_name(self, pull: PullRequest, commit: str) -> str:
        return artifact_name("evalfence-base", self._job.suite_name, str(pull.number), commit)

    def kept(self, pull: PullRequest, commit: str) -> Run | None:
        """The base as an earlier push to this pull request evaluated it. It serves no other."""
        return self._first(
            artifact
            for artifact in self._listed(self.kept_name(pull, commit), pull.head_branch)
            if (run := self._job.repository.run(artifact.run_id or 0)).path == self._job.workflow
            and run.event == "pull_request"
        )

    def _listed(self, name: str, branch: str) -> list[Artifact]:
        fitting = (
            artifact
            for artifact in islice(self._job.repository.artifacts(name), _MOST_LISTED)
            if not (artifact.expired or artifact.fork)
            and artifact.head_branch == branch
            and artifact.run_id not in (None, self._job.event.run_id)
        )
        return sorted(islice(fitting, 100), key=lambda artifact: artifact.id, reverse=True)[: 2 * _MOST_TRIED]

    def _records_baselines(self, run: WorkflowRun) -> bool:
        return (
            not run.fork
            and run.event in _RECORDING_EVENTS
            and (run.path, run.head_branch) == (self._job.workflow, self._branch)
        )

    def _first(self, artifacts: Iterable[Artifact]) -> Run | None:
        for artifact in artifacts:
            if artifact.expired or artifact.id in self._refused:
                continue
            try:
                run = download_run(self._job, artifact)
                if run.partial or run.suite != self._job.suite_name:
                    raise DamagedArtifact(artifact.name, artifact.id, "holds no whole run of this suite")
            except NotFound:  # it expired a moment ago
                continue
            except DamagedArtifact as error:
                self._refused.add(artifact.id)
                self._job.notes.append(f"A baseline was refused. {error}")
                continue
            return run
        return None


def download_run(job: Job, artifact: Artifact) -> Run:
    try:
        return decode_run(job.downloader.download(artifact, RUN_FILE, max_unpacked=MAX_RUN_BYTES // 2), RUN_FILE)
    except ConfigError:
        raise DamagedArtifact(artifact.name, artifact.id, "holds no run that this release can read") from None


def shard_name(job: Job, index: int, count: int) -> str:
    return artifact_name("evalfence-shard", job.suite_name, f"{index}of{count}")


def download_shards(job: Job) -> list[Run]:
    """Those that the other jobs of this run uploaded, if the job is to merge them."""
    if not (count := job.inputs.merge_shards):
        return []
    newest = {artifact.name: artifact for artifact in reversed(job.repository.run_artifacts(job.event.run_id))}
    names = [shard_name(job, index, count) for index in range(1, count + 1)]
    if missing := [f"{index}/{count}" for index, name in enumerate(names, 1) if name not in newest]:
        raise CannotEvaluate(f"Shard {', '.join(missing)} is missing. Re-run the jobs that failed.")
    return [download_run(job, newest[name]) for name in names]
