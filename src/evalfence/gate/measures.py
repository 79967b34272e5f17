"""Limits on cost and latency, each with its own allowance for noise.

A reused trial carries the figures of the call that made it, so it is never free or fast.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor, sqrt
from statistics import fmean, stdev

from evalfence.gate.comparison import Comparison
from evalfence.gate.verdict import Findings, Measure, percent
from evalfence.records.policy import Limit
from evalfence.records.trials import CaseRun

_Z = 2.33  # one-sided 1%
# A busy machine alone moves a latency by this much.
_JITTER_SECONDS = 0.02


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.2f}" if cost >= 0.1 or cost == 0 else "$" + f"{float(f'{cost:.2g}'):.12f}".rstrip("0")


def seconds(duration: float | None) -> str:
    if duration is None:
        return "unknown"
    return f"{duration * 1000:.0f} ms" if duration < 1 else f"{duration:.1f} s"


def case_cost(entry: CaseRun) -> float | None:
    """None where it is unknown, or no trial was answered."""
    costs = [trial.output.cost for trial in entry.trials if trial.output and trial.output.cost is not None]
    return fmean(costs) if costs else None


def case_latency(entry: CaseRun) -> float | None:
    """One trial a case, so that re-run cases weigh no more than the rest."""
    return next((t.output.latency for t in entry.trials if t.output and t.output.latency is not None), None)


def _values(entries: list[CaseRun], read: Callable[[CaseRun], float | None]) -> list[float]:
    """Empty, and so unknown, unless most answered cases have the figure."""
    values = sorted(value for entry in entries if (value := read(entry)) is not None)
    return values if 2 * len(values) > sum(any(t.output for t in entry.trials) for entry in entries) else []


def _mean(values: list[float]) -> Estimate | None:
    if not values:
        return None
    mean, error = fmean(values), _Z * stdev(values) / sqrt(len(values)) if len(values) > 1 else 0
    return Estimate(mean, mean - error, mean + error)


def _quantile(values: list[float], share: float) -> Estimate | None:
    if not values:
        return None
    rank, spread = len(values) * share, _Z * sqrt(len(values) * share * (1 - share))
    low, middle, high = (
        values[min(max(position, 1), len(values)) - 1]
        for position in (floor(rank - spread), ceil(rank), ceil(rank + spread))
    )
    return Estimate(middle, low - _JITTER_SECONDS, high)


def apply_limits(comparison: Comparison) -> tuple[list[Measure], Findings]:
    like, findings = comparison.matching.like, Findings()
    sides = (comparison.candidate.cases, [match.after for match in like], [match.before for match in like])
    costs, latencies = ([_values(side, read) for side in sides] for read in (case_cost, case_latency))
    judge = _Limits(comparison, findings)
    return [
        judge.apply(Measure("cost", None, None), [_mean(values) for values in costs]),
        judge.apply(Measure("latency_p50", None, None), [_quantile(values, 0.5) for values in latencies]),
        judge.apply(Measure("latency_p95", None, None), [_quantile(values, 0.95) for values in latencies]),
    ], findings


TITLES = {"cost": "Cost per case", "latency_p50": "Median latency", "latency_p95": "95th-percentile latency"}


def shown(measure: Measure, value: float | None) -> str:
    return dollars(value) if measure.name == "cost" else seconds(value)


@dataclass
class _Limits:
    comparison: Comparison
    findings: Findings

    def apply(self, measure: Measure, estimates: list[Estimate | None]) -> Measure:
        whole, after, before = estimates
        limit: Limit = getattr(self.comparison.policy, measure.name)
        measure.candidate, measure.baseline = (side.value if side else None for side in (whole, before))
        title, blockers = TITLES[measure.name], len(self.findings.blockers)
        if whole is None:
            if limit.max is not None or limit.max_increase is not None:
                self.findings.errors.append(
                    f"`gate.{measure.name}` sets a limit, but the target reports no such figure. "
                    "Give a model its `price`, or an app its `cost` path, or remove the limit."
                )
            return measure
        if limit.max is not None and whole.low > limit.max * (1 + 1e-9):
            text = f"{title} is {shown(measure, whole.value)}, over its limit of {shown(measure, limit.max)}"
            if (
                before
                and before.value > limit.max
                and getattr(self.comparison.old_policy, measure.name).max == limit.max
            ):
                self.findings.warnings.append(f"{text}, which the baseline was over too.")
            else:
                self.findings.blockers.append(f"{text}.")
        if limit.max_increase is not None and self.comparison.matching.like:
            if not (before and after):
                self.findings.warnings.append(f"{title} is unknown for the baseline, so its rise was not checked.")
            elif self._rose(measure, before, after, 1 + limit.max_increase):
                self.findings.blockers.append(
                    f"{title} rose from {shown(measure, before.value)} to {shown(measure, after.value)}, "
                    f"more than the {percent(limit.max_increase)} allowed."
                )
        measure.blocks = len(self.findings.blockers) > blockers
        return measure

    def _rose(self, measure: Measure, before: Estimate, after: Estimate, allowed: float) -> bool:
        if measure.name != "cost":
            return after.low > before.high * allowed
        # Paired, since cases differ in cost far more than two tries of one case do.
        costs = [(case_cost(match.before), case_cost(match.after)) for match in self.comparison.matching.like]
        excess = _mean(sorted(new - old * allowed for old, new in costs if old is not None and new is not None))
        return excess is not None and excess.low > 1e-12
