"""The scores of past baselines, for the suite and for each category. Each line ends at this run's own figure."""

from collections.abc import Iterator

from msgspec import Struct

from evalfence.gate.verdict import Row
from evalfence.records.run import Milestone
from evalfence.records.structs import replace
from evalfence.records.wording import counted, percent
from evalfence.report.document import Block, Name, Paragraph, Plot, Point, Section, Table, TableRow, Trend
from evalfence.report.views.plots import Scale, score_axis
from evalfence.report.views.verdict import View

_FEWEST_RUNS = 3  # the table of scores already sets two side by side


class _Reading(Struct, frozen=True):
    run: Milestone
    score: float
    cases: int


def history(view: View) -> Iterator[Block]:
    baseline = view.verdict.baseline
    candidate = view.verdict.candidate
    if not candidate or view.tone == "error":
        return
    past = [*baseline.history, baseline.milestone()] if baseline else candidate.history
    now = candidate.milestone()
    readings = _readings(past, now, None, view.verdict.overall)
    if len(readings) >= _FEWEST_RUNS:
        yield _plot(readings, view)
    rows = []
    for name, row in sorted(view.categories.items(), key=lambda item: (not item[1].blocks, item[1].change or 0)):
        readings = _readings(past, now, name, row)
        if len(readings) >= _FEWEST_RUNS:
            rows.append(_category_row(name, readings, row))
    if rows:
        table = Table(["Category", "Oldest first", "Now"], rows, text_columns=2)
        note = Paragraph("Each line is drawn on a scale from 0 to 100%.", small=True)
        yield Section("History by category", [note, table], id="category-history", narrow=True)


def _readings(past: list[Milestone], now: Milestone, category: str | None, row: Row) -> list[_Reading]:
    if row.candidate is None:
        return []
    readings = []
    for run in past:
        scored = run if category is None else run.categories.get(category)
        if scored and scored.score is not None:
            readings.append(_Reading(run, scored.score, scored.cases))
    return [*readings, _Reading(now, row.candidate, row.cases)]


def _points(readings: list[_Reading], down: Scale) -> list[Point]:
    across = Scale(0, len(readings) - 1)
    points = []
    for number, reading in enumerate(readings):
        version = f"{reading.run.created:%Y-%m-%d} {(reading.run.commit or '')[:7]}".strip()
        title = f"{version}: {percent(reading.score)} on {counted(reading.cases)}"
        points.append(Point(across.at(number), down.at(reading.score), title))
    return points


def _plot(readings: list[_Reading], view: View) -> Plot:
    down, y_ticks = score_axis([reading.score for reading in readings])
    points = _points(readings, down)
    points[-1] = replace(points[-1], label=percent(readings[-1].score), tone=view.tone)
    x_ticks = [(points[end].x, f"{readings[end].run.created:%Y-%m-%d}") for end in (0, -1)]
    caption = "The score that each past baseline reported, oldest first. The labelled dot is this run."
    return Plot("history", "History", caption, points, x_ticks, y_ticks, joined=True)


def _category_row(name: str, readings: list[_Reading], row: Row) -> TableRow:
    points = _points(readings, Scale(1, 0))
    points[-1].tone = "block" if row.blocks else "plain"
    latest = f"{percent(readings[-1].score)} of {row.cases:,}"
    return TableRow([Name(name, is_category=True), Trend(points), latest])
