"""Shares alpha among the slices, so that looking at many does not raise the chance of a false block."""

from collections.abc import Sequence
from math import fsum
from typing import Protocol

# The most that the main slice may use of alpha, when there are others.
MAIN_SHARE = 2 / 3
_HALVINGS = 40


class Test(Protocol):
    def attainable(self, level: float) -> float: ...


def share_alpha(alpha: float, main: Test, others: Sequence[Test]) -> tuple[float, float]:
    """The level of the main slice, and that of each of the others.

    It is Bonferroni's method with Tarone's refinement: each slice is charged only the level that it can attain.
    """
    if not others:
        return alpha, 0.0
    main_level = alpha * MAIN_SHARE
    left = alpha - main.attainable(main_level)
    low, high = 0.0, left
    for _ in range(_HALVINGS):
        level = (low + high) / 2
        if fsum(test.attainable(level) for test in others) <= left:
            low = level
        else:
            high = level
    return main_level, low
