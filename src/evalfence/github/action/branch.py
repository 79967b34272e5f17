"""Runs on a branch: recording its baseline, experiments against it, and rechecking its judges."""

from dataclasses import replace
from os.path import relpath

from evalfence.errors import ConfigError
from evalfence.gate.experiment import Experiment
from evalfence.gate.verdict import Verdict
from evalfence.github.action.acceptance import accepted_since
from evalfence.github.action.baselines import Baselines
from evalfence.github.action.checkout import check_checkout
from evalfence.github.action.findings import BranchDrifted, BranchWorse, CarriedOver, EarlierAttemptStands
from evalfence.github.action.job import Job
from evalfence.github.action.memory import recall
from evalfence.github.action.result import Gated, Result, Said, Upload
from evalfence.github.action.shards import download_shards, shard_to_upload
from evalfence.graders.judge.grader import JudgeGrader
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.calibrate_recheck import recheck
from evalfence.pipeline.experiment import experiment
from evalfence.pipeline.record import record
from evalfence.pipeline.session import new_run
from evalfence.pipeline.shards import parse_shard
from evalfence.records.run import Bill, Run, same_content
from evalfence.records.trials import TRIALS
from evalfence.report.calibration import recheck_markdown, recheck_terminal


def record_baseline(job: Job) -> Result:
    """The baseline is stored even where it is worse, since it is what later changes merge onto."""
    event = job.event
    if event.branch is None or event.deleted or event.branch.startswith("gh-readonly-queue/"):
        return Said("Baselines belong to branches, so there is nothing to record here.")
    check_checkout(job)
    suite, baselines = job.suite, Baselines(job, event.branch)
    previous, fresh = baselines.of_ancestor(event.sha, before_this_run=True), event.name == "schedule"
    if previous and event.name == "push" and _still_holds(job, previous):
        return _carried_over(job, replace(previous, commit=event.sha, bill=Bill()), baselines.name)
    if job.inputs.shard:
        return shard_to_upload(job, parse_shard(job.inputs.shard, "run"), previous, fresh)
    options = replace(job.options(), shards=download_shards(job))
    since = previous.commit if previous else None
    verdict = wait_for(record(suite, options, previous, fresh=fresh, accepter=lambda: accepted_since(job, since)))
    if verdict.verdict == "block" and previous:
        why = BranchDrifted() if same_content(verdict.candidate, previous) else BranchWorse()
        verdict = replace(verdict, findings=[why, *verdict.findings])
    tag = f"run {event.run_id}"
    verdict = _keep_block(job, verdict, tag)
    upload = Upload(baselines.name, verdict.candidate, needed=True) if verdict.candidate else None
    return Gated(verdict, job.setting(), tag=tag, upload=upload)


def _still_holds(job: Job, previous: Run) -> bool:
    run, trials = new_run(job.suite), job.inputs.trials or TRIALS
    whole = all(len(entry.trials) >= min(trials, entry.trial_limit or trials) for entry in previous.cases)
    return whole and same_content(run, previous) and run.graders == previous.graders


def _carried_over(job: Job, run: Run, name: str) -> Result:
    if job.inputs.shard:
        return Said(CarriedOver().sentence())
    return Gated(Verdict(run.suite, [CarriedOver()]), job.setting(), upload=Upload(name, run, needed=True))


def _keep_block(job: Job, verdict: Verdict, tag: str) -> Verdict:
    """A re-run records the baseline anew, which may have been lost, but does not clear the flag."""
    if job.event.run_attempt > 1 and verdict.verdict == "allow" and not verdict.accepted_by:
        memory = recall(job, [job.event.sha], tag.__eq__, recording=True)
        if memory and memory.blocked and not memory.accepted_by:
            return replace(verdict, findings=[memory.finding(), EarlierAttemptStands(), *verdict.findings])
    return verdict


def run_experiment(job: Job) -> Experiment:
    suite, branch = job.suite, job.event.branch
    baseline = Baselines(job, branch).of_ancestor(job.event.sha) if branch else None

    def from_suite(name: str) -> str:
        return suite.project.confine(relpath(job.root / name, suite.project.folder))

    prompts, judge = list(map(from_suite, job.inputs.prompts)), job.inputs.judge and from_suite(job.inputs.judge)
    return wait_for(experiment(suite, job.inputs.models, prompts, baseline, job.options(), judge))


def recheck_judges(job: Job) -> Said:
    graders = job.suite.grading.graders.values()
    names = sorted({each.judge for each in graders if isinstance(each, JudgeGrader) and each.trust == "calibrated"})
    if not names:
        raise ConfigError(f"with: `recheck-judges` is set, but {job.config_path} has no calibrated judge. Remove it.")
    options = job.options()
    results = [wait_for(recheck(name, job.suite.project, options)) for name in names]
    return Said(
        "\n".join(map(recheck_terminal, results)),
        summary="\n".join(map(recheck_markdown, results)),
        exit_code=max(result.exit_code for result in results),
    )
