"""Shards pass from the jobs that run them to the job that merges them, as artifacts."""

from evalfence.errors import CannotEvaluate
from evalfence.github.action.inputs import Inputs
from evalfence.github.action.result import Message
from evalfence.github.action.store import download_run, run_upload
from evalfence.github.action.waiting import Wait
from evalfence.github.artifacts import artifact_name
from evalfence.github.repository import Repository
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.session import Options
from evalfence.pipeline.shards import run_shard
from evalfence.records.run import Run, Shard
from evalfence.suite.load import Suite

_LISTING_LAG_SECONDS = 20


def evaluate_shard(
    suite: Suite, shard: Shard, options: Options, stored: Run | None, days: int, fresh: bool = False
) -> Message:
    """Runs one shard, and returns it for upload."""
    part = wait_for(run_shard(suite, shard, options, stored, fresh))
    name = _name(part.suite, shard.index, shard.count)
    return Message(f"Ran {part.partial}.", [run_upload(name, part, days, needed=True)])


def download_shards(repository: Repository, run_id: int, suite: str, inputs: Inputs) -> list[Run]:
    """The shards that the other jobs of this workflow run uploaded, if the inputs say to merge them."""
    count = inputs.merge_shards
    if not count:
        return []
    names = {index: _name(suite, index, count) for index in range(1, count + 1)}
    seconds = _LISTING_LAG_SECONDS if inputs.wait_seconds is None else min(inputs.wait_seconds, _LISTING_LAG_SECONDS)
    wait = Wait(seconds, "GitHub to list every shard")
    while True:
        oldest_first = reversed(repository.run_artifacts(run_id))
        newest = {artifact.name: artifact for artifact in oldest_first}
        missing = [f"{index}/{count}" for index, name in names.items() if name not in newest]
        if not missing:
            return [download_run(repository, newest[name]) for name in names.values()]
        if wait.is_over:
            raise CannotEvaluate(
                f"Shard {', '.join(missing)} is missing. Re-run its job or, if no shard's job failed, all jobs."
            )
        wait.pause()


def _name(suite: str, index: int, count: int) -> str:
    return artifact_name("evalfence-shard", suite, f"{index}of{count}")
