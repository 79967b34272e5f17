"""Where the marks of each plot go, in percent of its width and height, so that it fits any screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

from evalfence.gate.experiment import Variant
from evalfence.gate.measures import dollars
from evalfence.gate.verdict import Row
from evalfence.records.statistics import wilson_interval
from evalfence.records.wording import counted, percent
from evalfence.report.document import Gauge, Plot, Point
from evalfence.report.views.verdict import View

_TICKS = 4


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[float]:
        return [self.low + (self.high - self.low) * step / _TICKS for step in range(_TICKS + 1)]


def change_scale(rows: Sequence[Row]) -> Scale:
    """Gives one scale for all rows, wide enough for every change and margin."""
    low = min(min(row.change or 0, -(row.margin or 0)) for row in rows)
    high = max(row.change or 0 for row in rows)
    room = max(high - low, 0.02) * 0.04
    return Scale(low - room, max(high, 0) + room)


def change_gauge(row: Row, scale: Scale) -> Gauge | None:
    if row.change is None:
        return None
    zero = scale.at(0)
    return Gauge(dot=scale.at(row.change), band=(scale.at(-(row.margin or 0)), zero), zero=zero)


def score_gauge(row: Row) -> Gauge | None:
    if row.candidate is None:
        return None
    scale = Scale(0, 1)
    low, high = wilson_interval(row.candidate, row.cases)
    return Gauge(dot=scale.at(row.candidate), band=(scale.at(low), scale.at(high)))


def _score_axis(scores: Sequence[float]) -> tuple[Scale, list[tuple[float, str]]]:
    """Gives a scale that runs downwards, as a page does, and its ticks, which fall on multiples of 5%."""
    top = min(100, ceil(max(scores) * 20 + 0.01) * 5)
    bottom = floor(min(scores) * 100)
    step = 5 * max(1, ceil((top - bottom) / (5 * _TICKS)))
    top = max(top, step * _TICKS)
    scale = Scale(top / 100, (top - step * _TICKS) / 100)
    return scale, [(scale.at(tick), f"{abs(tick):.0%}") for tick in scale.ticks()]


def history(view: View) -> Iterator[Plot]:
    """Plots the score of each past baseline, and of this run."""
    baseline, candidate = view.verdict.baseline, view.verdict.candidate
    milestones = list(candidate.history) if candidate else []
    if baseline:
        milestones = [*baseline.history, baseline.milestone()]
    this_run = candidate.milestone() if candidate and view.tone != "error" else None
    runs = [(run, run.score) for run in (*milestones, this_run) if run and run.score is not None]
    if len(runs) < 3:  # the table already sets two side by side
        return
    last = len(runs) - 1
    across = Scale(0, last)
    down, y_ticks = _score_axis([score for _, score in runs])
    points = []
    for number, (run, score) in enumerate(runs):
        title = f"{run.created:%Y-%m-%d} {(run.commit or '')[:7]}: {percent(score)} on {counted(run.cases)}"
        point = Point(across.at(number), down.at(score), title)
        points.append(replace(point, label=percent(score), tone=view.tone) if run is this_run else point)
    x_ticks = [(across.at(number), f"{runs[number][0].created:%Y-%m-%d}") for number in (0, last // 2, last)]
    caption = "The score of each past baseline on its own cases, oldest first. The labelled dot is this run."
    yield Plot("history", "History", caption, points, x_ticks, y_ticks, joined=True)


def cost_against_score(columns: Sequence[Variant]) -> Plot:
    """Plots the baseline, as B, and each variant by the number of its column, since names would overlap."""
    priced = []
    for number, variant in enumerate(columns):
        cost, overall = variant.measure("cost"), variant.verdict.overall
        if cost is not None and overall.candidate is not None:
            priced.append((number, 1000 * cost, overall.candidate, wilson_interval(overall.candidate, overall.cases)))
    if not priced:
        return Plot("costs", "Cost against score", "No variant's cost is known, so there is nothing to draw.")
    across = Scale(0, 1.1 * max(cost for _, cost, _, _ in priced) or 1)
    down, y_ticks = _score_axis([end for _, _, _, ends in priced for end in ends])
    points = []
    for number, cost, score, (low, high) in priced:
        name, verdict = columns[number].name, columns[number].verdict
        title = f"{name}: {percent(score)} on {counted(verdict.overall.cases)}, {dollars(cost)} per 1,000"
        point = Point(across.at(cost), down.at(score), title, "B", y_range=(down.at(low), down.at(high)), name=name)
        points.append(replace(point, label=str(number), tone=View(verdict).tone) if number else point)
    caption = (
        "Cost is per 1,000 cases, and each line is a 95% interval. Up and to the left is better. "
        "A variant of unknown cost is not drawn."
    )
    x_ticks = [(across.at(tick), dollars(tick)) for tick in across.ticks()[::2]]
    return Plot("costs", "Cost against score", caption, points, x_ticks, y_ticks)
