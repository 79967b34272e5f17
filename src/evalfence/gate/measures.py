"""Limits on cost and latency, each with its own allowance for noise.

A reused trial carries the figures of the call that made it, so it is never free or fast.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor, fsum, inf, sqrt
from statistics import fmean

from evalfence.gate.comparison import Comparison
from evalfence.gate.verdict import Findings, Measure, MeasureName
from evalfence.records.policy import Limit
from evalfence.records.trials import CaseRun
from evalfence.records.wording import percent

_Z = 2.33  # one-sided 1%
# A busy machine alone moves a latency by this much.
_JITTER_SECONDS = 0.02
# A limit that the baseline was over only warns, until the figure rises by this share again.
_FURTHER_RISE = 0.1

TITLES = {"cost": "Cost per case", "latency_p50": "Median latency", "latency_p95": "95th-percentile latency"}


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


def _costs(entry: CaseRun) -> list[float]:
    return [trial.output.cost for trial in entry.trials if trial.output and trial.output.cost is not None]


def case_cost(entry: CaseRun) -> float | None:
    """None where it is unknown, or no trial was answered."""
    return fmean(costs) if (costs := _costs(entry)) else None


def case_latency(entry: CaseRun) -> float | None:
    """One trial a case, so that re-run cases weigh no more than the rest."""
    return next((t.output.latency for t in entry.trials if t.output and t.output.latency is not None), None)


def _values(entries: list[CaseRun], read: Callable[[CaseRun], float | None]) -> list[float]:
    """Empty, and so unknown, unless most answered cases have the figure."""
    values = sorted(value for entry in entries if (value := read(entry)) is not None)
    return values if 2 * len(values) > sum(entry.first_output() is not None for entry in entries) else []


def _variance(values: list[float]) -> float:
    centre = fmean(values)
    return fsum((value - centre) ** 2 for value in values) / max(1, len(values) - 1)


def _mean(values: list[float], noise: float = inf) -> Estimate | None:
    """`noise` is the variance between two tries of one case, where that is known."""
    if not values:
        return None
    mean, error = fmean(values), _Z * sqrt(min(noise, _variance(values)) / len(values))
    return Estimate(mean, mean - error, mean + error)


def _cost_noise(*sides: list[CaseRun]) -> float:
    """That some cases cost more than others is no noise: the same cases are run every time."""
    repeated = ([_variance(costs) for entry in side if len(costs := _costs(entry)) > 1] for side in sides)
    return max((fmean(variances) for variances in repeated if variances), default=inf)


def _quantile(values: list[float], share: float) -> Estimate | None:
    if not values:
        return None
    rank, spread = len(values) * share, _Z * sqrt(len(values) * share * (1 - share))
    low, middle, high = (
        values[min(max(position, 1), len(values)) - 1]
        for position in (floor(rank - spread), ceil(rank), ceil(rank + spread))
    )
    return Estimate(middle, low - _JITTER_SECONDS, high)


def shown(measure: Measure, value: float | None) -> str:
    return dollars(value) if measure.name == "cost" else seconds(value)


def apply_limits(comparison: Comparison) -> tuple[list[Measure], Findings]:
    like, findings = comparison.matching.like, Findings()
    sides = (comparison.candidate.cases, [match.after for match in like], [match.before for match in like])
    costs, latencies = ([_values(side, read) for side in sides] for read in (case_cost, case_latency))
    noise = inf if comparison.policy.cost.max is None else _cost_noise(sides[0], sides[2])
    figures = [
        _Figure(comparison, "cost", *(_mean(values, noise) for values in costs)),
        _Figure(comparison, "latency_p50", *(_quantile(values, 0.5) for values in latencies)),
        _Figure(comparison, "latency_p95", *(_quantile(values, 0.95) for values in latencies)),
    ]
    return [figure.judge(findings) for figure in figures], findings


@dataclass
class _Figure:
    comparison: Comparison
    name: MeasureName
    whole: Estimate | None  # over all of the candidate's cases
    after: Estimate | None  # these two over the cases that both sides have
    before: Estimate | None

    def judge(self, findings: Findings) -> Measure:
        candidate, baseline = (side.value if side else None for side in (self.whole, self.before))
        measure = Measure(self.name, candidate, baseline)
        limit: Limit = getattr(self.comparison.policy, self.name)
        blockers = len(findings.blockers)
        if self.whole is None and limit != Limit():
            self._unknown(findings)
        if self.whole and limit.max is not None and self.whole.low > limit.max * (1 + 1e-9):
            self._over(measure, limit.max, findings)
        if self.whole and limit.max_increase is not None and self.comparison.matching.like:
            self._check_rise(measure, limit.max_increase, findings)
        measure.blocks = len(findings.blockers) > blockers
        return measure

    def _unknown(self, findings: Findings) -> None:
        if getattr(self.comparison.candidate.policy, self.name) == Limit():  # an error could never be accepted
            findings.blockers.append(f"This change removes `gate.{self.name}`, and the figure that it limits.")
        else:
            findings.errors.append(
                f"`gate.{self.name}` sets a limit, but the target reports no such figure. "
                "Give a model its `price`, or an app its `cost` path, or remove the limit."
            )

    def _over(self, measure: Measure, most: float, findings: Findings) -> None:
        text = f"{TITLES[self.name]} is {shown(measure, measure.candidate)}, over its limit of {shown(measure, most)}"
        had_it = getattr(self.comparison.old_policy, self.name).max == most
        if had_it and self.before and self.before.value > most and not self._rose(_FURTHER_RISE):
            findings.warnings.append(f"{text}, which the baseline was over too.")
        else:
            findings.blockers.append(f"{text}.")

    def _check_rise(self, measure: Measure, allowed: float, findings: Findings) -> None:
        if not (self.before and self.after):
            findings.warnings.append(f"{TITLES[self.name]} is unknown for the baseline, so its rise was not checked.")
        elif self._rose(allowed):
            findings.blockers.append(
                f"{TITLES[self.name]} rose from {shown(measure, self.before.value)} to "
                f"{shown(measure, self.after.value)}, more than the {percent(allowed)} allowed."
            )

    def _rose(self, allowed: float) -> bool:
        if self.name != "cost":
            return bool(self.before and self.after and self.after.low > self.before.high * (1 + allowed))
        # Paired, since cases differ in cost far more than two tries of one case do.
        costs = ((case_cost(match.before), case_cost(match.after)) for match in self.comparison.matching.like)
        excess = _mean([new - old * (1 + allowed) for old, new in costs if old is not None and new is not None])
        return excess is not None and excess.low > 1e-12
