"""Runs on a branch: recording its baseline, and experiments against it."""

from dataclasses import replace
from os.path import relpath

from evalfence.action.acceptance import accepted_since
from evalfence.action.baselines import Baselines, download_shards, shard_name
from evalfence.action.job import Job
from evalfence.action.result import Gated, Result, Said, Upload
from evalfence.gate.experiment import Experiment
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.experiment import experiment
from evalfence.pipeline.record import record
from evalfence.pipeline.shards import parse_shard, run_shard


def record_baseline(job: Job) -> Result:
    """The baseline is stored even where it is worse, since it is what later changes merge onto."""
    event = job.event
    if event.branch is None or event.deleted or event.branch.startswith("gh-readonly-queue/"):
        return Said("Baselines belong to branches, so there is nothing to record here.")
    job.check_checkout()
    suite, baselines = job.suite, Baselines(job, event.branch)
    previous, scheduled = baselines.of_ancestor(event.sha), event.name == "schedule"
    if job.inputs.shard:
        shard = parse_shard(job.inputs.shard, "run")
        part = wait_for(run_shard(suite, shard, job.options(), previous, fresh=scheduled))
        return Said(f"Ran {part.partial}.", Upload(shard_name(job, shard.index, shard.count), part, needed=True))
    options = replace(job.options(), shards=download_shards(job))
    since = previous.commit if previous else None
    verdict = wait_for(record(suite, options, previous, fresh=scheduled, accepter=lambda: accepted_since(job, since)))
    if verdict.verdict == "block" and previous and verdict.candidate:
        unchanged = verdict.candidate.fingerprint == previous.fingerprint
        verdict.reasons[0] = (
            "Nothing in the suite has changed, so the provider has drifted. "
            if unchanged
            else "This branch is worse than its last baseline, and nobody accepted that. "
        ) + verdict.reasons[0]
    upload = Upload(baselines.name, verdict.candidate, needed=True) if verdict.candidate else None
    return Gated(verdict, job.setting(), upload=upload)


def run_experiment(job: Job) -> Experiment:
    suite, branch = job.suite, job.event.branch
    baseline = Baselines(job, branch).of_ancestor(job.event.sha) if branch else None
    prompts = [suite.project.confine(relpath(job.root / name, suite.project.folder)) for name in job.inputs.prompts]
    return wait_for(experiment(suite, job.inputs.models, prompts, baseline, job.options()))
