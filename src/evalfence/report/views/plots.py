"""Where the marks of each plot go, in percent of its width and height, so that it fits any screen."""

from collections.abc import Sequence
from math import ceil, floor, log10

from msgspec import Struct

from evalfence.gate.verdict import Row
from evalfence.records.statistics import wilson_interval
from evalfence.report.document import Gauge

_TICKS = 4


class Scale(Struct, frozen=True):
    low: float
    high: float

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[float]:
        return [self.low + (self.high - self.low) * step / _TICKS for step in range(_TICKS + 1)]


class LogScale(Scale, frozen=True):
    """Each step is a factor of ten. Its ends are powers of ten."""

    def at(self, value: float) -> float:
        return Scale(log10(self.low), log10(self.high)).at(log10(max(value, self.low)))

    def ticks(self) -> list[float]:
        powers = range(round(log10(self.low)), round(log10(self.high)) + 1)
        return [10.0**power for power in powers[:: ceil(len(powers) / (_TICKS + 1))]]


def cost_scale(costs: Sequence[float]) -> Scale:
    """Gives a scale from zero, or a logarithmic one where that would crowd the cheap ones together."""
    paid = [cost for cost in costs if cost > 0]
    if paid and max(paid) > 10 * min(paid):
        # What is free stands at the left edge, so the edge must lie below every price.
        return LogScale(10.0 ** (ceil(log10(min(paid))) - 1), 10.0 ** ceil(log10(max(paid))))
    return Scale(0, 1.1 * max(costs) or 1)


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


def score_axis(scores: Sequence[float]) -> tuple[Scale, list[tuple[float, str]]]:
    """Gives a scale that runs downwards, as a page does, and its ticks, which fall on multiples of 5%."""
    top = min(100, ceil(max(scores) * 20 + 0.01) * 5)
    bottom = floor(min(scores) * 100)
    step = 5 * max(1, ceil((top - bottom) / (5 * _TICKS)))
    top = max(top, step * _TICKS)
    scale = Scale(top / 100, (top - step * _TICKS) / 100)
    return scale, [(scale.at(tick), f"{abs(tick):.0%}") for tick in scale.ticks()]
