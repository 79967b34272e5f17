"""The flow that records a branch's baseline: on a push, a schedule or a dispatch."""

from evalfence.errors import BrokenSystem, ConfigError, NotApart
from evalfence.gate.blindness import why_blind
from evalfence.gate.verdict import Verdict
from evalfence.github.action.acceptance import Acceptance
from evalfence.github.action.findings import (
    BranchDrifted,
    BranchWorse,
    CarriedOver,
    EarlierAttemptStands,
    NotCompared,
)
from evalfence.github.action.forks import has_secrets
from evalfence.github.action.memory import Memory
from evalfence.github.action.proposed import ProposedRuns
from evalfence.github.action.result import GateResult, Message
from evalfence.github.action.shards import download_shards, evaluate_shard
from evalfence.github.action.sources import BaseCheckout
from evalfence.github.action.step import Step
from evalfence.github.action.store import ArtifactStore, Stored
from evalfence.github.action.suite_file import SuiteFile
from evalfence.pipeline.baseline.resolver import BaselineResolver
from evalfence.pipeline.baseline.source import Baseline
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check
from evalfence.pipeline.findings import ControlFailed
from evalfence.pipeline.record import record
from evalfence.pipeline.reuse import reasons_to_skip, untouched_since
from evalfence.pipeline.session import Options, new_run
from evalfence.pipeline.shards import parse_shard
from evalfence.pipeline.stops import UnusableRun
from evalfence.records.run import Run, same_content
from evalfence.records.structs import replace
from evalfence.suite.load import Suite

_NO_KEYS = (
    "Dependabot made this push, so GitHub gave the job no keys, and no baseline was recorded. "
    "The next push will record one."
)


def record_baseline(step: Step, suite_file: SuiteFile) -> GateResult | Message:
    """Records the branch's baseline. It is stored even where it is worse, since later changes merge onto it."""
    event = step.event
    if event.branch is None or event.deleted or event.branch.startswith("gh-readonly-queue/"):
        return Message("Nothing was recorded, because a tag, a deleted branch and a merge queue have no baselines.")
    step.workspace.require_event_commit()
    return _Recording(step, suite_file, event.branch).run()


