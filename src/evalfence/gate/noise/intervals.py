"""How far a score could be from the score on all cases like these."""

from math import sqrt
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


def interval(mean: float, cases: int) -> tuple[float, float]:
    """Wilson's 95% interval. Partial scores vary less than passes and fails, so for them it errs wide."""
    centre = mean * cases + Z**2 / 2
    spread = Z * sqrt(max(0.0, mean * (1 - mean)) * cases + Z**2 / 4)
    low, high = ((centre + side * spread) / (cases + Z**2) for side in (-1, 1))
    return max(0.0, min(low, mean)), min(1.0, max(high, mean))
