"""Runs the further trials that the gate asks for, until it gives a verdict."""

from collections.abc import Iterable

from evalfence.errors import CannotEvaluate
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import decide
from evalfence.gate.rerunnable import Rerunnable
from evalfence.gate.verdict import Verdict
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun
from evalfence.runner.trials import Runner
from evalfence.targets.base import Target


async def rerun_until_decided(
    comparison: Comparison, runner: Runner, target: Target | None, baseline_target: Target | None
) -> tuple[Comparison, Verdict]:
    """Returns the comparison with its re-runs, and the verdict on it. A side with no target is not run further."""
    while True:
        wanted = decide(comparison, Rerunnable(baseline=baseline_target is not None, candidate=target is not None))
        if isinstance(wanted, Verdict):
            return comparison, wanted
        if target:
            after = {entry.case.id: entry for entry in comparison.candidate.cases}
            counts = [(after[key], count) for key, count in wanted.candidate.items()]
            comparison = comparison.with_candidate_cases(await extended(runner, "Re-running cases", target, counts))
        if baseline_target:
            before = {match.id: match.before for match in comparison.matching.shared}
            counts = [(before[key], count) for key, count in wanted.baseline.items()]
            try:
                entries = await extended(runner, "Re-running the baseline", baseline_target, counts)
            except CannotEvaluate:  # a change that replaces a retired model must not fail for want of it
                baseline_target = None
            else:
                comparison = comparison.with_baseline_cases(entries)


async def complete_baseline(comparison: Comparison, runner: Runner, baseline_target: Target) -> Comparison:
    """Asks again for the baseline's trials that an outage left without an answer, if its model still answers."""
    before = [match.before for match in comparison.matching.shared]
    entries = [_copy(entry) for entry in before if len(entry.scores()) < len(entry.trials)]
    try:
        await runner.retry_unanswered("Completing the baseline", baseline_target, entries)
    except CannotEvaluate:
        return comparison
    return comparison.with_baseline_cases(entries)


async def extended(
    runner: Runner, stage: str, target: Target, wanted: Iterable[tuple[CaseRun, int]], fresh: bool = False
) -> list[CaseRun]:
    """Copies of the cases, each run up to its number of trials."""
    copies = [(_copy(entry), count) for entry, count in wanted]
    await runner.extend(stage, target, copies, fresh)
    return [entry for entry, _ in copies]


def _copy(entry: CaseRun) -> CaseRun:
    return replace(entry, trials=list(entry.trials))
