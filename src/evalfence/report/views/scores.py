"""A verdict's tables: scores by slice, and a classifier's precision and recall."""

from collections.abc import Iterator

from evalfence.gate.labels import classification
from evalfence.gate.verdict import Row, Verdict
from evalfence.records.statistics import wilson_interval
from evalfence.records.structs import replace
from evalfence.records.wording import counted, percent, singular_or_plural
from evalfence.report.document import Name, Paragraph, Score, Section, Stack, Table, TableRow, Text, Tone, Toned, prose
from evalfence.report.views.judges import judges
from evalfence.report.views.plots import change_gauge, change_scale, score_gauge
from evalfence.report.views.verdict import View

# Each rule in the few words that fit beside a row. The reasons give it in full.
RULE_NOTES = {
    "count": "too many cases broke",
    "shift": "cases score lower or fail more often",
    "decline": "small losses add up",
    "crash": "a case now crashes",
    "max-broken": "more broke than max_broken allows",
    "zero": "no case passes",
    "critical": "a critical case failed",
    "floor": "floor missed",
}
SCORE_LEGEND = "Each score is followed by its 95% interval."
CHANGE_LEGEND = "Change and margin are in points: a drop within the margin does not block by itself."
_OPEN_CATEGORIES = 8
_OPEN_DROPS = 3
_OPEN_OF_A_KIND = 3


def score(value: float | None, cases: int) -> Text:
    if value is None or not cases:
        return ""
    low, high = wilson_interval(value, cases)
    return Score(percent(value), f"{low * 100:.0f}-{high * 100:.0f}")


def change(row: Row) -> str:
    if row.change is None:
        return ""
    return "0" if abs(row.change) < 0.0005 else f"{row.change * 100:+.1f}"


def margin(row: Row) -> str:
    return "" if row.margin is None else f"{row.margin * 100:.1f}"


def note(row: Row, remark: str = "") -> str:
    notes = []
    if row.rule:
        notes.append(f"blocks: {RULE_NOTES.get(row.rule, row.rule)}")
    if row.floor:
        notes.append(f"needs {percent(row.floor)}")
    if remark:
        notes.append(remark)
    return ", ".join(notes)


def _figures(row: Row, side: str) -> dict[str, Text]:
    """Gives a row's cells by column. A column that is empty in every row is not shown."""
    return {
        "Cases": f"{row.cases:,}",
        "Baseline": score(row.baseline, row.cases),
        side: score(row.candidate, row.cases),
        "Change": change(row) and Toned(change(row), _tone(row)),
        "Margin": margin(row),
    }


def _tone(row: Row) -> Tone:
    if row.blocks:
        return "block"
    return "allow" if change(row).startswith("+") else "plain"


def score_section(view: View) -> Iterator[Section]:
    verdict = view.verdict
    if not verdict.overall.cases:
        return
    overall: Text = "Overall"
    if len(verdict.graders) == 1:
        [grader] = verdict.graders
        overall = ["Overall by ", Name(grader)]
    labelled = [(TableRow([overall], "overall"), verdict.overall), *_categories(view), *_other_slices(view)]
    compared = verdict.overall.change is not None
    scale = change_scale([row for _, row in labelled])
    rows = [
        replace(
            label,
            cells=[*label.cells, *_figures(row, view.side).values()],
            note=note(row, label.note),
            tone=_tone(row),
            gauge=change_gauge(row, scale) if compared else score_gauge(row),
        )
        for label, row in labelled
    ]
    table = Table(
        header=["", *_figures(verdict.overall, view.side)],
        rows=rows,
        gauge_title="Change (dot) against margin (band)" if compared else "From 0 to 100%",
        stacks=[Stack([""], "Cases"), Stack(["Baseline", view.side]), Stack(["Change"], "Margin")],
    )
    legend = f"{SCORE_LEGEND} {CHANGE_LEGEND}" if compared else SCORE_LEGEND
    yield Section("Scores", [table, Paragraph(legend, small=True)], "untitled", id="scores")


