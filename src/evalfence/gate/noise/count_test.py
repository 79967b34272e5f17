"""The count test: are this many broken cases more than a harmless change would break?"""

from bisect import bisect_left
from functools import lru_cache
from operator import neg

from msgspec import Struct

from evalfence.gate.noise.pairs import ROUNDING
from evalfence.records.history import USUAL_RATE

# One broken case is ordinary churn, however steady the suite.
LEAST_NET_BROKEN = 2
# The prior is worth this many cases, which at the usual rate is one flip.
PRIOR_CASES = 1 / USUAL_RATE
# Slices churn differently, so what happened outside a slice tells only part of its rate.
OUTSIDE_WEIGHT = 0.5


class Counts(Struct, frozen=True):
    cases: int = 0
    broke: int = 0
    fixed: int = 0


class CountTest:
    """One slice's test. `pool` holds the slice and the cases beside it, and `rate` is the prior chance of a break.

    The chance that a case breaks has a beta prior, updated with this run's fixes and never with its breaks.
    So the number that break is beta-binomial, and breaking more can only lower the p-value.
    """

    def __init__(self, counts: Counts, pool: Counts, rate: float, tolerance: float = 0) -> None:
        self.counts = counts
        self._tolerated = int(tolerance * counts.cases + ROUNDING)
        # A suite that is expected to churn more than usual is expected to with more conviction.
        prior_cases = PRIOR_CASES * max(1, rate / USUAL_RATE)
        cases = prior_cases + counts.cases + OUTSIDE_WEIGHT * (pool.cases - counts.cases)
        flips = prior_cases * rate + counts.fixed + OUTSIDE_WEIGHT * (pool.fixed - counts.fixed)
        self._tail = p_values(counts.cases, flips, cases - flips, counts.fixed)

    @property
    def p_value(self) -> float:
        return self._tail[self._counted(self.counts.broke)]

    def attainable(self, level: float) -> float:
        """The chance that a harmless change is blocked at this level. Counts are whole, so it is often far less."""
        return self._tail[self._threshold(level)]

    def blocks(self, level: float) -> bool:
        return self._counted(self.counts.broke) >= self._threshold(level)

    def margin(self, level: float) -> int:
        """How many more cases may break than were fixed."""
        threshold = self._threshold(level)
        if threshold <= self.counts.cases:
            threshold = min(threshold + self._tolerated, self.counts.cases)
        return threshold - 1 - self.counts.fixed

    def _threshold(self, level: float) -> int:
        """The fewest broken cases that block, or one more than the slice has."""
        rare = bisect_left(self._tail, -level, key=neg)
        needed = max(rare, self.counts.fixed + LEAST_NET_BROKEN)
        return min(needed, self.counts.cases + 1)

    def _counted(self, broke: int) -> int:
        """The broken cases that are left once the tolerated ones are taken off. None of a wipe-out is."""
        if broke == self.counts.cases:
            return broke
        return max(0, broke - self._tolerated)


@lru_cache(maxsize=1024)
def p_values(cases: int, a: float, b: float, fixed: int) -> list[float]:
    """The p-value of 0, 1, ... `cases` + 1 breaks: the beta-binomial's upper tail, or the sign test's if that is less.

    The sign test needs no prior, so no history can excuse what it would block.
    The tail is that of `scipy.stats.betabinom`, built on `scipy.special`, which takes a third of the time to import.
    """
    import numpy as np
    from scipy.special import bdtr, betaln

    broken = np.arange(cases + 1)
    whole = cases - broken
    log_chances = betaln(broken + a, whole + b) - betaln(a, b) - betaln(broken + 1, whole + 1)
    chances = np.exp(log_chances) / (cases + 1)
    at_least = np.cumsum(chances[::-1])[::-1]
    sign_test = bdtr(fixed, broken + fixed, 0.5)
    return [*np.minimum(at_least, sign_test).tolist(), 0.0]
