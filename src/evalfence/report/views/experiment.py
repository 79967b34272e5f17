"""An experiment as a document: one table, with a column for each variant."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from evalfence.gate.experiment import Experiment, Variant
from evalfence.gate.measures import dollars, seconds
from evalfence.gate.verdict import Row
from evalfence.records.wording import counted, named
from evalfence.report.document import Document, Name, Paragraph, Section, Table, TableRow, Text, Toned, prose
from evalfence.report.views.explorer import explorer
from evalfence.report.views.judges import judges
from evalfence.report.views.plots import cost_against_score
from evalfence.report.views.scores import CHANGE_LEGEND, SCORE_LEGEND, change, margin, score
from evalfence.report.views.spend import bill_text
from evalfence.report.views.verdict import Setting, View

_CATEGORIES, _JUDGES = 200, 8
_GATE = {"allow": "passes", "block": "blocked", "error": "no verdict"}


def experiment_document(experiment: Experiment, setting: Setting) -> Document:
    columns = _columns(experiment)
    table = Table(["", *(Name(column.name) for column in columns)], list(_rows(experiment)))
    legend = Paragraph(f"{SCORE_LEGEND} {CHANGE_LEGEND}", small=True)
    return Document(
        title="Experiment",
        suite=experiment.baseline.suite,
        conclusion=prose(_conclusion(experiment)),
        reasons=[prose(note) for note in _notes(experiment, setting)],
        blocks=[cost_against_score(columns), Section("Variants", [table, legend], "untitled")],
        footnotes=[bill_text(experiment.bill())],
    )


def experiment_page(experiment: Experiment, setting: Setting) -> Document:
    """Adds each variant's cases, always with their text."""
    setting = replace(setting, case_text=True, side="This variant")
    views = {variant.name: View(variant.verdict, setting) for variant in experiment.variants}
    document = experiment_document(experiment, setting)
    return replace(document, blocks=[*document.blocks, *explorer(views or {"": View(experiment.baseline, setting)})])


def _columns(experiment: Experiment) -> list[Variant]:
    run = experiment.baseline.candidate
    return [Variant(f"Baseline: {run.target.label}" if run else "Baseline", experiment.baseline), *experiment.variants]


def _conclusion(experiment: Experiment) -> str:
    cheapest = experiment.cheapest()
    unpriced = [variant.name for variant in experiment.passing() if variant.measure("cost") is None]
    if not cheapest:
        return f"Passing the gate, at unknown cost: {named(unpriced)}." if unpriced else "No variant passes the gate."
    also = f" Also passing, at unknown cost: {named(unpriced)}." if unpriced else ""
    return (
        f"The cheapest that passes the gate is `{cheapest.name}`, at {_per_thousand(cheapest)} per 1,000 cases "
        f"(the baseline: {_per_thousand(_columns(experiment)[0])}).{also}"
    )


def _notes(experiment: Experiment, setting: Setting) -> Iterator[str]:
    for variant in experiment.variants:
        if variant.verdict.verdict != "allow":
            yield f"`{variant.name}`: {View(variant.verdict, setting).reasons[0]}"
    for judge in judges(experiment.baseline.candidate)[:_JUDGES]:
        yield f"`{judge.name}`, {judge.standing}."
    left_out = len(experiment.baseline.categories) - _CATEGORIES
    if left_out > 0:
        yield f"{left_out:,} more categories are in the JSON report."


def _rows(experiment: Experiment) -> Iterator[TableRow]:
    columns = _columns(experiment)
    variants = experiment.variants
    yield TableRow(["Gate", "", *map(_gate, variants)])
    yield from _score_rows("Overall", [column.verdict.overall for column in columns])
    for name in _categories(experiment):
        yield from _score_rows(Name(name), [column.verdict.categories.get(name, Row(0, None)) for column in columns])
    yield TableRow(["Broke / fixed / flaky", "", *map(_moved, variants)])
    if any(variant.preferences for variant in variants):
        yield TableRow(["Judged better / tied / worse", "", *map(_preferred, variants)])
    yield TableRow(["Cost per 1,000 cases", *map(_per_thousand, columns)])
    yield TableRow(["Latency, p50 / p95", *map(_latency, columns)])


def _categories(experiment: Experiment) -> list[str]:
    """Orders the categories, those that block any variant first. A lone one would only repeat the overall rows."""
    blocking = {name for it in experiment.variants for name, row in it.verdict.categories.items() if row.blocks}
    names = sorted(experiment.baseline.categories, key=lambda name: name not in blocking)
    return names[:_CATEGORIES] if len(names) > 1 else []


def _score_rows(title: Text, rows: list[Row]) -> Iterator[TableRow]:
    """Gives the scores and, beneath them, the changes from the first of `rows`, which is the baseline's."""
    yield TableRow([[title, f", {counted(rows[0].cases)}"], *(score(row.candidate, row.cases) or "-" for row in rows)])
    yield TableRow(["change / margin", "", *map(_change, rows[1:])], "follows")


def _gate(variant: Variant) -> Text:
    view = View(variant.verdict)
    if view.tone == "caution":
        return Toned(f"passes, but {variant.verdict.broken:,} broke", view.tone)
    return Toned(_GATE[variant.verdict.verdict], view.tone)


def _change(row: Row) -> Text:
    if row.change is None:
        return ""
    figures = f"{change(row)} / {margin(row)}"
    return Toned(f"{figures}, blocks", "block") if row.blocks else figures


def _moved(variant: Variant) -> str:
    kinds = Counter(moved.kind for moved in variant.verdict.moved)
    return " / ".join(f"{kinds[kind]:,}" for kind in ("broke", "fixed", "flaky"))


def _preferred(variant: Variant) -> str:
    counts = variant.preferences or Counter()
    unscored = f" ({counts['unscored']:,} unscored)" if counts["unscored"] else ""
    return " / ".join(f"{counts[outcome]:,}" for outcome in ("win", "tie", "loss")) + unscored


def _per_thousand(variant: Variant) -> str:
    cost = variant.measure("cost")
    return dollars(None if cost is None else 1000 * cost)


def _latency(variant: Variant) -> str:
    return f"{seconds(variant.measure('latency_p50'))} / {seconds(variant.measure('latency_p95'))}"
