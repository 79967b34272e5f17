"""Whether the evidence in one slice blocks, and how much more it could take."""

from bisect import bisect_left
from dataclasses import dataclass
from math import copysign, fsum, sqrt

from evalfence.gate.noise.chance import random_draw, sign_flip
from evalfence.gate.noise.evidence import ROUNDING, Evidence

# Multiples of a slice's alpha. The rules overlap and few can use all that they are given,
# so what they add up to is measured by benchmarks/gate_quality.py.
FLAKIER = 0.7
DROP = 0.3
ONE_FIXED = 1.5

# A drop smaller than both one case and this share of the score is not worth a block, however certain.
NEGLIGIBLE = 0.01
# In a larger category, a quarter of the cases breaking is plain without comparing it with the rest.
LARGEST_CLUSTER = 200


@dataclass(frozen=True, slots=True)
class Rest:
    """The suite outside one category."""

    cases: int
    broke: int
    fixed: int


@dataclass(frozen=True, slots=True)
class Standard:
    """What one slice is held to. `wipeout` names the rule for losing every case, where that blocks.

    `unopposed` is a further alpha, for broken cases where none was fixed.
    """

    alpha: float
    tolerance: float
    wipeout: str | None
    rest: Rest | None = None
    unopposed: float = 0.0


def blocking_rule(evidence: Evidence, standard: Standard) -> str | None:
    evidence = evidence.forgiving(standard.tolerance)
    differences = evidence.differences
    if not differences or -fsum(differences) < min(1, NEGLIGIBLE * evidence.cases) - ROUNDING:
        return None
    if evidence.wiped_out and standard.wipeout:
        return standard.wipeout
    if _one_way(evidence, standard.alpha) or (not evidence.fixed and 0.5 ** len(evidence.broke) < standard.unopposed):
        return "one-way"
    # The root keeps one bad case from outweighing several that fail now and then.
    slips = [copysign(sqrt(abs(change)), change) for change in evidence.reliability]
    if sign_flip(slips) <= standard.alpha * FLAKIER:
        return "flakier"
    if sign_flip(differences) <= standard.alpha * DROP:
        return "drop"
    if standard.rest and _cluster_chance(evidence, standard.rest) <= standard.alpha:
        return "cluster"
    return None


def _one_way(evidence: Evidence, alpha: float) -> bool:
    """Broken against fixed cases, apart from the flaky ones, which would only blur the count."""
    if 0.5 ** len(evidence.broke) > alpha:
        return False
    # By count as well as by size, so that jitter in partial scores cannot tip an even balance.
    counts = [-1.0] * len(evidence.broke) + [1.0] * len(evidence.fixed)
    if sign_flip(counts) <= alpha and sign_flip(evidence.broke + evidence.fixed) <= alpha:
        return True
    # With so few cases the chance moves in big steps: one stray fix takes five broken cases from 3% to 11%.
    # The steps leave alpha unspent, which pays for overlooking that fix when the other cases agree.
    return len(evidence.fixed) == 1 and sign_flip(evidence.differences) <= alpha * ONE_FIXED


def _cluster_chance(evidence: Evidence, rest: Rest) -> float:
    broke, fixed = len(evidence.broke), len(evidence.fixed)
    if broke - fixed < max(2, evidence.cases / 4) or evidence.cases > LARGEST_CLUSTER:
        return 1.0
    suite = evidence.cases + rest.cases, broke + rest.broke, fixed + rest.fixed
    return random_draw(evidence.cases, broke - fixed, *suite)


def cases_allowed(evidence: Evidence, standard: Standard) -> int:
    """The most cases that could break without a block, on top of even churn as large as the slice's gains."""
    fixed = sorted(evidence.fixed)
    reliability, other = _evened(evidence.reliability), _evened(evidence.other)

    def blocks(count: int) -> bool:
        # Each fix and the break that evens it take two of the cases that are left.
        gains = fixed[: (evidence.cases - count) // 2]
        losses = [-gain for gain in gains] + [-1.0] * count
        broken = Evidence(evidence.cases, losses, gains, reliability, other, lost=count)
        return blocking_rule(broken, standard) is not None

    # Doubling first keeps the search near the answer, which is small beside a large suite.
    low, high = 0, 4
    while high < evidence.cases and not blocks(high):
        low, high = high, 2 * high
    return low + bisect_left(range(low + 1, min(high, evidence.cases) + 1), True, key=blocks)


def _evened(differences: list[float]) -> list[float]:
    return [side * gain for gain in differences if gain > 0 for side in (1, -1)]
