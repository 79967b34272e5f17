"""Tells a regression that the change caused from one that the provider did."""

from statistics import fmean

from evalfence.errors import CannotEvaluate
from evalfence.gate.comparison import Comparison
from evalfence.gate.verdict import Verdict
from evalfence.pipeline.findings import DriftUnchecked, ProviderDrifted
from evalfence.records.names import fingerprint
from evalfence.records.run import mean_score
from evalfence.runner.trials import Runner, without_trials
from evalfence.targets.base import Target

_SAMPLE, _REPLAYS = 6, 2
# A false alarm only costs calls, since the fresh comparison is as fair as the first.
_SHARE_OF_THE_LOSS = 1 / 3


async def has_drifted(comparison: Comparison, verdict: Verdict, runner: Runner, replay: Target) -> bool:
    """Sends the baseline's own requests again, for a sample of the cases that got worse."""
    rows = (verdict.overall, *verdict.categories.values(), *verdict.graders.values())
    if not any(row.blocks for row in rows):  # no score blocks it, so no fresh baseline could clear it
        return False
    worse = [case for case in verdict.moved if case.change < 0 and case.before.trial_limit is None]
    # A case that was flaky in the baseline may well fail again with no drift at all.
    steady = [case for case in worse if len(set(case.before.scores())) == 1]
    suspects = [case for case in steady if case.kind == "broke"] or steady
    sample = sorted(suspects, key=lambda case: fingerprint(case.id))[:_SAMPLE]
    replays = [without_trials(case.before) for case in sample]
    try:
        await runner.extend("Checking for provider drift", replay, [(entry, _REPLAYS) for entry in replays], fresh=True)
    except CannotEvaluate as error:  # as when the old model has been retired
        comparison.findings.append(DriftUnchecked(detail=str(error)))
        return False
    losses = [
        ((case.before.score() or 0) - score, -case.change)
        for case, entry in zip(sample, replays, strict=True)
        if (score := entry.score()) is not None
    ]
    return bool(losses) and fmean(own for own, _ in losses) >= _SHARE_OF_THE_LOSS * fmean(loss for _, loss in losses)


async def refresh_baseline(comparison: Comparison, runner: Runner, replay: Target, target: Target) -> None:
    """Asks again for every trial, on either side, that was answered before the drift."""
    like = [match for match in comparison.matching.like if match.before.trial_limit is None]
    wanted = [(match.before, max(len(match.before.trials), 1)) for match in like]
    for match in like:
        match.before.trials = []
    await runner.extend("Recording a fresh baseline", replay, wanted, fresh=True)
    stale = []
    for match in like:
        if match.after.request_key == match.before.request_key:
            match.after.trials = list(match.before.trials)
        elif any(trial.reused for trial in match.after.trials):
            stale.append((match.after, len(match.after.trials)))
            match.after.trials = []
    await runner.extend("Running cached cases again", target, stale, fresh=True)
    was = mean_score(match.stored for match in like) or 0
    now = mean_score(match.before for match in like) or 0
    comparison.findings.insert(0, ProviderDrifted(was, now, len(like)))
