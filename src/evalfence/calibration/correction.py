"""A judge's pass rate, corrected for the mistakes that it is known to make."""

from math import hypot, sqrt

from evalfence.records.agreement import Confusion
from evalfence.records.statistics import wilson_interval


def corrected_rate(rate: float, cases: int, agreement: Confusion) -> tuple[float, float, float] | None:
    """Rogan and Gladen's estimate of the rate that people would give, and the ends of its 95% interval.

    None where the labels do not show the judge to be better than chance.

    A true rate `p` shows as `p * tpr + (1 - p) * fpr`, with the judge's true and false positive rates. The interval
    holds each `p` for which that is within the three rates' Wilson errors, added in squares, of the rate that was seen.
    """
    if not (cases and agreement.passes and agreement.fails):
        return None
    tpr = agreement.tp / agreement.passes
    fpr = agreement.fp / agreement.fails
    rate_down, rate_up = _errors(rate, cases)
    tpr_down, tpr_up = _errors(tpr, agreement.passes)
    fpr_down, fpr_up = _errors(fpr, agreement.fails)
    youden = tpr - fpr
    excess = rate - fpr
    if youden <= hypot(tpr_down, fpr_up):
        return None

    def bound(side: int, rate_error: float, tpr_error: float, fpr_error: float) -> float:
        # A root of (excess - p * youden)² = rate_error² + (p * tpr_error)² + ((1 - p) * fpr_error)².
        a = youden**2 - tpr_error**2 - fpr_error**2
        b = excess * youden - fpr_error**2
        c = excess**2 - rate_error**2 - fpr_error**2
        if a <= 0:  # the interval has no end on this side
            return _clamp(side)
        return _clamp((b + side * sqrt(max(0, b**2 - a * c))) / a)

    estimate = _clamp(excess / youden)
    low = bound(-1, rate_down, tpr_up, fpr_up)
    high = bound(1, rate_up, tpr_down, fpr_down)
    # Cut off at 0 or 1 it could have no width, but no judge tells more than people's labels of the same cases would.
    people_low, people_high = wilson_interval(estimate, cases)
    return estimate, min(low, people_low), max(high, people_high)


def _errors(rate: float, count: int) -> tuple[float, float]:
    """How far Wilson's interval reaches below a rate, and above it."""
    low, high = wilson_interval(rate, count)
    return rate - low, high - rate


def _clamp(value: float) -> float:
    return min(1.0, max(0.0, value))
