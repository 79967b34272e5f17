"""Shards pass from the jobs that run them to the job that merges them, as artifacts."""

from evalfence.errors import CannotEvaluate
from evalfence.github.action.baselines import download_run, pauses
from evalfence.github.action.job import Job
from evalfence.github.action.result import Said, Upload
from evalfence.github.artifacts import artifact_name
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.shards import run_shard
from evalfence.records.run import Run, Shard

_LISTING_LAG_SECONDS = 20


def shard_to_upload(job: Job, shard: Shard, stored: Run | None, fresh: bool = False) -> Said:
    part = wait_for(run_shard(job.suite, shard, job.options(), stored, fresh))
    return Said(f"Ran {part.partial}.", Upload(_name(job, shard.index, shard.count), part, needed=True))


def _name(job: Job, index: int, count: int) -> str:
    return artifact_name("evalfence-shard", job.suite_name, f"{index}of{count}")


def download_shards(job: Job) -> list[Run]:
    """Those that the other jobs of this run uploaded, if the job is to merge them."""
    if not (count := job.inputs.merge_shards):
        return []
    names = [_name(job, index, count) for index in range(1, count + 1)]
    waits = pauses(min(job.inputs.wait_seconds, _LISTING_LAG_SECONDS), "GitHub to list every shard")
    while True:
        newest = {artifact.name: artifact for artifact in reversed(job.repository.run_artifacts(job.event.run_id))}
        if not (missing := [f"{index}/{count}" for index, name in enumerate(names, 1) if name not in newest]):
            return [download_run(job, newest[name]) for name in names]
        if not next(waits, False):
            raise CannotEvaluate(f"Shard {', '.join(missing)} is missing. Re-run the jobs that failed.")
