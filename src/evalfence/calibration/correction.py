"""A judge's pass rate, corrected for the mistakes that it is known to make."""

from math import hypot, sqrt

from evalfence.gate.noise.intervals import interval
from evalfence.records.agreement import Confusion


def corrected_rate(rate: float, cases: int, agreement: Confusion) -> tuple[float, float, float] | None:
    """Rogan and Gladen's estimate of the rate that people would give, and the ends of its 95% interval.

    None where the labels do not show the judge to be better than chance.

    A true rate `p` shows as `p * hits + (1 - p) * slips`. The interval holds each `p` for which that is within
    the three rates' Wilson errors, added in squares, of the rate that was seen.
    """
    if not (cases and agreement.passes and agreement.fails):
        return None
    hits, slips = agreement.tp / agreement.passes, agreement.fp / agreement.fails
    rate_down, rate_up = _errors(rate, cases)
    hits_down, hits_up = _errors(hits, agreement.passes)
    slips_down, slips_up = _errors(slips, agreement.fails)
    skill, excess = hits - slips, rate - slips
    if skill <= hypot(hits_down, slips_up):
        return None

    def end(side: int, of_rate: float, of_hits: float, of_slips: float) -> float:
        # A root of (excess - p * skill)² = of_rate² + (p * of_hits)² + ((1 - p) * of_slips)².
        a, b = skill**2 - of_hits**2 - of_slips**2, excess * skill - of_slips**2
        c = excess**2 - of_rate**2 - of_slips**2
        return _share((b + side * sqrt(max(0, b**2 - a * c))) / a if a > 0 else side)

    estimate = _share(excess / skill)
    # Cut off at 0 or 1 it could have no width, but no judge tells more than people's labels of the same cases would.
    low, high = interval(estimate, cases)
    return estimate, min(low, end(-1, rate_down, hits_up, slips_up)), max(high, end(1, rate_up, hits_down, slips_down))


def _errors(share: float, count: int) -> tuple[float, float]:
    low, high = interval(share, count)
    return share - low, high - share


def _share(value: float) -> float:
    return min(1.0, max(0.0, value))
