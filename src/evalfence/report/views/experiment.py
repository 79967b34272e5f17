"""An experiment as a document: the choice, a row for each variant, and then the scores by category."""

from collections import Counter
from collections.abc import Iterator

from evalfence.gate.experiment import Experiment, Variant
from evalfence.gate.measures import dollars, seconds
from evalfence.gate.verdict import Row
from evalfence.records.statistics import wilson_interval
from evalfence.records.structs import replace
from evalfence.records.wording import counted, name_list, percent
from evalfence.report import document as doc
from evalfence.report.document import Name, Section, Table, TableRow, Text, Toned, prose
from evalfence.report.views.explorer import explorer
from evalfence.report.views.judges import judges
from evalfence.report.views.plots import cost_scale, score_axis
from evalfence.report.views.scores import CHANGE_LEGEND, SCORE_LEGEND, change, margin, score
from evalfence.report.views.spend import bill_text
from evalfence.report.views.verdict import Setting, View

_CATEGORIES = 200
_JUDGES = 8
_GATE = {"allow": "passes", "block": "blocked", "error": "no verdict"}
_BEST_FIRST = ("allow", "block", "error")


def experiment_document(experiment: Experiment, setting: Setting) -> doc.Document:
    ranking = Ranking(experiment)
    legend = doc.Paragraph(f"{SCORE_LEGEND} {CHANGE_LEGEND}", small=True)
    return doc.Document(
        title="Experiment",
        suite=experiment.baseline.suite,
        conclusion=prose(_conclusion(ranking)),
        reasons=[prose(note) for note in _notes(ranking)],
        blocks=[
            Section("Variants", [_variant_table(ranking), legend], "untitled", id="variants"),
            *_failures(ranking, setting),
            _plot(ranking),
            *_category_section(ranking),
        ],
        footnotes=[bill_text(experiment.bill())],
    )


def experiment_page(experiment: Experiment, setting: Setting) -> doc.Document:
    """Adds each variant's cases, always with their text."""
    setting = replace(setting, case_text=True, side="This variant")
    views = {variant.name: View(variant.verdict, setting) for variant in Ranking(experiment).variants}
    document = experiment_document(experiment, setting)
    cases = explorer(views or {"": View(experiment.baseline, setting)}, menu="Variant")
    return replace(document, blocks=[*document.blocks, *cases])


