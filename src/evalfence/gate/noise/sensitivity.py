"""What the rules can catch at a given size, when cases break outright and nothing else moves."""

from collections.abc import Sequence
from itertools import count
from math import ceil, log2

from evalfence.gate.noise.evidence import ROUNDING, Evidence
from evalfence.gate.noise.rules import Rest, Standard, cases_allowed
from evalfence.gate.noise.slices import CASES_TO_PROTECT, CATEGORIES, OVERALL, wipeout_rule

# The share of a suite that a harmless rewording breaks, while it fixes as many.
_ORDINARY_CHURN = 0.02


def cases_to_protect(sizes: Sequence[int], alpha: float = 0.05) -> int:
    """The fewest cases that categories of these sizes each need for a wipe-out to block amid ordinary churn."""

    def protected(least: int) -> bool:
        grown = [max(size, least) for size in sizes]
        broken = least + round(_ORDINARY_CHURN * sum(grown))
        return len(grown) < 2 or wipeout_rule(grown, sum(grown), broken, least, alpha) is not None

    return next(filter(protected, count(CASES_TO_PROTECT)))


def smallest_drop(
    cases: int, suite: int, categories: int = 1, alpha: float = 0.05, tolerance: float = 0.0
) -> float | None:
    """The smallest drop (0 to 1) in a slice of `cases` that blocks the merge; None if no drop does."""
    allowed = cases_allowed(Evidence(suite), Standard(alpha * OVERALL, tolerance, "collapse"))
    if CASES_TO_PROTECT <= cases < suite:
        standard = Standard(alpha * CATEGORIES / categories, tolerance, "wipeout", Rest(suite - cases, 0, 0))
        allowed = min(allowed, cases_allowed(Evidence(cases), standard))
    return (allowed + 1) / cases if allowed < cases else None


def cases_to_catch(drop: float, alpha: float = 0.05, tolerance: float = 0.0) -> int | None:
    """The cases that a suite needs for an overall drop of this size (0 to 1) to block; None if none do."""
    if drop <= tolerance:
        return None
    return ceil(ceil(-log2(alpha * OVERALL)) / (drop - tolerance) - ROUNDING)
