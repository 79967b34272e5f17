"""Records a run that can serve as a baseline."""

from evalfence.config.suite import Suite
from evalfence.errors import BrokenSystem, CannotEvaluate
from evalfence.gate.changes import review_changes
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import crashed_throughout, mostly_unscored
from evalfence.gate.reference import carry_forward
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.check import check_fit, conclude
from evalfence.pipeline.reuse import reuse_stored
from evalfence.pipeline.session import Options, new_run, open_runner
from evalfence.records.run import Run
from evalfence.records.trials import TRIALS


async def record(
    suite: Suite,
    options: Options,
    previous: Run | None = None,
    *,
    fresh: bool = False,
    accepted_by: str | None = None,
) -> Verdict:
    """The new run is the verdict's candidate. `fresh` asks the target anew even where nothing changed."""
    comparison = await evaluate_in_full(suite, options, previous, fresh)
    verdict = conclude(comparison)
    if accepted_by:
        verdict.accept(accepted_by)
    carry_forward(comparison, accepted=accepted_by is not None)
    verdict.bill = comparison.candidate.bill
    return verdict


async def evaluate_in_full(suite: Suite, options: Options, previous: Run | None, fresh: bool = False) -> Comparison:
    check_fit(suite.settings.name, previous)
    comparison = Comparison.of(previous, run := new_run(suite))
    comparison.findings.warnings += suite.warnings
    async with open_runner(suite, options) as runner:
        run.bill = runner.services.bill
        await reuse_stored(comparison.matching, runner)
        for entry in run.cases if fresh else ():
            entry.trials = []
        wanted = [(entry, options.first_trials(entry, TRIALS)) for entry in run.cases]
        await runner.extend("Running cases", suite.target, wanted, fresh)
    if problem := mostly_unscored(run.cases, ""):
        raise CannotEvaluate(problem)
    if problem := crashed_throughout(run.cases):
        raise BrokenSystem(problem)
    review_changes(comparison)
    return comparison
