"""The pull request's comment. A reviewer decides from its first screen."""

from collections.abc import Iterator, Sequence

from evalfence.gate.verdict import counted
from evalfence.report.gfm import alert, code, fenced, folded, prose, table
from evalfence.report.text import changed_part, one_line
from evalfence.report.view import CaseView, RowView, Score, View

MAX_COMMENT_BYTES = 60_000
_OPEN_ROWS, _OPEN_CASES, _SENTENCES = 8, 3, 4
_ICONS = {"allow": "✅", "block": "❌", "error": "⚠️"}
_ALERTS = {"allow": "TIP", "block": "CAUTION", "error": "WARNING"}


def markdown(view: View) -> str:
    """Lists are shortened until the comment fits, so that the verdict always stands."""
    for most in (100, 40, 15, 5, 0):
        text = "\n\n".join(filter(None, _sections(view, most))) + "\n"
        if len(text.encode()) <= MAX_COMMENT_BYTES:
            break
    return text


def restated(earlier: str, comment: str) -> str:
    """The reasons and details of an earlier comment, under a later one's heading and next step."""
    (_, old_box, details), (heading, box, _) = ([*text.split("\n\n", 2), "", ""][:3] for text in (earlier, comment))
    kind, reasons = box.partition("\n")[0], old_box.partition("\n")[2].partition("\n>\n")[0]
    step = "".join(box.partition("\n>\n")[1:])
    return f"{heading}\n\n{kind}\n{reasons}{step}\n\n{details}"


def _opening(view: View, reasons: list[str]) -> str:
    verdict = view.verdict
    step = ["", prose(view.next_step)] if view.next_step else []
    box = alert("IMPORTANT" if verdict.accepted_by else _ALERTS[verdict.verdict], [*reasons, *step])
    return f"### {_ICONS[verdict.verdict]} {prose(view.title)}: {code(verdict.suite)}\n\n{box}"