def _categories(view: View) -> Iterator[tuple[TableRow, Row]]:
    """Orders the categories: those that block, the largest drops, then the lowest scores."""
    rows = view.categories

    def urgency(name: str) -> tuple[bool, float, float, str]:
        row = rows[name]
        return not row.blocks, round(row.change or 0, 6), round(row.candidate or 0, 6), name

    shown = _open_categories(view)
    others = len(rows) - shown
    fold = f"{others:,} other {singular_or_plural(others, 'category', 'categories')}"
    for index, name in enumerate(sorted(rows, key=urgency)):
        yield TableRow([Name(name, is_category=True)], "category", fold="" if index < shown else fold), rows[name]


def _open_categories(view: View) -> int:
    """Counts the categories to leave unfolded. Of many, those are few, so that the cases stay in sight."""
    rows = view.categories.values()
    if len(rows) <= _OPEN_CATEGORIES:
        return len(rows)
    blocking = sum(row.blocks for row in rows)
    if blocking:
        return min(blocking, _OPEN_CATEGORIES)
    fell = sum(view.first_run or (row.change or 0) < 0 for row in rows)
    return min(fell, _OPEN_DROPS)


def grader_rows(view: View) -> dict[str, Row]:
    """The graders to show. A lone one repeats the overall row, unless it has a floor."""
    return view.graders or {name: row for name, row in view.verdict.graders.items() if row.floor}


def _other_slices(view: View) -> list[tuple[TableRow, Row]]:
    """The labels that block, and every tag, grader and field. The unfolded rows come first."""
    verdict = view.verdict
    run = verdict.candidate
    remarks = {info.name: "advisory" for info in run.graders.values() if not info.counts} if run else {}
    remarks |= {judge.name: f"{judge.trust} judge" for judge in reversed(judges(run))}
    labels = {}
    if view.setting.case_text:  # a label is a case's expected answer
        # The recall of the others has a table of its own.
        labels = {name: row for name, row in verdict.labels.items() if row.blocks and name not in view.categories}
    rows = [
        *_slices("label", labels, verdict.overall, {}),
        *_slices("tag", verdict.tags, verdict.overall, {}),
        *_slices("grader", grader_rows(view), verdict.overall, remarks),
        *_slices("field", verdict.fields, verdict.overall, {}),
    ]
    return sorted(rows, key=lambda item: bool(item[0].fold))


def _slices(kind: str, rows: dict[str, Row], overall: Row, remarks: dict[str, str]) -> Iterator[tuple[TableRow, Row]]:
    """Leaves a row unfolded where it blocks and tells more than the overall row does."""
    unfolded = 0
    for name, row in sorted(rows.items(), key=lambda item: not item[1].blocks):
        same_scores = (row.baseline, row.candidate) == (overall.baseline, overall.candidate)
        repeats = overall.blocks and same_scores and kind == "grader"
        fold = f"Scores by {kind}"
        if row.blocks and not repeats and unfolded < _OPEN_OF_A_KIND:
            unfolded += 1
            fold = ""
        yield TableRow([[f"{kind} ", Name(name)]], "grader", remarks.get(name, ""), fold=fold), row


def label_section(verdict: Verdict) -> Iterator[Section]:
    """Gives a classifier's precision and recall for each label, the lowest recall first."""
    now = verdict.classification
    if not (now and now.labels):
        return
    before = classification(list(verdict.before.values()))
    rows = []
    for name, label in sorted(now.labels.items(), key=lambda item: item[1].recall):
        sides = [before.labels[name], label] if before and name in before.labels else [label]
        precision = _shares([side.precision for side in sides])
        recall = _shares([side.recall for side in sides])
        rows.append(TableRow([Name(name), f"{label.cases:,}", precision, recall]))
    worst = ", ".join(f"`{expected}` as `{given}` ({cases:g})" for expected, given, cases in now.confusions[:5])
    confusions = f"Commonest confusions, in cases: {worst}." if worst else "No label was confused with another."
    macro_f1 = _shares([side.macro_f1 for side in (before, now) if side])
    summary = f"Macro-F1 is {macro_f1} on {counted(sum(label.cases for label in now.labels.values()))}. {confusions}"
    blocks = Paragraph(prose(summary), small=True), Table(["Label", "Cases", "Precision", "Recall"], rows)
    yield Section("Precision and recall by label", blocks, "folded", id="labels", narrow=True)


def _shares(sides: list[float | None]) -> str:
    """Words a share on each side, or once where they are alike."""
    texts = ["never given" if share is None else percent(share) for share in sides]
    return " → ".join(dict.fromkeys(texts))
