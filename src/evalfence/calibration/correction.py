"""A judge's pass rate, corrected for the mistakes that it is known to make."""

from math import sqrt

from evalfence.gate.noise.intervals import Z
from evalfence.records.agreement import Confusion


def corrected_rate(rate: float, cases: int, agreement: Confusion) -> tuple[float, float, float] | None:
    """Rogan and Gladen's estimate of the rate that people would give, and Lang and Reiczigel's 95% interval.

    None where the labels do not show the judge to be better than chance.
    """
    if not (cases and agreement.passes and agreement.fails):
        return None
    sensitivity, sensitivity_variance = _smoothed(agreement.tp, agreement.passes, 1)
    specificity, specificity_variance = _smoothed(agreement.tn, agreement.fails, 1)
    skill = sensitivity + specificity - 1
    if skill <= Z * sqrt(sensitivity_variance + specificity_variance):
        return None
    seen, seen_variance = _smoothed(rate * cases, cases, Z**2 / 2)
    centre = (seen + specificity - 1) / skill
    variance = seen_variance + centre**2 * sensitivity_variance + (1 - centre) ** 2 * specificity_variance
    centre += 2 * Z**2 * (centre * sensitivity_variance - (1 - centre) * specificity_variance)
    margin = Z * sqrt(variance) / skill
    false_passes = agreement.fp / agreement.fails
    estimate = (rate - false_passes) / (agreement.tp / agreement.passes - false_passes)
    return _share(estimate), _share(min(estimate, centre - margin)), _share(max(estimate, centre + margin))


def _smoothed(hits: float, total: int, added: float) -> tuple[float, float]:
    """A share and its variance, with `added` more of each outcome."""
    size = total + 2 * added
    share = (hits + added) / size
    return share, share * (1 - share) / size


def _share(value: float) -> float:
    return min(1.0, max(0.0, value))
