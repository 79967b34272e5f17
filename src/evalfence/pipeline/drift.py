"""Tells a regression that the change caused from one that the provider did."""

from statistics import fmean

from evalfence.errors import CannotEvaluate
from evalfence.gate.comparison import Comparison
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.gate.subscores import subscores_of
from evalfence.gate.unscored import imputed
from evalfence.gate.verdict import Moved, Verdict
from evalfence.pipeline.findings import DriftUnchecked, ProviderDrifted
from evalfence.pipeline.reruns import extended
from evalfence.records.names import fingerprint
from evalfence.records.run import mean_score
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun
from evalfence.runner.trials import Runner, without_trials
from evalfence.targets.base import Target

_SAMPLE_CASES = 6
_SAMPLE_TRIALS = 2
# A false alarm only costs calls, since the fresh comparison is as fair as the first.
_SHARE_OF_THE_LOSS = 1 / 3


async def allow_for_drift(
    comparison: Comparison, verdict: Verdict, runner: Runner, target: Target, baseline_target: Target
) -> Comparison:
    """Returns the comparison with a fresh baseline, if the provider's drift explains part of a block."""
    try:
        drifted = await _has_drifted(_suspects(verdict), runner, baseline_target)
    except CannotEvaluate as error:  # as when the old model has been retired
        return comparison.with_findings([DriftUnchecked(detail=str(error))])
    return await _refreshed(comparison, runner, target, baseline_target) if drifted else comparison


def _suspects(verdict: Verdict) -> list[Moved]:
    """A sample of the cases that got worse, and whose baseline can be asked again."""
    if not verdict.scores_block:  # no score blocks it, so no fresh baseline could clear it
        return []
    askable = [case for case in verdict.moved if case.before.trial_limit is None]
    worse = [case for case in askable if (_loss(case.before, case.after, _fallen_score(case)) or 0) > 0]
    # A case that was flaky in the baseline may well fail again with no drift at all.
    steady = [case for case in worse if len(set(_trials(case.before, _fallen_score(case)))) == 1]
    broke = [case for case in steady if case.kind == "broke"]
    return sorted(broke or steady, key=lambda case: fingerprint(case.id))[:_SAMPLE_CASES]


def _fallen_score(case: Moved) -> SliceName:
    """The case's own score if that fell, or else the grader or field that fell the most."""
    if case.change < 0:
        return SUITE
    losses = {name: _loss(case.before, case.after, name) or 0 for name in subscores_of(case.before, counting=True)}
    return max(losses, key=lambda name: losses[name], default=SUITE)


def _trials(entry: CaseRun, score: SliceName) -> list[float]:
    if score == SUITE:
        return entry.scores()
    return imputed(subscores_of(entry, counting=True).get(score, []), None)


def _loss(before: CaseRun, after: CaseRun, score: SliceName) -> float | None:
    old = _trials(before, score)
    new = _trials(after, score)
    return fmean(old) - fmean(new) if old and new else None


async def _has_drifted(suspects: list[Moved], runner: Runner, baseline_target: Target) -> bool:
    """Sends the baseline's own requests again, and says whether they share enough of the candidate's loss."""
    wanted = [(without_trials(case.before), _SAMPLE_TRIALS) for case in suspects]
    entries = await extended(runner, "Checking for provider drift", baseline_target, wanted, fresh=True)
    baseline_losses = []
    candidate_losses = []
    for case, entry in zip(suspects, entries, strict=True):
        score = _fallen_score(case)
        loss = _loss(case.before, entry, score)
        if loss is not None:
            baseline_losses.append(loss)
            candidate_losses.append(_loss(case.before, case.after, score) or 0)
    return bool(baseline_losses) and fmean(baseline_losses) >= _SHARE_OF_THE_LOSS * fmean(candidate_losses)


async def _refreshed(comparison: Comparison, runner: Runner, target: Target, baseline_target: Target) -> Comparison:
    """Asks again for every trial, on either side, that was answered before the drift."""
    matches = [match for match in comparison.matching.shared if match.before.trial_limit is None]
    wanted = [(without_trials(match.before), max(len(match.before.trials), 1)) for match in matches]
    before = await extended(runner, "Recording a fresh baseline", baseline_target, wanted, fresh=True)

    after = []
    stale = []
    for match, entry in zip(matches, before, strict=True):
        if match.after.request_key == entry.request_key:
            after.append(replace(match.after, trials=list(entry.trials)))
        elif any(trial.reused for trial in match.after.trials):
            stale.append((without_trials(match.after), len(match.after.trials)))
    after += await extended(runner, "Running cached cases again", target, stale, fresh=True)

    stored_score = mean_score(match.stored for match in matches) or 0
    finding = ProviderDrifted(stored_score, mean_score(before) or 0, len(matches))
    comparison = comparison.with_baseline_cases(before).with_candidate_cases(after)
    return replace(comparison, findings=(finding, *comparison.findings))
