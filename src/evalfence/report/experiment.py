"""An experiment as one table, with a column for each variant."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalfence.gate.experiment import Experiment, Variant
from evalfence.gate.measures import dollars, seconds
from evalfence.gate.verdict import Row
from evalfence.records.wording import counted, named
from evalfence.report.gfm import code, prose, table
from evalfence.report.judges import judges
from evalfence.report.row_view import RowView
from evalfence.report.summary import summary
from evalfence.report.terminal import aligned, score_text
from evalfence.report.text import for_log, one_line
from evalfence.report.view import Setting, View, bill_text

_CATEGORIES, _JUDGES = 200, 8
LEGEND = "In brackets is the 95% interval. Change and margin are in points; a drop within the margin is noise."
_GATE = {"allow": "passes", "block": "blocked", "error": "no verdict"}


def columns(experiment: Experiment) -> list[Variant]:
    run = experiment.baseline.candidate
    return [Variant(f"Baseline: {run.target.label}" if run else "Baseline", experiment.baseline), *experiment.variants]


def conclusion(experiment: Experiment) -> str:
    passing, cheapest = experiment.passing(), experiment.cheapest()
    unpriced = [variant.name for variant in passing if variant.measure("cost") is None]
    if not cheapest:
        return f"Passing the gate, at unknown cost: {named(unpriced)}." if passing else "No variant passes the gate."
    also = f" Also passing, at unknown cost: {named(unpriced)}." if unpriced else ""
    return (
        f"The cheapest that passes the gate is `{cheapest.name}`, at {_per_thousand(cheapest)} per 1,000 cases "
        f"(the baseline: {_per_thousand(columns(experiment)[0])}).{also}"
    )


def _per_thousand(variant: Variant) -> str:
    cost = variant.measure("cost")
    return dollars(None if cost is None else 1000 * cost)


def _slice(title: str, rows: list[Row | None]) -> Iterator[list[str]]:
    """The baseline's row comes first."""
    views = [RowView.of("", row) if row and row.cases else None for row in rows]
    yield [title, *(score_text(view.candidate) if view else "-" for view in views)]
    yield ["  change / margin", "", *map(_change, views[1:])]


def _change(view: RowView | None) -> str:
    if not (view and view.change):
        return ""
    figures = f"{view.change} / {view.margin}"
    return f"{figures}, blocks" if view.row.blocks else figures


def _moved(variant: Variant) -> str:
    kinds = Counter(moved.kind for moved in variant.verdict.moved)
    return " / ".join(f"{kinds[kind]:,}" for kind in ("broke", "fixed", "flaky"))


def _categories(experiment: Experiment) -> list[str]:
    """Those that block any variant come first. A lone one would only repeat the overall rows."""
    rows = (row for variant in experiment.variants for row in variant.verdict.categories.items())
    blocking = {name for name, row in rows if row.blocks}
    names = sorted(experiment.baseline.categories, key=lambda name: name not in blocking)
    return names if len(names) > 1 else []


def _preferred(variant: Variant) -> str:
    counts = variant.preferences or Counter()
    unscored = f" ({counts['unscored']:,} unscored)" if counts["unscored"] else ""
    return " / ".join(f"{counts[outcome]:,}" for outcome in ("win", "tie", "loss")) + unscored


def grid(experiment: Experiment) -> Iterator[list[str]]:
    """Rows of plain text, under the names of `columns`. Users' names stand between backticks."""
    shown, baseline, variants = columns(experiment), experiment.baseline, experiment.variants
    yield ["Gate", "", *(_GATE[variant.verdict.verdict] for variant in variants)]
    yield from _slice(f"Overall, {counted(baseline.overall.cases)}", [each.verdict.overall for each in shown])
    for name in _categories(experiment)[:_CATEGORIES]:
        title = f"`{one_line(name, 40)}`, {counted(baseline.categories[name].cases)}"
        yield from _slice(title, [each.verdict.categories.get(name) for each in shown])
    yield ["Broke / fixed / flaky", "", *map(_moved, variants)]
    if any(variant.preferences for variant in variants):
        yield ["Judged better / tied / worse", "", *map(_preferred, variants)]
    yield ["Cost per 1,000 cases", *map(_per_thousand, shown)]
    latencies = ([seconds(each.measure(name)) for name in ("latency_p50", "latency_p95")] for each in shown)
    yield ["Latency, p50 / p95", *map(" / ".join, latencies)]


def notes(experiment: Experiment, setting: Setting) -> Iterator[str]:
    for variant in experiment.variants:
        if variant.verdict.verdict != "allow":
            yield f"`{variant.name}`: {View(variant.verdict, setting).reasons[0]}"
    yield from (f"`{judge.name}`, {judge.standing}." for judge in judges(experiment.baseline.candidate)[:_JUDGES])
    if more := len(_categories(experiment)[_CATEGORIES:]):
        yield f"{more:,} more categories are in the JSON report."


def experiment_markdown(experiment: Experiment, setting: Setting) -> str:
    header = ["", *(code(variant.name, 80) for variant in columns(experiment))]
    rows = ([prose(cell) for cell in row] for row in grid(experiment))
    parts = [
        f"### Experiment: {code(experiment.baseline.suite)}",
        f"**{prose(conclusion(experiment))}**",
        table(header, "l" + "r" * (len(header) - 1), rows),
        "\n".join(f"- {prose(note)}" for note in notes(experiment, setting)),
        f"<sub>{LEGEND} {prose(bill_text(experiment.bill()))}</sub>",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def experiment_terminal(experiment: Experiment, setting: Setting) -> str:
    lines = aligned([["", *(variant.name for variant in columns(experiment))], *grid(experiment)])
    ending = [*notes(experiment, setting), bill_text(experiment.bill()), conclusion(experiment)]
    return for_log("\n".join([*lines, LEGEND, "", *ending]))


def experiment_summary(experiment: Experiment) -> dict[str, Any]:
    cheapest = experiment.cheapest()
    return {
        "cheapest_passing": cheapest.name if cheapest else None,
        "baseline": summary(experiment.baseline),
        "variants": {
            variant.name: summary(variant.verdict) | {"preferences": variant.preferences}
            for variant in experiment.variants
        },
    }
