"""Critical cases, each of which blocks alone when it breaks."""

from collections.abc import Iterator
from statistics import fmean

from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.limits import CriticalBroke, CriticalStillFails, NewCriticalFails
from evalfence.gate.matching import Match
from evalfence.gate.noise.history import flaky_versions
from evalfence.gate.noise.pairs import ROUNDING
from evalfence.gate.noise.reruns import Reruns
from evalfence.gate.noise.slices import SliceName
from evalfence.gate.rerunnable import Rerunnable, trials_wanted
from evalfence.gate.unscored import LEFT_OUT, Imputation, trial_scores
from evalfence.records.trials import CRITICAL_TRIALS, FLAKY_TRIALS, CaseRun

# The mean score from which a case is reliable, and up to which it fails.
_RELIABLE = 4 / 5 - ROUNDING
_FAILING = 2 / 5 + ROUNDING
_FALL = _RELIABLE - _FAILING


def critical_reruns(comparison: Comparison, rerunnable: Rerunnable) -> Reruns:
    """The re-runs that give every critical case its trials, and more to one whose fall may be flakiness."""
    shared = _shared_critical(comparison)
    before = [match.before for match in shared]
    after = [*_new_critical(comparison), *(match.after for match in shared)]
    wanted = _up_to(CRITICAL_TRIALS, before, after, rerunnable)
    if wanted:
        return wanted
    doubtful = [match for match in shared if _in_doubt(_known_scores(match, LEFT_OUT), match.after.scores())]
    return _up_to(FLAKY_TRIALS, [match.before for match in doubtful], [match.after for match in doubtful], rerunnable)


def _up_to(trials: int, before: list[CaseRun], after: list[CaseRun], rerunnable: Rerunnable) -> Reruns:
    return Reruns(
        baseline=trials_wanted(before, trials, rerunnable.baseline),
        candidate=trials_wanted(after, trials, rerunnable.candidate),
    )


def critical_breaches(comparison: Comparison, imputation: Imputation) -> Iterator[Breach]:
    """The critical cases that broke, the new ones that fail, and those that failed before too."""
    broke = []
    still_failing = []
    for match in _shared_critical(comparison):
        if _broke(match, imputation, comparison):
            broke.append(match)
        elif _fails(match.after, imputation):
            still_failing.append(match)
    new = [entry for entry in _new_critical(comparison) if _fails(entry, imputation)]

    if broke:
        finding = CriticalBroke([match.id for match in broke])
        categories = [SliceName(category=match.category) for match in broke]
        yield Breach(finding, "critical", categories, [match.after for match in broke])
    if new:
        ids = [entry.case.id for entry in new]
        categories = [SliceName(category=entry.case.category) for entry in new]
        yield Breach(NewCriticalFails(ids), "critical", categories, new)
    if still_failing:
        yield Breach(CriticalStillFails([match.id for match in still_failing]), "critical", [], [])


def _shared_critical(comparison: Comparison) -> list[Match]:
    return [match for match in comparison.gated if match.stored.case.critical or match.after.case.critical]


def _new_critical(comparison: Comparison) -> list[CaseRun]:
    new = comparison.matching.unmatched()
    return [entry for entry in new if entry.case.critical and entry.case.id not in comparison.quarantine]


def _fails(entry: CaseRun, imputation: Imputation) -> bool:
    scores = trial_scores(entry, imputation.after)
    return bool(scores) and fmean(scores) <= _FAILING


def _reliable(scores: list[float]) -> bool:
    return bool(scores) and fmean(scores) >= _RELIABLE


def _known_scores(match: Match, imputation: Imputation) -> list[float]:
    """The baseline's trials, with those of each earlier version in which the case was flaky."""
    earlier = [score for version in flaky_versions(match.history) for score in version]
    return trial_scores(match.before, imputation.before) + earlier


def _fell_cleanly(before: list[float], after: list[float]) -> bool:
    return bool(before and after) and min(before) - max(after) >= _FALL


def _in_doubt(before: list[float], after: list[float]) -> bool:
    """Whether the case now fails and its mean fell far, yet some trials on the two sides are alike."""
    if not (before and after) or _fell_cleanly(before, after):
        return False
    return fmean(after) <= _FAILING and fmean(before) - fmean(after) >= _FALL


def _broke(match: Match, imputation: Imputation, comparison: Comparison) -> bool:
    """Whether the case fell far, and by more than its own flakiness explains."""
    before = _known_scores(match, imputation)
    after = trial_scores(match.after, imputation.after)
    if _fell_cleanly(before, after):
        return True
    if _in_doubt(before, after):
        if len(match.after.trials) < FLAKY_TRIALS:  # no more trials can be had to clear it
            return _reliable(before)
        return _chance_of_fall(before, after) <= comparison.policy.alpha
    return False


def _chance_of_fall(before: list[float], after: list[float]) -> float:
    """Fisher's exact test, on how many trials of each side are above the score halfway between the two."""
    import numpy as np
    from scipy.stats import fisher_exact

    halfway = (fmean(before) + fmean(after)) / 2
    table = []
    for scores in (before, after):
        above = sum(score > halfway for score in scores)
        table.append([above, len(scores) - above])
    return float(fisher_exact(np.array(table), alternative="greater").pvalue)
