"""The flows on a branch: recording its baseline, experiments against it, and rechecking its judges."""

from dataclasses import replace
from os.path import relpath

from evalfence.errors import ConfigError
from evalfence.gate.experiment import Experiment
from evalfence.gate.verdict import Verdict
from evalfence.github.action.acceptance import Acceptance
from evalfence.github.action.environment import AppEnvironment
from evalfence.github.action.findings import BranchDrifted, BranchWorse, CarriedOver, EarlierAttemptStands
from evalfence.github.action.memory import Memory
from evalfence.github.action.result import GateResult, Message
from evalfence.github.action.shards import download_shards, evaluate_shard
from evalfence.github.action.step import Step
from evalfence.github.action.store import ArtifactStore, run_upload
from evalfence.github.action.suite_file import SuiteFile
from evalfence.graders.judge.grader import JudgeGrader
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.calibrate_recheck import recheck
from evalfence.pipeline.experiment import experiment
from evalfence.pipeline.record import record
from evalfence.pipeline.reuse import reason_to_skip, untouched_since
from evalfence.pipeline.session import new_run
from evalfence.pipeline.shards import parse_shard
from evalfence.records.run import Bill, Run, same_content
from evalfence.records.trials import TRIALS
from evalfence.report.render import recheck_markdown, recheck_terminal
from evalfence.suite.load import Suite


def record_baseline(step: Step, suite_file: SuiteFile) -> GateResult | Message:
    """Records the branch's baseline. It is stored even where it is worse, since later changes merge onto it."""
    event = step.event
    inputs = step.inputs
    if event.branch is None or event.deleted or event.branch.startswith("gh-readonly-queue/"):
        return Message("Baselines belong to branches, so there is nothing to record here.")
    step.workspace.require_event_commit()
    suite = step.app.load(suite_file)
    store = ArtifactStore(step.repository, step.history, event, suite_file, event.branch)
    previous = store.of_ancestor(event.sha, before_this_run=True)
    run = new_run(suite)
    if previous and event.name == "push" and _still_holds(previous, run, suite, inputs.trials or TRIALS):
        if inputs.shard:
            return Message(CarriedOver().sentence())
        carried = replace(previous, commit=event.sha, fingerprint=run.fingerprint, bill=Bill())
        verdict = Verdict(carried.suite, [reason_to_skip(CarriedOver(), suite, previous), *store.refusals])
        return GateResult(
            verdict, uploads=[run_upload(store.baseline_name, carried, inputs.baseline_retention_days, needed=True)]
        )
    fresh = event.name == "schedule"
    if inputs.shard:
        shard = parse_shard(inputs.shard, "run")
        return evaluate_shard(suite, shard, step.app.prepare(), previous, inputs.retention_days, fresh)
    verdict = _record(step, suite, previous, fresh)
    content_key = f"run{event.run_id}"
    if event.run_attempt > 1:
        memory = Memory(step.repository, suite_file.name, recording=True)
        verdict = _with_earlier_block(verdict, memory, event.sha, content_key)
    verdict = replace(verdict, findings=[*verdict.findings, *store.refusals])
    uploads = (
        [run_upload(store.baseline_name, verdict.candidate, inputs.baseline_retention_days, needed=True)]
        if verdict.candidate
        else []
    )
    return GateResult(verdict, content_key=content_key, uploads=uploads)


def _still_holds(previous: Run, run: Run, suite: Suite, trials: int) -> bool:
    """Whether the last baseline is of the same content and graders, and has enough trials."""
    enough = all(len(entry.trials) >= min(trials, entry.trial_limit or trials) for entry in previous.cases)
    return enough and untouched_since(previous, run, suite) and run.graders == previous.graders


def _record(step: Step, suite: Suite, previous: Run | None, fresh: bool) -> Verdict:
    name = suite.settings.name
    options = step.app.prepare()
    options = replace(options, shards=download_shards(step.repository, step.event.run_id, name, step.inputs))
    memory = Memory(step.repository, name)
    acceptance = Acceptance(step.inputs.accept_label, step.event, step.repository, step.history, memory)
    since = previous.commit if previous else None
    verdict = wait_for(record(suite, options, previous, fresh=fresh, accepter=lambda: acceptance.accepted_since(since)))
    if verdict.verdict != "block" or previous is None:
        return verdict
    cause = BranchDrifted() if same_content(verdict.candidate, previous) else BranchWorse()
    return replace(verdict, findings=[cause, *verdict.findings])


def _with_earlier_block(verdict: Verdict, memory: Memory, commit: str, content_key: str) -> Verdict:
    """Keeps an earlier attempt's block. A re-run records the baseline anew, as it may be lost, but clears nothing."""
    if verdict.verdict != "allow" or verdict.accepted_by:
        return verdict
    earlier = memory.recall([commit], content_key)
    if earlier is None or not earlier.payload.blocked or earlier.payload.accepted_by:
        return verdict
    return replace(verdict, findings=[earlier.finding(), EarlierAttemptStands(), *verdict.findings])


def run_experiment(step: Step, suite_file: SuiteFile) -> Experiment:
    """Tries the inputs' models and prompts against the branch's latest baseline."""
    inputs = step.inputs
    suite = step.app.load(suite_file)
    baseline = None
    if step.event.branch:
        store = ArtifactStore(step.repository, step.history, step.event, suite_file, step.event.branch)
        baseline = store.of_ancestor(step.event.sha)

    def from_suite_folder(name: str) -> str:
        return suite.project.confine(relpath(suite_file.root / name, suite.project.folder))

    prompts = [from_suite_folder(name) for name in inputs.prompts]
    judge = from_suite_folder(inputs.judge) if inputs.judge else None
    return wait_for(experiment(suite, inputs.models, prompts, baseline, step.app.prepare(), judge))


def recheck_judges(app: AppEnvironment, suite_file: SuiteFile) -> Message:
    """Checks each of the suite's calibrated judges for drift."""
    suite = app.load(suite_file)
    judges = [grader for grader in suite.grading.graders.values() if isinstance(grader, JudgeGrader)]
    names = sorted({grader.judge for grader in judges if grader.trust == "calibrated"})
    if not names:
        raise ConfigError(f"with: `recheck-judges` is set, but {suite_file.path} has no calibrated judge. Remove it.")
    options = app.prepare()
    results = [wait_for(recheck(name, suite.project, options)) for name in names]
    return Message(
        "\n".join(map(recheck_terminal, results)),
        summary="\n".join(map(recheck_markdown, results)),
        exit_code=max(result.exit_code for result in results),
    )
