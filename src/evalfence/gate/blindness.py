"""Crashes, and runs in which the gate could not see a regression."""

from collections.abc import Iterator

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.blindness import (
    BaselineCrashed,
    BaselineCrashes,
    Crashes,
    MostlySkipped,
    NothingPasses,
    TooManyCrashes,
)
from evalfence.gate.findings.scores import TargetFailed
from evalfence.gate.unscored import commonest, mostly_unscored
from evalfence.records.findings import Finding
from evalfence.records.run import Run
from evalfence.records.trials import CaseRun

# A case that has always crashed is one more failing case. Above this share, something is missing from the environment.
_MOST_CRASHED = 1 / 5


def unfit_as_baseline(comparison: Comparison) -> Finding | None:
    """Why a regression from the candidate's run could not be seen, if it could not."""
    entries = comparison.gated_entries
    return _too_many_crashes(entries, len(entries)) or _nothing_passes(entries) or _mostly_skipped(comparison)


def why_blind(run: Run) -> Finding | None:
    """Why a run cannot serve as a baseline, if it cannot."""
    return mostly_unscored(run.cases, "candidate") or unfit_as_baseline(Comparison.of(None, run))


def blind_spots(comparison: Comparison, scores_block: bool) -> Iterator[Finding]:
    """The reasons why a comparison that shows no regression is still no allow."""
    entries = comparison.gated_entries
    # A crash that the change itself brought is no blindness. It blocks, so someone can accept it.
    answered = {match.id for match in comparison.gated if match.before.first_output()}
    crashes = _too_many_crashes([entry for entry in entries if entry.case.id not in answered], len(entries))
    if crashes:
        yield crashes
        return
    if entries and all(entry.always_crashes() for entry in entries):
        yield TargetFailed(detail=commonest(crash_causes(entries)))
        return
    nothing_passes = _nothing_passes(entries)
    if nothing_passes and not scores_block:
        yield nothing_passes
    skipped = _mostly_skipped(comparison)
    if skipped:
        yield skipped
    yield from _crashed_baseline(comparison)


def crash_warnings(comparison: Comparison) -> Iterator[Finding]:
    """Counts the crashes of each side, whether or not they decide anything."""
    entries = comparison.candidate.cases
    crashing = [entry for entry in entries if crash_causes([entry])]
    if crashing:
        always = sum(entry.always_crashes() for entry in crashing)
        ids = [entry.case.id for entry in crashing]
        yield Crashes(ids, always, len(entries), detail=commonest(crash_causes(crashing)))
    mended = [match.before for match in comparison.matching.shared if match.mended]
    if mended:
        yield BaselineCrashes([entry.case.id for entry in mended], detail=commonest(crash_causes(mended)))


def crash_causes(entries: list[CaseRun]) -> list[str]:
    return [trial.error or "" for entry in entries for trial in entry.trials if trial.crashed]


def _are_too_many(crashed: int, cases: int) -> bool:
    return crashed == cases > 0 or crashed > max(1, _MOST_CRASHED * cases)


def _too_many_crashes(entries: list[CaseRun], cases: int) -> Finding | None:
    crashed = [entry for entry in entries if entry.always_crashes()]
    if not _are_too_many(len(crashed), cases):
        return None
    return TooManyCrashes(len(crashed), cases, detail=commonest(crash_causes(crashed)))


def _mostly_skipped(comparison: Comparison) -> Finding | None:
    """Tests that the change itself skips are removed cases, which someone can accept."""
    run = comparison.candidate
    if len(run.skipped) - len(comparison.matching.removed) <= len(run.cases):
        return None
    return MostlySkipped(len(run.skipped), len(run.skipped) + len(run.cases), detail=commonest(run.skipped))


def _nothing_passes(entries: list[CaseRun]) -> Finding | None:
    if not entries or any(entry.score() for entry in entries):
        return None
    reasons = [trial.failure_reason() for entry in entries for trial in entry.trials]
    return NothingPasses(len(entries), detail=commonest(reasons))


def _crashed_baseline(comparison: Comparison) -> Iterator[Finding]:
    """Blocks if the baseline is blind, unless the change passes every case that it crashed on."""
    crashed = [match for match in comparison.gated if match.before.always_crashes()]
    failing = [match.id for match in crashed if match.mended and match.after.score() != 1]
    if failing and _are_too_many(len(crashed), len(comparison.gated)):
        yield BaselineCrashed(len(crashed), len(comparison.gated), failing)