def _sections(view: View, most: int) -> Iterator[str]:
    first, *others = view.reasons
    yield _opening(view, [f"**{prose(first)}**", *_bullets(others, _SENTENCES - 1, "more reasons")])
    yield from _score_tables(view, most)
    yield "\n".join(
        _bullets([f"⚠️ {warning}" for warning in view.warnings], max(_SENTENCES, most // 10), "more warnings")
    )
    for title, cases in view.foremost:
        yield f"#### {title}: {counted(len(cases))}"
        yield from (_case_in_full(case, view) for case in cases[:_OPEN_CASES])
        if rest := cases[_OPEN_CASES:]:
            yield folded(f"{len(rest):,} more", _case_table(rest, view, most))
    for kind in ("flaky", "fixed"):
        if cases := view.cases[kind]:
            yield folded(f"{kind.capitalize()}: {counted(len(cases))}", _case_table(cases, view, most // 2))
    if view.labels and view.setting.case_text:
        rows = ([code(name, 60), *figures] for name, *figures in view.labels[:most])
        labels = table(["Label", "Cases", "Precision", "Recall"], "lrrr", rows) + _left_out(
            len(view.labels) - most, view
        )
        yield folded("Precision and recall by label", f"{prose(view.confusions or '')}\n\n{labels}".lstrip())
    if view.changes:
        yield folded("Changes to the eval itself", "\n".join(_bullets(view.changes, max(most // 4, 1), "more")))
    yield _footer(view)


def _bullets(sentences: Sequence[str], most: int, more: str) -> list[str]:
    rest = [f"- and {len(sentences) - most:,} {more}"] * (len(sentences) > most)
    return [f"- {prose(sentence)}" for sentence in sentences[:most]] + rest


def _score_tables(view: View, most: int) -> Iterator[str]:
    if not view.overall:
        return
    categories = view.categories
    if len(categories) > _OPEN_ROWS:
        worse = sum(row.row.blocks or (row.row.change or 0) < 0 for row in categories)
        categories = categories[: min(worse, _OPEN_ROWS)]
    # With one grader its row would repeat the overall one, so its name stands there.
    lone = len(view.graders) == 1 and not view.graders[0].note
    name = "**Overall**" + (f" by {code(view.graders[0].name, 40)}" if lone else "")
    graders = [] if lone else view.graders
    rows = [(name, view.overall), *_named("", categories), *_named("grader ", graders[:_OPEN_ROWS])]
    yield _score_table(rows, view)
    rest = _named("", view.categories[len(categories) :]) + _named("grader ", graders[_OPEN_ROWS:])
    if rest:
        yield folded(f"{len(rest):,} more rows", _score_table(rest[:most], view) + _left_out(len(rest) - most, view))


def _named(prefix: str, rows: Sequence[RowView]) -> list[tuple[str, RowView]]:
    return [(prefix + code(row.name, 60), row) for row in rows]


def _score_table(rows: list[tuple[str, RowView]], view: View) -> str:
    def score(value: Score) -> str:
        return value.value and f"{value.value} <sub>{value.interval}</sub>"

    def cells(name: str, row: RowView) -> list[str]:
        change = f"**{row.change}**" if row.row.blocks and row.change else row.change
        note = ("❌ " if row.row.blocks else "") + prose(row.note)
        return [
            name,
            f"{row.row.cases:,}",
            score(row.baseline),
            score(row.candidate),
            change,
            row.margin,
            note,
        ]

    header = ["", "Cases", "Baseline", view.setting.side, "Change", "Margin", ""]
    return table(header, "lrrrrrl", (cells(name, row) for name, row in rows)) if rows else ""


def _case_in_full(case: CaseView, view: View) -> str:
    facts = case.after.case
    labels = [
        f"**{code(facts.id, 80)}**",
        *[code(facts.category, 60)] * bool(view.categories),
        *["critical"] * facts.critical,
    ]
    heading = " · ".join([*labels, f"passed {case.passed}"])
    if not view.setting.case_text:
        return heading
    before, after = case.outputs
    outputs = changed_part(before, after) if before is not None else [("+", one_line(after))]
    lines = [
        f"  input     {one_line(case.input)}",
        *[f"  expected  {one_line(case.expected or '')}"] * (case.expected is not None),
        *(f"{sign} { ({'-': 'before', '+': 'after'}.get(sign, '')):<8}  {line}" for sign, line in outputs),
        f"  why       {one_line(case.reason, 300)}",
    ]
    return f"{heading}\n{fenced(lines, 'diff')}"


def _case_table(cases: list[CaseView], view: View, most: int) -> str:
    def cells(case: CaseView) -> list[str]:
        texts = (case.input, case.expected, *case.outputs, case.reason) if view.setting.case_text else (None,) * 5
        category = code(case.after.case.category, 30) if view.categories else ""
        return [
            code(case.after.case.id, 40),
            category,
            case.passed,
            *(code(text or "", 60) for text in texts),
        ]

    header = ["Case", "Category", "Passed", "Input", "Expected", "Before", "After", "Why"]
    return (table(header, "l" * 8, map(cells, cases[:most])) if most else "") + _left_out(len(cases) - most, view)


def _left_out(count: int, view: View) -> str:
    where = f"[the full report]({view.setting.full_report})" if view.setting.full_report else "the `--html` report"
    return f"\n\n{count:,} more are in {where}." if count > 0 else ""


def _footer(view: View) -> str:
    parts = [prose(part) for part in (*view.provenance, *view.measures)]
    if view.setting.full_report:
        parts.append(f"[Full report]({view.setting.full_report})")
    if view.setting.command:
        parts.append(f"Repeat it: {code(view.setting.command, 400)}")
    legend = "Small figures are 95% intervals. Change and margin are in points; a drop within the margin is noise.<br>"
    return f"<sub>{legend * bool(view.overall and view.overall.margin)}{' · '.join(parts)}</sub>" if parts else ""
