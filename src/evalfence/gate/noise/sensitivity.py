"""What the rules can and cannot catch at a given size, when nothing else in the suite moves."""

from bisect import bisect_left

from evalfence.gate.noise import rules
from evalfence.gate.noise.chance import all_drawn_broke
from evalfence.gate.noise.evidence import Evidence
from evalfence.gate.noise.rules import Rest, Standard

LARGEST_SUITE = 1_000_000


def cases_to_protect(suite: int, alpha: float = 0.05) -> int:
    """The fewest cases that a category, in a suite of this size, needs for its wipe-out to block."""
    sizes = range(2, suite)
    return next((size for size in sizes if _wipeout_blocks(size, suite, alpha)), max(2, suite))


def smallest_drop(
    cases: int, suite: int, categories: int = 1, alpha: float = 0.05, tolerance: float = 0.0
) -> float | None:
    """The smallest drop (0 to 1) in a slice of `cases` that blocks the merge; None if no drop does."""
    allowed = rules.cases_allowed(Evidence(suite), Standard(alpha * rules.OVERALL, tolerance, "collapse"))
    if 1 < cases < suite:
        wipeout = "wipeout" if _wipeout_blocks(cases, suite, alpha) else None
        standard = Standard(
            alpha * rules.CATEGORIES / categories, tolerance, wipeout, Rest(suite - cases, 0, 0)
        )
        allowed = min(allowed, rules.cases_allowed(Evidence(cases), standard))
    return (allowed + 1) / cases if allowed < cases else None


def cases_to_catch(drop: float, alpha: float = 0.05, tolerance: float = 0.0) -> int | None:
    """The cases that a suite needs for an overall drop of this size (0 to 1) to block; None if none will do."""
    if drop <= tolerance:
        return None
    broken = next(count for count in range(1, LARGEST_SUITE) if 0.5**count <= alpha * rules.OVERALL)
    return bisect_left(range(LARGEST_SUITE), broken - 1e-9, key=lambda cases: cases * (drop - tolerance))


def _wipeout_blocks(cases: int, suite: int, alpha: float) -> bool:
    return all_drawn_broke(cases, suite, cases) <= alpha * rules.WIPEOUTS