class Ranking:
    """The variants in the order that every part of the report has: those that pass first, the cheapest leading."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        run = experiment.baseline.candidate
        self.baseline = Variant(f"Baseline: {run.target.label}" if run else "Baseline", experiment.baseline)
        self.variants = sorted(experiment.variants, key=_rank)
        self.choice = experiment.choice()
        if not self.choice and not self.unpriced:
            self.choice = self.baseline
        self.rows = sorted([self.baseline, *self.variants], key=lambda variant: variant is not self.choice)

    @property
    def best_variant(self) -> Variant | None:
        """The choice, unless that is to keep the baseline."""
        return None if self.choice is self.baseline else self.choice

    @property
    def unpriced(self) -> list[str]:
        """The variants that pass at a cost that is not known."""
        return [variant.name for variant in self.experiment.passing() if variant.measure("cost") is None]


def _rank(variant: Variant) -> tuple[int, bool, float]:
    cost = variant.measure("cost")
    return _BEST_FIRST.index(variant.verdict.verdict), cost is None, cost or 0


def _conclusion(ranking: Ranking) -> str:
    cheapest = ranking.experiment.cheapest()
    baseline_cost = _per_thousand(ranking.baseline)
    if not cheapest:
        if ranking.unpriced:
            return f"Passing the gate, at unknown cost: {name_list(ranking.unpriced)}."
        return "Keep the baseline. No variant passes the gate."
    facts = (
        f"The cheapest that passes the gate is `{cheapest.name}`, at {_per_thousand(cheapest)} per 1,000 cases "
        f"(the baseline: {baseline_cost})."
    )
    if ranking.unpriced:
        facts += f" Also passing, at unknown cost: {name_list(ranking.unpriced)}."
    if ranking.choice is ranking.baseline:
        return f"Keep the baseline, since no variant that passes costs less. {facts}"
    return facts


def _notes(ranking: Ranking) -> Iterator[str]:
    experiment = ranking.experiment
    choice = ranking.best_variant
    if choice and choice.verdict.broken:
        yield f"With `{choice.name}`, {counted(choice.verdict.broken)} broke. Read what broke before you switch."
    best = max(experiment.passing(), key=_score, default=None)
    if best and _score(best) > _score(choice or ranking.baseline):
        yield (
            f"If the score matters more than the cost, `{best.name}` has the highest: {percent(_score(best))} on "
            f"{counted(best.verdict.overall.cases)}, at {_per_thousand(best)} per 1,000."
        )
    undecided = [variant.name for variant in ranking.variants if variant.verdict.verdict == "error"]
    if undecided:
        yield f"The choice leaves out {name_list(undecided)}, which could not be evaluated."
    for judge in judges(experiment.baseline.candidate)[:_JUDGES]:
        yield f"`{judge.name}`, {judge.standing}."


def _failures(ranking: Ranking, setting: Setting) -> Iterator[Section]:
    for verdict, title in (("error", "Could not be evaluated"), ("block", "Blocked")):
        reasons: list[Text] = [
            [Name(variant.name, is_variant=True), ": ", prose(View(variant.verdict, setting).reasons[0])]
            for variant in ranking.variants
            if variant.verdict.verdict == verdict
        ]
        if reasons:
            yield Section(f"{title}: {counted(len(reasons), 'variant')}", [doc.Bullets(reasons)], narrow=True)


def _variant_table(ranking: Ranking) -> Table:
    header = ["Variant", "Gate", "Cost per 1,000 cases", "Cases", "Score", "Change / margin"]
    header += ["Broke / fixed / flaky", "Judged better / tied / worse", "Latency, p50 / p95"]
    rows = []
    for variant in ranking.rows:
        overall = variant.verdict.overall
        is_variant = variant is not ranking.baseline
        cells: list[Text] = [
            Name(variant.name, is_variant=is_variant),
            _gate(variant) if is_variant else "",
            _per_thousand(variant) if overall.cases else "",
            f"{overall.cases:,}" if overall.cases else "",
            score(overall.candidate, overall.cases),
            _change(overall) if is_variant else "",
            _moved(variant) if is_variant and overall.cases else "",
            _preferred(variant),
            _latency(variant) if overall.cases else "",
        ]
        is_chosen = variant is ranking.choice
        rows.append(TableRow(cells, "chosen", "best choice", "allow") if is_chosen else TableRow(cells))
    return Table(header, rows, text_columns=2)


def _category_section(ranking: Ranking) -> Iterator[Section]:
    """Gives a row for each category, those that block any variant first. A lone one would only repeat the score."""
    categories = ranking.baseline.verdict.categories
    if len(categories) < 2:
        return
    columns = [variant for variant in ranking.rows if variant.verdict.categories]
    blocking = {name for it in ranking.variants for name, row in it.verdict.categories.items() if row.blocks}
    rows = []
    for name in sorted(categories, key=lambda name: name not in blocking)[:_CATEGORIES]:
        cells = [_category_cell(it.verdict.categories.get(name), it is not ranking.baseline) for it in columns]
        rows.append(TableRow([Name(name, is_category=True), f"{categories[name].cases:,}", *cells]))
    table = Table(["Category", "Cases", *(Name(variant.name) for variant in columns)], rows)
    note = "The change from the baseline is in brackets, in points."
    if len(categories) > _CATEGORIES:
        note += f" {len(categories) - _CATEGORIES:,} more categories are in the JSON report."
    yield Section("Scores by category", [table, doc.Paragraph(note, small=True)], "folded")


def _category_cell(row: Row | None, with_change: bool) -> Text:
    if row is None or row.candidate is None:
        return "-"
    figures = percent(row.candidate)
    if with_change and row.change is not None:
        figures += f" ({change(row)})"
    return Toned(f"{figures}, blocks", "block") if row.blocks and with_change else figures


def _plot(ranking: Ranking) -> doc.Plot:
    """Plots the baseline as B and each variant by a number, since names would overlap."""
    labels = {variant.name: str(number) for number, variant in enumerate(ranking.variants, 1)}
    drawn = [it for it in ranking.rows if it.measure("cost") is not None and it.verdict.overall.candidate is not None]
    if not drawn:
        return doc.Plot("costs", "Cost against score", "No variant's cost is known, so there is nothing to draw.")
    costs = [1000 * (variant.measure("cost") or 0) for variant in drawn]
    intervals = [wilson_interval(_score(variant), variant.verdict.overall.cases) for variant in drawn]
    across = cost_scale(costs)
    down, y_ticks = score_axis([end for interval in intervals for end in interval])
    points = []
    for variant, cost, (low, high) in zip(drawn, costs, intervals, strict=True):
        figures = f"{percent(_score(variant))} on {counted(variant.verdict.overall.cases)}, {dollars(cost)} per 1,000"
        point = doc.Point(across.at(cost), down.at(_score(variant)), f"{variant.name}: {figures}", "B")
        point.y_range = (down.at(low), down.at(high))
        point.name = variant.name
        point.chosen = variant is ranking.choice
        if variant is not ranking.baseline:
            point.label = labels[variant.name]
            point.tone = View(variant.verdict).tone
        points.append(point)
    caption = (
        "Up and to the left is better, and a ring marks the best choice. Cost is per 1,000 cases, and each line is a "
        "95% interval. A variant of unknown cost is not drawn."
    )
    x_ticks = [(across.at(tick), dollars(tick)) for tick in across.ticks()]
    return doc.Plot("costs", "Cost against score", caption, points, x_ticks, y_ticks)


def _score(variant: Variant) -> float:
    return variant.verdict.overall.candidate or 0


def _gate(variant: Variant) -> Text:
    view = View(variant.verdict)
    if view.tone == "caution":
        return Toned(f"passes, but {variant.verdict.broken:,} broke", view.tone)
    return Toned(_GATE[variant.verdict.verdict], view.tone)


def _change(row: Row) -> Text:
    if row.change is None:
        return ""
    figures = f"{change(row)} / {margin(row)}"
    return Toned(figures, "block") if row.blocks else figures


def _moved(variant: Variant) -> str:
    kinds = Counter(moved.kind for moved in variant.verdict.moved)
    return " / ".join(f"{kinds[kind]:,}" for kind in ("broke", "fixed", "flaky"))


def _preferred(variant: Variant) -> str:
    counts = variant.preferences
    if not counts:
        return ""
    unscored = f" ({counts['unscored']:,} unscored)" if counts["unscored"] else ""
    return " / ".join(f"{counts[outcome]:,}" for outcome in ("win", "tie", "loss")) + unscored


def _per_thousand(variant: Variant) -> str:
    cost = variant.measure("cost")
    return dollars(None if cost is None else 1000 * cost)


def _latency(variant: Variant) -> str:
    return f"{seconds(variant.measure('latency_p50'))} / {seconds(variant.measure('latency_p95'))}"