class _Recording:
    """A push is checked as a pull request is. A first run, a schedule and a dispatch run every case in full."""

    def __init__(self, step: Step, suite_file: SuiteFile, branch: str) -> None:
        self._step = step
        self._suite_file = suite_file
        self._suite = step.app.load(suite_file)
        self._store = ArtifactStore(step.repository, step.history, step.event, suite_file, branch)
        self._is_push = step.event.name == "push"
        self._fresh = step.event.name == "schedule"

    def run(self) -> GateResult | Message:
        event = self._step.event
        inputs = self._step.inputs
        stored = self._last_baseline()
        previous = stored.run if stored else None
        run = new_run(self._suite)
        if stored and self._is_push and _still_holds(stored.run, run, self._suite, inputs.trials or 1):
            return self._carry_over(stored, run)
        if not has_secrets(event, self._step.app.variables):
            # An app that hides its missing key would record a low score, which later regressions would then pass.
            return Message(_NO_KEYS, summary=_NO_KEYS)
        if inputs.shard:
            shard = parse_shard(inputs.shard, "check" if previous and self._is_push else "run")
            return evaluate_shard(self._suite, shard, self._options(), previous, inputs.retention_days, self._fresh)
        verdict = self._with_acceptance(self._evaluate(previous))
        content_key = f"run{event.run_id}"
        if event.run_attempt > 1:
            memory = Memory(self._step.repository, self._suite_file.name, recording=True)
            verdict = _with_earlier_block(verdict, memory, event.sha, content_key)
        verdict = replace(verdict, findings=[*verdict.findings, *self._store.refusals])
        uploads = []
        if verdict.candidate:
            uploads.append(self._store.new_baseline(verdict.candidate, inputs.baseline_retention_days))
        return GateResult(verdict, content_key=content_key, uploads=uploads)

    def _last_baseline(self) -> Stored | None:
        """The branch's own or, for a new branch, that of the commit where it left the default branch."""
        event = self._step.event
        stored = self._store.of_ancestor(event.sha, before_this_run=True)
        if stored is None and self._is_push and event.before is None:
            return self._store.of_branch_point(event.sha)
        return stored

    def _carry_over(self, stored: Stored, run: Run) -> GateResult | Message:
        inputs = self._step.inputs
        if inputs.shard:
            return Message(CarriedOver().sentence())
        verdict = Verdict(run.suite, [*reasons_to_skip(CarriedOver(), self._suite, stored.run), *self._store.refusals])
        upload = self._store.carried_baseline(stored, run.fingerprint, inputs.baseline_retention_days)
        return GateResult(verdict, uploads=[upload])

    def _options(self) -> Options:
        """The options for the workspace's code. A merge takes the answers that its pull request paid for."""
        step = self._step
        options = step.app.prepare()
        if not self._is_push:
            return options
        runs = ProposedRuns(step.repository, step.history, step.event, self._suite_file)
        return replace(options, earlier=runs.of_merge(step.event.sha))

    def _evaluate(self, previous: Run | None) -> Verdict:
        step = self._step
        options = self._options()
        shards = download_shards(step.repository, step.event.run_id, self._suite_file.name, step.inputs)
        options = replace(options, shards=shards)
        if previous and self._is_push:
            return self._check(Baseline(previous), options)
        verdict = wait_for(record(self._suite, options, previous, fresh=self._fresh))
        if step.event.before and verdict.candidate:
            return self._against_commit(step.event.before, verdict, replace(options, shards=(), is_set_up=True))
        return verdict

    def _against_commit(self, before: str, first: Verdict, options: Options) -> Verdict:
        """Compares a first baseline with the commit before the push, so that a lost baseline hides no regression."""
        checkout = BaseCheckout(self._step.workspace, self._step.app, self._suite_file, before, has_secrets=True)
        uncompared = replace(first, findings=[*first.findings, NotCompared(before)])
        with BaselineResolver([checkout]) as resolver:
            if not resolver.base_suite.exists or resolver.base_suite.matches(first.candidate):
                return first
            try:
                baseline = wait_for(resolver.resolve(self._suite))
            except (NotApart, BrokenSystem, ConfigError):  # such a suite needs its recorded baseline most of all
                return uncompared
            if baseline.run is None or why_blind(baseline.run):
                return uncompared
            verdict = wait_for(check(self._suite, baseline, replace(options, earlier=first.candidate)))
        if any(isinstance(finding, ControlFailed) for finding in verdict.findings):
            return uncompared
        verdict.bill.add(first.bill)
        # The base's single trials would be too weak a reference for small losses to add up against.
        return replace(verdict, candidate=first.candidate)

    def _check(self, baseline: Baseline, options: Options) -> Verdict:
        verdict = wait_for(check(self._suite, baseline, options))
        blindness = why_blind(verdict.candidate) if verdict.candidate else None
        if blindness:
            raise UnusableRun(blindness)
        return verdict

    def _with_acceptance(self, verdict: Verdict) -> Verdict:
        """Accepts a block that someone accepted in a pull request, and gives any other its cause."""
        if verdict.verdict != "block":
            return verdict
        step = self._step
        memory = Memory(step.repository, self._suite_file.name)
        acceptance = Acceptance(step.inputs.accept_label, step.event, step.repository, step.history, memory)
        previous = verdict.baseline
        accepter = acceptance.accepted_since(previous.commit if previous else None)
        if accepter:
            return verdict.accepted(accepter)
        if previous is None:
            return verdict
        cause = BranchDrifted() if same_content(verdict.candidate, previous) else BranchWorse()
        return replace(verdict, findings=[cause, *verdict.findings])


def _still_holds(previous: Run, run: Run, suite: Suite, trials: int) -> bool:
    """Whether the last baseline is of the same content and graders, and has enough trials."""
    for entry in previous.cases:
        wanted = min(trials, entry.trial_limit or trials)
        if len(entry.trials) < wanted:
            return False
    return untouched_since(previous, run, suite) and run.has_graders_of(previous)


def _with_earlier_block(verdict: Verdict, memory: Memory, commit: str, content_key: str) -> Verdict:
    """Keeps an earlier attempt's block. A re-run records the baseline anew, as it may be lost, but clears nothing."""
    if verdict.verdict != "allow" or verdict.accepted_by:
        return verdict
    earlier = memory.recall([commit], content_key)
    if earlier is None or not earlier.payload.blocked or earlier.payload.accepted_by:
        return verdict
    return replace(verdict, findings=[earlier.finding(), EarlierAttemptStands(), *verdict.findings])
