"""Shares alpha among the slices, so that looking at many does not raise the chance of a false block."""

from collections.abc import Sequence
from math import fsum
from typing import Protocol

# The most that a tier may use of the alpha that reaches it, when other slices come after it.
TIER_SHARE = 2 / 3
_HALVINGS = 40


class Test(Protocol):
    def attainable(self, level: float) -> float: ...


class _LaterTests:
    """Stands for tests that are not known yet, which may use all of their level."""

    def attainable(self, level: float) -> float:
        return level


def reference_tier(has_reference: bool) -> list[Test]:
    """The last tier. Its level is the alpha that is left for the comparison with the reference run."""
    return [_LaterTests()] if has_reference else []


def share_alpha(alpha: float, *tiers: Sequence[Test]) -> list[float]:
    """The level of the slices in each tier. What a tier cannot attain passes to those after it.

    It is Bonferroni's method with Tarone's refinement: each slice is charged only the level that it can attain.
    """
    levels = []
    left = alpha
    for index, tier in enumerate(tiers):
        share = left * TIER_SHARE if any(tiers[index + 1 :]) else left
        level = _common_level(tier, share) if tier else 0.0
        levels.append(level)
        left -= _charge(tier, level)
    return levels


def _common_level(tier: Sequence[Test], share: float) -> float:
    """The largest level at which the tier is charged no more than its share."""
    if _charge(tier, share) <= share:
        return share
    low, high = 0.0, share
    for _ in range(_HALVINGS):
        level = (low + high) / 2
        if _charge(tier, level) <= share:
            low = level
        else:
            high = level
    return low


def _charge(tier: Sequence[Test], level: float) -> float:
    return fsum(test.attainable(level) for test in tier)
