"""Where the marks of each plot go, in percent of its width and height, so that it fits any screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor

from evalfence.gate.experiment import Experiment
from evalfence.gate.measures import dollars
from evalfence.gate.noise.intervals import interval
from evalfence.gate.verdict import Row, Verdict
from evalfence.records.wording import counted, percent
from evalfence.report.experiment import columns

_TICKS = 4


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[float]:
        return [self.low + (self.high - self.low) * step / _TICKS for step in range(_TICKS + 1)]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str
    title: str
    tone: str
    span: tuple[float, float] | None = None  # of y


@dataclass(frozen=True)
class Plot:
    points: list[Point]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    joined: bool = False


def change_scale(rows: Sequence[Row]) -> Scale:
    """One scale for all rows, wide enough for every change and margin."""
    low = min(min(row.change or 0, -(row.margin or 0)) for row in rows)
    high = max(row.change or 0 for row in rows)
    room = max(high - low, 0.02) * 0.04
    return Scale(low - room, max(high, 0) + room)


def _score_axis(scores: Sequence[float]) -> tuple[Scale, list[tuple[float, str]]]:
    """It runs downwards, as a page does. Its ticks fall on whole percents."""
    top = min(100, ceil(max(scores) * 20 + 0.01) * 5)
    span = max(1, ceil((top - floor(min(scores) * 100)) / (5 * _TICKS))) * 5 * _TICKS
    top = max(top, span)
    scale = Scale(top / 100, (top - span) / 100)
    return scale, [(scale.at(tick), f"{abs(tick):.0%}") for tick in scale.ticks()]


def history(verdict: Verdict) -> Plot | None:
    baseline, candidate = verdict.baseline, verdict.candidate
    earlier = [*baseline.history, baseline.milestone()] if baseline else candidate.history if candidate else []
    now = [candidate.milestone()] if candidate and verdict.verdict != "error" else []
    runs = [(run, run.score) for run in (*earlier, *now) if run.score is not None]
    if len(runs) < 3:  # the table already sets two side by side
        return None
    across, (down, y_ticks) = Scale(0, len(runs) - 1), _score_axis([score for _, score in runs])
    points = []
    for number, (run, score) in enumerate(runs):
        latest = bool(now) and run is now[0]
        title = f"{run.created:%Y-%m-%d} {(run.commit or '')[:7]}: {percent(score)} on {counted(run.cases)}"
        label, tone = (percent(score), verdict.verdict) if latest else ("", "plain")
        points.append(Point(across.at(number), down.at(score), label, title, tone))
    dated = sorted({0, (len(runs) - 1) // 2, len(runs) - 1})
    return Plot(points, [(across.at(n), f"{runs[n][0].created:%Y-%m-%d}") for n in dated], y_ticks, joined=True)


def cost_against_score(experiment: Experiment) -> Plot | None:
    """Points carry the numbers of their columns, since names would overlap. The baseline's is B."""
    priced = [
        (number, variant, 1000 * cost, score, interval(score, variant.verdict.overall.cases))
        for number, variant in enumerate(columns(experiment))
        if (cost := variant.measure("cost")) is not None and (score := variant.verdict.overall.candidate) is not None
    ]
    if not priced:
        return None
    across = Scale(0, 1.1 * max(cost for _, _, cost, _, _ in priced) or 1)
    down, y_ticks = _score_axis([end for *_, ends in priced for end in ends])
    points = [
        Point(
            across.at(cost),
            down.at(score),
            str(number or "B"),
            f"{variant.name}: {percent(score)} on {counted(variant.verdict.overall.cases)}, {dollars(cost)} per 1,000",
            variant.verdict.verdict if number else "plain",
            (down.at(low), down.at(high)),
        )
        for number, variant, cost, score, (low, high) in priced
    ]
    return Plot(points, [(across.at(tick), dollars(tick)) for tick in across.ticks()[::2]], y_ticks)
