"""Gates the working tree against a baseline."""

from collections.abc import Awaitable
from dataclasses import dataclass, field

from evalfence.errors import CannotEvaluate, ConfigError, OverBudget
from evalfence.gate.changes import review_changes
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import decide
from evalfence.gate.noise.types import Reruns
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.drift import has_drifted, refresh_baseline
from evalfence.pipeline.findings import GradedDifferently, SuiteWarning
from evalfence.pipeline.reuse import reuse_stored
from evalfence.pipeline.session import Options, new_run, open_runner
from evalfence.pipeline.shards import resume
from evalfence.pipeline.stops import stopped_by
from evalfence.records.findings import Finding
from evalfence.records.policy import Policy
from evalfence.records.run import Bill, Run
from evalfence.records.trials import CaseRun
from evalfence.runner.trials import Runner
from evalfence.suite.load import Suite
from evalfence.targets.base import Target
from evalfence.targets.model import ModelTarget


@dataclass
class Base:
    """What a change is compared with. Where there is no run, `findings` says what follows from that."""

    run: Run | None
    findings: list[Finding] = field(default_factory=list)
    policy: Policy | None = None
    bill: Bill = field(default_factory=Bill)  # for making it just now
    improvised: bool = False  # from a bare checkout, and not recorded by the base's own job


async def check(suite: Suite, base: Base, options: Options) -> Verdict:
    check_fit(suite.settings.name, base.run)
    run = resume(new_run(suite), options.shards)
    run.bill.add(base.bill)
    comparison = Comparison.of(base.run, run, base.policy)
    comparison.baseline_improvised = base.improvised
    comparison.findings.extend(base.findings)
    comparison.findings += [SuiteWarning(detail=text) for text in suite.warnings]
    try:
        async with open_runner(suite, options, run.bill) as runner:
            verdict = await _evaluate(comparison, suite, runner, options)
    except (CannotEvaluate, OverBudget) as stop:
        verdict = Verdict(suite.settings.name, [stopped_by(stop)], baseline=base.run)
    verdict.bill = run.bill
    return verdict


def compare(baseline: Run, candidate: Run) -> Verdict:
    """Decides on two saved runs, with no calls."""
    for run in (baseline, candidate):
        check_fit(baseline.suite, run)
    comparison = Comparison.of(baseline, candidate)
    regraded = {
        key for match in comparison.matching.like for key in match.after.graders if key not in match.stored.graders
    }
    if regraded:
        comparison.findings.append(GradedDifferently(sorted({candidate.graders[key].name for key in regraded})))
    review_changes(comparison)
    return conclude(comparison)


def conclude(comparison: Comparison) -> Verdict:
    """The verdict on the trials that there are."""
    comparison.candidate_can_rerun = comparison.baseline_can_rerun = False
    verdict = decide(comparison)
    assert isinstance(verdict, Verdict)
    return verdict


def check_fit(suite: str, run: Run | None) -> None:
    if run and run.partial:
        raise ConfigError(f"That run is partial ({run.partial}). Record the whole suite with `evalfence run --out`.")
    if run and run.suite != suite:
        raise ConfigError(f"That run is of the suite `{run.suite}`, not `{suite}`. Name a run of this suite.")


async def _evaluate(comparison: Comparison, suite: Suite, runner: Runner, options: Options) -> Verdict:
    baseline, entries = comparison.baseline, comparison.candidate.cases
    replay = ModelTarget.replaying(baseline.target, suite.project) if baseline else None
    await reuse_stored(comparison.matching, runner)
    await runner.extend("Running cases", suite.target, [(entry, options.first_trials(entry, 1)) for entry in entries])
    review_changes(comparison)
    comparison.candidate_can_rerun = options.can_rerun
    comparison.baseline_can_rerun = options.can_rerun and replay is not None
    if replay:
        await _on_baseline(comparison, runner.retry_unanswered("Completing the baseline", replay, _befores(comparison)))
    verdict = await _settle(comparison, runner, suite.target, replay)
    if verdict.verdict == "block" and replay:
        if await has_drifted(comparison, verdict, runner, replay):
            await refresh_baseline(comparison, runner, replay, suite.target)
        verdict = await _settle(comparison, runner, suite.target, replay)
    return verdict


def _befores(comparison: Comparison) -> list[CaseRun]:
    return [match.before for match in comparison.matching.like]


async def _on_baseline(comparison: Comparison, calls: Awaitable[None]) -> None:
    """A change that replaces a retired model must not fail for want of that model."""
    held = [(entry, list(entry.trials)) for entry in _befores(comparison)]
    try:
        await calls
    except CannotEvaluate:
        comparison.baseline_can_rerun = False
        for entry, trials in held:
            entry.trials = trials


async def _settle(comparison: Comparison, runner: Runner, target: Target, replay: Target | None) -> Verdict:
    after = {entry.case.id: entry for entry in comparison.candidate.cases}
    before = {entry.case.id: entry for entry in _befores(comparison)}
    while isinstance(wanted := decide(comparison), Reruns):
        await runner.extend("Re-running cases", target, [(after[key], n) for key, n in wanted.candidate.items()])
        if replay and wanted.baseline:
            more = [(before[key], count) for key, count in wanted.baseline.items()]
            await _on_baseline(comparison, runner.extend("Re-running the baseline", replay, more))
    return wanted
