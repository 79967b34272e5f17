"""A case's cost and latency, and how such figures are written.

A reused trial carries the figures of the call that made it, so it is never free or fast.
"""

from statistics import fmean
from typing import Literal

from evalfence.records.trials import CaseRun

MeasureName = Literal["cost", "latency_p50", "latency_p95", "first_token"]
TITLES = {
    "cost": "Cost per case",
    "latency_p50": "Median latency",
    "latency_p95": "95th-percentile latency",
    "first_token": "Median time to first token",
}


def dollars(cost: float | None) -> str:
    """Writes a cost to the cent, or to two significant digits where it is under ten cents."""
    if cost is None:
        return "unknown"
    if cost >= 0.1 or cost == 0:
        return f"${cost:,.2f}"
    rounded = float(f"{cost:.2g}")
    return f"${rounded:.12f}".rstrip("0")


def seconds(duration: float | None) -> str:
    if duration is None:
        return "unknown"
    return f"{duration * 1000:.0f} ms" if duration < 1 else f"{duration:.1f} s"


def measure_text(name: MeasureName, value: float | None) -> str:
    return dollars(value) if name == "cost" else seconds(value)


def trial_costs(entry: CaseRun) -> list[float]:
    return [trial.output.cost for trial in entry.trials if trial.output and trial.output.cost is not None]


def case_cost(entry: CaseRun) -> float | None:
    """The mean cost of a trial. None where it is unknown, or no trial was answered."""
    costs = trial_costs(entry)
    return fmean(costs) if costs else None


def case_first_token(entry: CaseRun) -> float | None:
    output = entry.first_output()
    return output.first_token if output else None


def case_latency(entry: CaseRun) -> float | None:
    """The latency of the first timed trial, so that re-run cases weigh no more than the rest."""
    for trial in entry.trials:
        if trial.output and trial.output.latency is not None:
            return trial.output.latency
    return None
