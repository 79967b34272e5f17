"""What a case's past versions say about it, and what each change teaches of the suite's churn."""

from collections.abc import Sequence
from itertools import chain, islice

from evalfence.gate.noise.assess import Assessment
from evalfence.gate.noise.pairs import MOVE
from evalfence.gate.noise.slices import STEADY, SUITE
from evalfence.records.history import MOST_RATE, Churn
from evalfence.records.trials import TRIALS

Scores = Sequence[float]
History = Sequence[Scores]  # a case's trials in each earlier version, the newest first

VERSIONS_KEPT = 10
# The past is no promise about the next change. So the gate expects more churn than it has seen, and never none.
_HEADROOM = 2
_LEAST_RATE = 1 / 36
_LEAST_STEADY_RATE = 1 / 200
# More fixes than this beyond the breaks are an improvement, which must not widen the margin.
_FIXES_BEYOND_BREAKS = 3 / 2
# The steady cases that broke have left that group, so the rest are expected to break less often.
_STEADY_DISCOUNT = 1 / 2
# Each version moves a rate this share of the way to what that version showed.
_LEARNING = 2 / 5


def latest_trials(scores: Scores, history: History) -> list[float]:
    """The baseline's own trials, filled up to three with the newest from its history."""
    missing = max(0, TRIALS - len(scores))
    return [*scores, *islice(chain.from_iterable(history), missing)]


def with_past_repeats(scores: Scores, history: History) -> list[float]:
    """The baseline's own trials, filled up to three with the last repeats that the case had.

    A case has one trial because it agreed with the first trial of the version before. So earlier first trials
    would make a flaky case look steadier than it is, while the repeats played no part in that choice.
    """
    if len(scores) == 1 and history and varies([scores[0], history[0][0]]):
        return list(scores)  # it moved and could not be run again, so earlier trials do not describe it
    version = next((version for version in history if len(version) > 1), None)
    if version is None or len(scores) != 1:
        return latest_trials(scores, history)
    # A partial score may have crept up or down since then.
    crept = scores[0] - version[0]
    repeats = [min(1.0, max(0.0, score + crept)) for score in version[1:]]
    return latest_trials(scores, [repeats])


def varies(scores: Scores) -> bool:
    return bool(scores) and max(scores) - min(scores) >= MOVE


def flaky_versions(history: History) -> list[Scores]:
    """The versions in which the case's own trials disagreed."""
    return [version for version in history if varies(version)]


def has_moved(scores: Scores, history: History) -> bool:
    """Whether any two of the case's known trials disagree."""
    return varies([*scores, *chain.from_iterable(history)])


def is_steady(scores: Scores, history: History, versions: int) -> bool:
    """Whether the case has never moved, and has been there long enough to tell. The suite has `versions` behind it."""
    seen_enough = len(history) >= max(1, min(TRIALS, versions))
    return seen_enough and not has_moved(scores, history)


def learn(churn: Churn, assessment: Assessment) -> Churn:
    """What to expect of the next change, now that this one has been seen."""
    suite = assessment.slices[SUITE].counts
    flips = min(suite.fixed, suite.broke + _FIXES_BEYOND_BREAKS)
    rate = _towards(churn.rate, _HEADROOM * flips / suite.cases)
    if not suite.broke:  # fixes alone are no sign that a harmless change breaks anything
        rate = min(rate, churn.rate)
    steady_rate = churn.steady_rate
    # Only a change that broke something shows where the breaks fall.
    if suite.broke and STEADY in assessment.slices:
        steady = assessment.slices[STEADY].counts
        seen = _STEADY_DISCOUNT * steady.broke / steady.cases
        # A few cases often all hold by luck, so they teach less than many.
        steady_rate = _towards(steady_rate, seen, weight=steady.cases / suite.cases)
    return Churn(min(max(rate, _LEAST_RATE), MOST_RATE), max(steady_rate, _LEAST_STEADY_RATE))


def _towards(rate: float, seen: float, weight: float = 1) -> float:
    return rate + weight * _LEARNING * (seen - rate)
