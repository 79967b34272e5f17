"""Critical cases, each of which blocks alone when it breaks."""

from collections.abc import Iterator
from statistics import fmean

from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.limits import CriticalBroke, CriticalStillFails, NewCriticalFails
from evalfence.gate.matching import Match
from evalfence.gate.noise.evidence import ROUNDING
from evalfence.gate.noise.types import Reruns
from evalfence.gate.rerunnable import Rerunnable, trials_wanted
from evalfence.gate.unscored import Imputation, trial_scores
from evalfence.records.trials import CRITICAL_TRIALS, CaseRun

# The mean score from which a case is reliable, and up to which it fails.
_RELIABLE = 4 / 5 - ROUNDING
_FAILING = 2 / 5 + ROUNDING


def critical_reruns(comparison: Comparison, rerunnable: Rerunnable) -> Reruns:
    """The re-runs that give every critical case its full number of trials."""
    shared = _shared_critical(comparison)
    before = [match.before for match in shared]
    after = [*_new_critical(comparison), *(match.after for match in shared)]
    return Reruns(
        baseline=trials_wanted(before, CRITICAL_TRIALS, rerunnable.baseline),
        candidate=trials_wanted(after, CRITICAL_TRIALS, rerunnable.candidate),
    )


def critical_breaches(comparison: Comparison, imputation: Imputation) -> Iterator[Breach]:
    """The critical cases that broke, the new ones that fail, and those that failed before too."""
    broke = []
    still_failing = []
    for match in _shared_critical(comparison):
        if _broke(match, imputation, comparison.target_changed):
            broke.append(match)
        elif _fails(match.after, imputation):
            still_failing.append(match)
    new = [entry for entry in _new_critical(comparison) if _fails(entry, imputation)]

    if broke:
        finding = CriticalBroke([match.id for match in broke])
        yield Breach(finding, "critical", [match.category for match in broke], [match.after for match in broke])
    if new:
        ids = [entry.case.id for entry in new]
        yield Breach(NewCriticalFails(ids), "critical", [entry.case.category for entry in new], new)
    if still_failing:
        yield Breach(CriticalStillFails([match.id for match in still_failing]), "critical", [], [])


def _shared_critical(comparison: Comparison) -> list[Match]:
    return [match for match in comparison.matching.shared if match.stored.case.critical or match.after.case.critical]


def _new_critical(comparison: Comparison) -> list[CaseRun]:
    return [entry for entry in comparison.matching.unmatched() if entry.case.critical]


def _fails(entry: CaseRun, imputation: Imputation) -> bool:
    scores = trial_scores(entry, imputation.after)
    return bool(scores) and fmean(scores) <= _FAILING


def _reliable(scores: list[float]) -> bool:
    return bool(scores) and fmean(scores) >= _RELIABLE


def _broke(match: Match, imputation: Imputation, target_changed: bool) -> bool:
    """Whether the case went from reliable to failing, or its partial score fell as far."""
    before = trial_scores(match.before, imputation.before)
    after = trial_scores(match.after, imputation.after)
    if before and after and min(before) - max(after) >= _RELIABLE - _FAILING:
        return True
    if not _fails(match.after, imputation):
        return False
    if _reliable(before):
        return True
    # A new grader that fails the old answer too must not give cover to a change that breaks the case.
    return target_changed and not match.same_graders and _reliable(match.stored.scores())
