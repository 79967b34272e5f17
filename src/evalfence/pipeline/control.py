"""Tells a case that the change fixed from one that only fails in the base's checkout."""

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.gate.noise.pairs import MOVE
from evalfence.gate.unscored import commonest
from evalfence.gate.verdict import Moved, Verdict
from evalfence.pipeline.baseline.side import BaseSide
from evalfence.pipeline.findings import ControlFailed
from evalfence.pipeline.reruns import extended
from evalfence.pipeline.session import Options, open_runner, set_up
from evalfence.records.findings import Finding
from evalfence.records.names import fingerprint
from evalfence.records.run import Bill
from evalfence.records.structs import replace
from evalfence.records.trials import CRITICAL_TRIALS, CaseRun
from evalfence.runner.trials import Runner, without_trials
from evalfence.suite.load import Suite, load_suite

_MOST_CASES = 20


async def run_control(verdict: Verdict, suite: Suite, options: Options, side: BaseSide, bill: Bill) -> Verdict:
    """Runs the change's own source in the base's checkout, on the cases that seem fixed. An error if any fails.

    False fixes would offset real breaks. The checkout no longer holds the base afterwards.
    """
    fixed = [case for case in verdict.moved if case.kind == "fixed"]
    if verdict.verdict == "error" or verdict.scores_block or not fixed:
        return verdict
    sample = sorted(fixed, key=lambda case: fingerprint(case.id))[:_MOST_CASES]
    async with open_runner(suite, options, bill) as runner:
        failure = await _failure(sample, suite, runner, side)
    return Verdict(verdict.suite, [failure]) if failure else verdict


async def _failure(sample: list[Moved], suite: Suite, runner: Runner, side: BaseSide) -> Finding | None:
    side.tree.take_changes()
    try:
        moved_suite = load_suite(side.tree.root / suite.project.path_from_root(suite.config.name), side.options.env)
        await set_up(moved_suite, side.options)
        failing = await _failing(sample, runner, replace(side, suite=moved_suite))
    except (CannotEvaluate, ConfigError) as error:
        return ControlFailed([case.id for case in sample], detail=str(error))
    # A flaky case could fail there by chance, but would hardly pass every trial here as well.
    wanted = [(case.after, CRITICAL_TRIALS) for case, _ in failing]
    here = await extended(runner, "Confirming the control", suite.target, wanted, fresh=True)
    confirmed = [there for (_, there), entry in zip(failing, here, strict=True) if _is_worse(there, entry)]
    if not confirmed:
        return None
    errors = [trial.error for entry in confirmed for trial in entry.trials if trial.error]
    return ControlFailed(sorted(entry.case.id for entry in confirmed), detail=commonest(errors))


async def _failing(cases: list[Moved], runner: Runner, control: BaseSide) -> list[tuple[Moved, CaseRun]]:
    """The cases that fail every trial in the control, each with those trials."""
    # With no request key, these answers stay out of the cache.
    failing = [(case, replace(without_trials(case.after), request_key=None)) for case in cases]
    async with control.target() as target:
        for trials in (1, CRITICAL_TRIALS):
            wanted = [(entry, trials) for _, entry in failing]
            entries = await extended(runner, "Running the control", target, wanted, fresh=True)
            pairs = zip((case for case, _ in failing), entries, strict=True)
            failing = [(case, entry) for case, entry in pairs if _is_worse(entry, case.after)]
    return failing


def _is_worse(there: CaseRun, here: CaseRun) -> bool:
    """Whether every trial of the control is clearly below every one of the working tree's."""
    return min(here.scores()) - max(there.scores(), default=0) >= MOVE
