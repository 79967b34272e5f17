"""Records a run that can serve as a baseline."""

from evalfence.gate.blindness import crash_causes, unfit_as_baseline
from evalfence.gate.changes import review_changes
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import conclude
from evalfence.gate.findings.scores import TargetFailed
from evalfence.gate.unscored import commonest, mostly_unscored
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.base_graders import consult_base_graders
from evalfence.pipeline.check import check_fit
from evalfence.pipeline.discovery import discover_cases
from evalfence.pipeline.drift import allow_for_drift
from evalfence.pipeline.findings import suite_warnings
from evalfence.pipeline.first_trials import run_first_trials
from evalfence.pipeline.grader_files import grader_files
from evalfence.pipeline.reuse import disclose_reuse
from evalfence.pipeline.session import Options, new_run, open_runner
from evalfence.pipeline.shards import merge_shards
from evalfence.pipeline.stops import CrashedRun, UnusableRun
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.suite.load import Suite
from evalfence.targets.model import ModelTarget


async def record(
    suite: Suite,
    options: Options,
    previous: Run | None = None,
    *,
    fresh: bool = False,
) -> Verdict:
    """Runs every case in full, and decides on that against `previous`. The new run is the verdict's candidate.

    `fresh` asks the target anew even where nothing changed.
    """
    comparison = await evaluate_in_full(suite, options, previous, fresh)
    unfit = unfit_as_baseline(comparison)
    if unfit:
        # No report follows, and a warning about the suite may be the explanation.
        raise UnusableRun(replace(unfit, detail="\n".join([unfit.detail, *suite.warnings])))
    verdict = conclude(comparison)
    # What the provider has done since the last baseline is not held against a merge.
    if verdict.verdict == "block" and previous and not fresh:
        baseline_target = ModelTarget.replaying(previous.target, suite.project)
        if baseline_target:
            async with open_runner(suite, options, comparison.candidate.bill) as runner:
                comparison = await allow_for_drift(comparison, verdict, runner, suite.target, baseline_target)
            verdict = conclude(comparison)
    verdict = await consult_base_graders(verdict, suite, options)
    return replace(disclose_reuse(verdict, suite.target), bill=comparison.candidate.bill)


async def evaluate_in_full(suite: Suite, options: Options, previous: Run | None, fresh: bool = False) -> Comparison:
    """Runs a baseline's number of trials of every case. Raises if that leaves next to nothing to compare."""
    check_fit(suite.settings.name, previous)
    run = merge_shards(new_run(suite), options.shards)
    run.grader_files = grader_files(suite, options.env)
    async with open_runner(suite, options, run.bill) as runner:
        await discover_cases(suite, runner, run, options.trials or options.baseline_trials, options.earlier)
        matching = await run_first_trials(runner, suite.target, run, previous, options, options.baseline_trials, fresh)
    unscored = mostly_unscored(run.cases, "candidate")
    if unscored:
        raise UnusableRun(unscored)
    if all(entry.always_crashes() for entry in run.cases):
        raise CrashedRun(TargetFailed(detail=commonest(crash_causes(run.cases))))
    return review_changes(Comparison.of(previous, run, matching, findings=suite_warnings(suite.warnings)))
