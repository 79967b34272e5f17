"""Records a run that can serve as a baseline."""

from collections.abc import Callable

from evalfence.gate.changes import review_changes
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import crashed_throughout, mostly_unscored
from evalfence.gate.reference import carry_forward
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.check import check_fit, conclude
from evalfence.pipeline.drift import has_drifted, refresh_baseline
from evalfence.pipeline.findings import SuiteWarning
from evalfence.pipeline.reuse import reuse_stored
from evalfence.pipeline.session import Options, new_run, open_runner
from evalfence.pipeline.shards import resume
from evalfence.pipeline.stops import CrashedRun, UnusableRun
from evalfence.records.run import Run
from evalfence.records.trials import TRIALS
from evalfence.suite.load import Suite
from evalfence.targets.model import ModelTarget


async def record(
    suite: Suite,
    options: Options,
    previous: Run | None = None,
    *,
    fresh: bool = False,
    accepter: Callable[[], str | None] = lambda: None,
) -> Verdict:
    """The new run is the verdict's candidate. `fresh` asks the target anew even where nothing changed.

    `accepter` is asked, where the run is worse than `previous`, who has accepted that.
    """
    comparison = await evaluate_in_full(suite, options, previous, fresh)
    verdict = conclude(comparison)
    if verdict.verdict == "block" and not fresh:
        verdict = await _without_drift(comparison, verdict, suite, options)
    if verdict.verdict == "block" and (accepted_by := accepter()):
        verdict = verdict.accepted(accepted_by)
    carry_forward(comparison, accepted=verdict.accepted_by is not None)
    verdict.bill = comparison.candidate.bill
    return verdict


async def _without_drift(comparison: Comparison, verdict: Verdict, suite: Suite, options: Options) -> Verdict:
    """What the provider has done since the last baseline is not held against a merge."""
    if not (comparison.baseline and (replay := ModelTarget.replaying(comparison.baseline.target, suite.project))):
        return verdict
    async with open_runner(suite, options, comparison.candidate.bill) as runner:
        if await has_drifted(comparison, verdict, runner, replay):
            await refresh_baseline(comparison, runner, replay, suite.target)
    return conclude(comparison)


async def evaluate_in_full(suite: Suite, options: Options, previous: Run | None, fresh: bool = False) -> Comparison:
    check_fit(suite.settings.name, previous)
    comparison = Comparison.of(previous, run := resume(new_run(suite), options.shards))
    comparison.findings += [SuiteWarning(detail=text) for text in suite.warnings]
    async with open_runner(suite, options, run.bill) as runner:
        await reuse_stored(comparison.matching, runner, answers=not fresh)
        wanted = [(entry, options.first_trials(entry, TRIALS)) for entry in run.cases]
        await runner.extend("Running cases", suite.target, wanted, fresh)
    if problem := mostly_unscored(run.cases, "candidate"):
        raise UnusableRun(problem)
    if problem := crashed_throughout(run.cases):
        raise CrashedRun(problem)
    review_changes(comparison)
    return comparison
