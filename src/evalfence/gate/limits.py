"""Limits on cost and latency, each with its own allowance for noise."""

from collections.abc import Callable, Iterator
from math import ceil, floor, fsum, inf, sqrt
from statistics import fmean

from msgspec import Struct

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.limits import (
    LimitRemoved,
    MeasureMissing,
    MeasureRose,
    OverLimit,
    RiseLimitStarts,
    RiseUnchecked,
    StillOverLimit,
)
from evalfence.gate.measures import MeasureName, case_cost, case_first_token, case_latency, trial_costs
from evalfence.gate.verdict import Measure
from evalfence.records.findings import Finding, any_blocks
from evalfence.records.policy import Limit
from evalfence.records.trials import CaseRun

_Z = 2.33  # one-sided 1%
# A busy machine alone moves a latency by this much.
_JITTER_SECONDS = 0.02
# A limit that the baseline was over only warns, until the figure rises by this share again.
_FURTHER_RISE = 0.1


class _Interval(Struct, frozen=True):
    """A figure, with the bounds that noise leaves on it."""

    value: float
    low: float
    high: float


class _Figures(Struct, frozen=True):
    """One measure on each side. None is unknown."""

    name: MeasureName
    whole: _Interval | None  # over all of the candidate's cases
    after: _Interval | None  # these two over the cases that both sides have
    before: _Interval | None


def apply_limits(comparison: Comparison) -> tuple[list[Measure], list[Finding]]:
    """Measures cost and latency, and holds each to its limits."""
    measures = []
    findings = []
    for figures in _measure(comparison):
        found = list(_check(figures, comparison))
        candidate = figures.whole.value if figures.whole else None
        baseline = figures.before.value if figures.before else None
        measures.append(Measure(figures.name, candidate, baseline, blocks=any_blocks(found)))
        findings += found
    first_token = _quantile(_values(comparison.candidate.cases, case_first_token), 0.5)
    if first_token:  # only a stream has one, and it has no limit
        before = _quantile(_values([match.before for match in comparison.matching.shared], case_first_token), 0.5)
        measures.append(Measure("first_token", first_token.value, before.value if before else None))
    return measures, findings


def _measure(comparison: Comparison) -> list[_Figures]:
    whole = comparison.candidate.cases
    after = [match.after for match in comparison.matching.shared]
    before = [match.before for match in comparison.matching.shared]
    costs = [_values(side, case_cost) for side in (whole, after, before)]
    latencies = [_values(side, case_latency) for side in (whole, after, before)]
    noise = inf if comparison.policy.cost.max is None else _cost_noise(whole, before)
    return [
        _Figures("cost", *(_mean(values, noise) for values in costs)),
        _Figures("latency_p50", *(_quantile(values, 0.5) for values in latencies)),
        _Figures("latency_p95", *(_quantile(values, 0.95) for values in latencies)),
    ]


def _check(figures: _Figures, comparison: Comparison) -> Iterator[Finding]:
    name = figures.name
    limit: Limit = getattr(comparison.policy, name)
    if limit == Limit():
        return
    if figures.whole is None:
        removed = getattr(comparison.candidate.policy, name) == Limit()
        # Removing both is a block and no error, since an error could never be accepted.
        yield LimitRemoved(name) if removed else MeasureMissing(name)
        return
    if limit.max is not None and figures.whole.low > limit.max * (1 + 1e-9):
        kind = StillOverLimit if _was_as_far_over(figures, limit.max, comparison) else OverLimit
        yield kind(name, figures.whole.value, limit.max)
    if limit.max_increase is not None and comparison.matching.shared:
        if not (figures.before and figures.after):
            is_new = getattr(comparison.old_policy, name).max_increase is None
            yield RiseLimitStarts(name) if is_new or not comparison.target_changed else RiseUnchecked(name)
        elif _rose(figures, limit.max_increase, comparison):
            yield MeasureRose(name, figures.before.value, figures.after.value, limit.max_increase)


def _was_as_far_over(figures: _Figures, limit: float, comparison: Comparison) -> bool:
    """Whether the baseline had this limit too, was over it, and was not much lower."""
    if getattr(comparison.old_policy, figures.name).max != limit:
        return False
    if figures.before is None or figures.before.value <= limit:
        return False
    return not _rose(figures, _FURTHER_RISE, comparison)


def _rose(figures: _Figures, allowed: float, comparison: Comparison) -> bool:
    """Whether the measure rose by more than the share `allowed`, beyond noise."""
    if figures.name != "cost":
        return bool(figures.before and figures.after and figures.after.low > figures.before.high * (1 + allowed))
    # Paired, since cases differ in cost far more than two tries of one case do.
    excesses = []
    for match in comparison.matching.shared:
        old = case_cost(match.before)
        new = case_cost(match.after)
        if old is not None and new is not None:
            excesses.append(new - old * (1 + allowed))
    excess = _mean(excesses)
    return excess is not None and excess.low > 1e-12


def _values(entries: list[CaseRun], read: Callable[[CaseRun], float | None]) -> list[float]:
    """Each case's figure, sorted. Empty, and so unknown, unless most answered cases have one."""
    values = sorted(value for value in map(read, entries) if value is not None)
    if not values:
        return []
    answered = sum(entry.first_output() is not None for entry in entries)
    return values if 2 * len(values) > answered else []


def _variance(values: list[float]) -> float:
    centre = fmean(values)
    return fsum((value - centre) ** 2 for value in values) / max(1, len(values) - 1)


def _mean(values: list[float], noise: float = inf) -> _Interval | None:
    """The mean. `noise` is the variance between two tries of one case, where that is known."""
    if not values:
        return None
    mean = fmean(values)
    error = _Z * sqrt(min(noise, _variance(values)) / len(values))
    return _Interval(mean, mean - error, mean + error)


def _cost_noise(*sides: list[CaseRun]) -> float:
    """The variance in cost between tries of one case, on the noisier side.

    That some cases cost more than others is no noise, since the same cases are run every time.
    """
    noises = []
    for side in sides:
        variances = [_variance(costs) for costs in map(trial_costs, side) if len(costs) > 1]
        if variances:
            noises.append(fmean(variances))
    return max(noises, default=inf)


def _quantile(values: list[float], share: float) -> _Interval | None:
    """A quantile of sorted values, bounded by the ranks that chance could have given it."""
    if not values:
        return None

    def at(rank: int) -> float:
        return values[min(max(rank, 1), len(values)) - 1]

    rank = len(values) * share
    spread = _Z * sqrt(len(values) * share * (1 - share))
    return _Interval(at(ceil(rank)), at(floor(rank - spread)) - _JITTER_SECONDS, at(ceil(rank + spread)))
