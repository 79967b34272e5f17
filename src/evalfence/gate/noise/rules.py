"""Whether the evidence in one slice blocks, and how much more it could take."""

from bisect import bisect_left
from dataclasses import dataclass, replace

from evalfence.gate.noise.chance import random_draw, sign_flip
from evalfence.gate.noise.evidence import ROUNDING, Evidence

# Shares of alpha. The rules overlap and few can use all of their share, so what they add up to
# is measured by benchmarks/gate_quality.py.
OVERALL = 0.7
CATEGORIES = 0.3
GRADERS = 0.15
WIPEOUTS = 0.5
# The share of a slice's alpha that its drop must pass.
DROP = 0.7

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
    """What one slice is held to. `wipeout` names the rule for losing every case, where that blocks."""

    alpha: float
    tolerance: float
    wipeout: str | None
    rest: Rest | None = None


def blocking_rule(evidence: Evidence, standard: Standard) -> str | None:
    evidence = evidence.forgiving(standard.tolerance)
    if evidence.drop < min(1, NEGLIGIBLE * evidence.cases) - ROUNDING or not evidence.cases:
        return None
    if evidence.wiped_out and standard.wipeout:
        return standard.wipeout
    if not evidence.fixed and 0.5 ** len(evidence.broke) <= standard.alpha:
        return "one-way"
    if sign_flip(evidence.differences) <= standard.alpha * DROP:
        return "drop"
    if standard.rest and _cluster_chance(evidence, standard.rest) <= standard.alpha:
        return "cluster"
    return None


def _cluster_chance(evidence: Evidence, rest: Rest) -> float:
    broke, fixed = len(evidence.broke), len(evidence.fixed)
    if broke - fixed < max(2, evidence.cases / 4) or evidence.cases > LARGEST_CLUSTER:
        return 1.0
    suite = evidence.cases + rest.cases, broke + rest.broke, fixed + rest.fixed
    return random_draw(evidence.cases, broke - fixed, *suite)


def cases_allowed(evidence: Evidence, standard: Standard) -> int:
    """The most cases that could break, on top of even churn as large as this slice's gains, without a block."""
    gains = [change for change in evidence.unsteady if change > 0]
    churn = replace(evidence, unsteady=gains + [-gain for gain in gains])
    undone = [-gain for gain in evidence.fixed]

    def blocks(count: int) -> bool:
        broken = replace(churn, broke=undone + [-1.0] * count, lost=count)
        return blocking_rule(broken, standard) is not None

    # Doubling first keeps the search near the answer, which is small beside a large suite.
    high = 4
    while high < evidence.cases and not blocks(high):
        high *= 2
    return bisect_left(range(1, min(high, evidence.cases) + 1), True, key=blocks)
