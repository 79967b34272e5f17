"""Gates the working tree against a baseline."""

import asyncio
from importlib import import_module

from evalfence.errors import CannotEvaluate, ConfigError, OverBudget
from evalfence.gate.changes import review_changes
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import conclude
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.base_graders import consult_base_graders
from evalfence.pipeline.baseline.outside_calls import disclose_calls, outside_calls
from evalfence.pipeline.baseline.side import BaseSide, open_baseline_target
from evalfence.pipeline.baseline.source import Baseline
from evalfence.pipeline.control import run_control
from evalfence.pipeline.discovery import discover_cases
from evalfence.pipeline.drift import allow_for_drift
from evalfence.pipeline.findings import GradedDifferently, suite_warnings
from evalfence.pipeline.first_trials import run_first_trials
from evalfence.pipeline.grader_files import changed_grader_files, grader_files
from evalfence.pipeline.reruns import complete_baseline, rerun_until_decided
from evalfence.pipeline.reuse import disclose_reuse
from evalfence.pipeline.session import Options, new_run, open_runner
from evalfence.pipeline.shards import merge_shards
from evalfence.pipeline.stops import stopped_by
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.runner.trials import Runner
from evalfence.suite.load import Suite
from evalfence.targets.model import ModelTarget


async def check(suite: Suite, baseline: Baseline, options: Options) -> Verdict:
    """Runs the suite, and decides on it against the baseline. An error while it runs becomes the verdict."""
    check_fit(suite.settings.name, baseline.run)
    if baseline.run:
        # The statistics take a third of a second to import, which can pass while the calls are under way.
        asyncio.get_running_loop().run_in_executor(None, import_module, "scipy.special")
    run = merge_shards(new_run(suite), options.shards)
    run.bill.add(baseline.bill)
    run.grader_files = grader_files(suite, options.env)
    called = outside_calls(baseline.side) if baseline.side else []
    try:
        async with open_runner(suite, options, run.bill) as runner:
            await discover_cases(suite, runner, run, options.trials or 1, options.earlier)
            matching = await run_first_trials(runner, suite.target, run, baseline.run, options, trials=1)
            comparison = Comparison.of(
                baseline.run,
                run,
                matching,
                old_policy=baseline.policy,
                findings=[*baseline.findings, *suite_warnings(suite.warnings)],
            )
            verdict = await _decide(review_changes(comparison), suite, runner, options, baseline.side)
        options = replace(options, is_set_up=True)
        verdict = await consult_base_graders(verdict, suite, options, baseline.side)
        if baseline.side:
            verdict = await run_control(verdict, suite, options, baseline.side, run.bill)
    except (CannotEvaluate, OverBudget) as stop:
        verdict = Verdict(suite.settings.name, [stopped_by(stop)], baseline=baseline.run)
    verdict = disclose_reuse(verdict, suite.target)
    return replace(disclose_calls(verdict, called), bill=run.bill)


async def _decide(
    comparison: Comparison, suite: Suite, runner: Runner, options: Options, side: BaseSide | None
) -> Verdict:
    """Re-runs what the gate asks for and, before a block stands, checks for the provider's drift."""
    async with open_baseline_target(comparison.baseline, side, suite) as baseline_target:
        if baseline_target:
            comparison = await complete_baseline(comparison, runner, baseline_target)
        rerun_targets = (suite.target, baseline_target) if options.can_rerun else (None, None)
        comparison, verdict = await rerun_until_decided(comparison, runner, *rerun_targets)
        if verdict.verdict == "block" and isinstance(baseline_target, ModelTarget):
            rechecked = await allow_for_drift(comparison, verdict, runner, suite.target, baseline_target)
            if rechecked is not comparison:
                _, verdict = await rerun_until_decided(rechecked, runner, *rerun_targets)
    return verdict


def compare(baseline: Run, candidate: Run) -> Verdict:
    """Decides on two saved runs, with no calls."""
    for run in (baseline, candidate):
        check_fit(baseline.suite, run)
    comparison = Comparison.of(baseline, candidate)
    new_graders = set()
    for match in comparison.matching.shared:
        new_graders |= {candidate.graders[key].name for key in match.after.graders if key not in match.stored.graders}
    edited = [name for name in changed_grader_files(baseline, candidate) if name in candidate.grader_files.texts]
    differences = sorted(new_graders) or [name for name in edited if name.endswith(".py")]
    if differences:
        comparison = comparison.with_findings([GradedDifferently(differences)])
    return conclude(review_changes(comparison))


def check_fit(suite: str, run: Run | None) -> None:
    """Refuses a run that is partial, or of another suite."""
    if run and run.partial:
        raise ConfigError(f"That run is partial ({run.partial}). Record the whole suite with `evalfence run --out`.")
    if run and run.suite != suite:
        raise ConfigError(f"That run is of the suite `{run.suite}`, not `{suite}`. Name a run of this suite.")
