"""The pull request's comment. A reviewer decides from its first screen."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from evalfence.records.wording import agreeing, counted
from evalfence.report.case_view import CaseView
from evalfence.report.difference import changed_part
from evalfence.report.gfm import alert, code, fenced, folded, prose, table
from evalfence.report.judges import JUDGE_COLUMNS
from evalfence.report.row_view import RowView, Score
from evalfence.report.text import one_line
from evalfence.report.view import View

MAX_COMMENT_BYTES = 60_000
_OPEN_ROWS, _OPEN_CASES, _SENTENCES, _WIDTH, _CELL = 8, 3, 4, 90, 50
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
    kind, title = "IMPORTANT" if verdict.accepted_by else _ALERTS[verdict.verdict], prose(view.title)
    if view.first_run and kind == "TIP":
        kind, title = "NOTE", f"{title}, as a first run"
    return f"### {_ICONS[verdict.verdict]} {title}: {code(verdict.suite)}\n\n{alert(kind, [*reasons, *step])}"


def _sections(view: View, most: int) -> Iterator[str]:
    first, *others = view.reasons
    yield _opening(view, [f"**{prose(first)}**", *_bullets(others, _SENTENCES - 1)])
    yield _open_scores(view)
    if view.judges:
        rows = ([code(name, 60), *map(prose, rest)] for name, *rest in (it.cells for it in view.judges[:_OPEN_ROWS]))
        yield table(JUDGE_COLUMNS, "llrrr", rows) + _left_out(len(view.judges) - _OPEN_ROWS, view)
    yield "\n".join(_bullets([f"⚠️ {warning}" for warning in view.warnings], max(_SENTENCES, most // 10)))
    harmless = ", which does not block" if view.verdict.verdict == "allow" and not view.verdict.accepted_by else ""
    for title, cases in view.foremost:
        shown = min(most, _OPEN_CASES)
        yield f"#### {title}: {counted(len(cases))}{harmless}"
        yield from (_case_in_full(case, view) for case in cases[:shown])
        if rest := cases[shown:]:
            yield folded(f"{len(rest):,} more of these", _case_table(rest, view, most))
    yield from _folds(view, most)
    yield from _footer(view)


def _folds(view: View, most: int) -> Iterator[str]:
    headlined = {id(case) for _, cases in view.foremost for case in cases}
    for title, group in (("Not passing", view.weakest), ("Flaky", view.cases["flaky"]), ("Fixed", view.cases["fixed"])):
        if cases := [case for case in group if id(case) not in headlined]:
            yield folded(f"{title}: {counted(len(cases))}", _case_table(cases, view, most // 2))
    others = view.categories[len(_open_categories(view)) :]
    more = f"{len(others):,} {agreeing(len(others), 'other category', 'other categories')}"
    for title, rows in ((more, others), ("Scores by grader", view.graders)):
        if rows:
            yield folded(title, _score_table(_named("", rows[:most]), view) + _left_out(len(rows) - most, view))
    if view.labels and view.setting.case_text:
        cells = ([code(name, 60), *figures] for name, *figures in view.labels[:most])
        labels = table(["Label", "Cases", "Precision", "Recall"], "lrrr", cells) if most else ""
        body = f"{prose(view.confusions or '')}\n\n{labels}{_left_out(len(view.labels) - most, view)}"
        yield folded("Precision and recall by label", body.lstrip())
    if view.measures:
        yield folded("Cost and latency", "\n".join(f"- {prose(measure)}" for measure in view.measures))
    if view.changes:
        yield folded("Changes to the eval itself", "\n".join(_bullets(view.changes, max(most // 4, 1))))


def _bullets(sentences: Sequence[str], most: int) -> list[str]:
    rest = [f"- and {len(sentences) - most:,} more"] if len(sentences) > most else []
    return [f"- {prose(sentence)}" for sentence in sentences[:most]] + rest


def _open_categories(view: View) -> list[RowView]:
    """Of many, only those that block or else the few that fell furthest, so that the cases stay in sight."""
    rows = view.categories
    if len(rows) <= _OPEN_ROWS:
        return rows
    worse = sum(view.first_run or (row.row.change or 0) < 0 for row in rows)
    return rows[: min(sum(row.row.blocks for row in rows), _OPEN_ROWS) or min(worse, _OPEN_CASES)]


def _open_scores(view: View) -> str:
    if not view.overall:
        return ""
    lone = [f" by {code(name, 40)}" for name in view.verdict.graders if not view.graders]
    rows = [
        ("".join(["**Overall**", *lone]), view.overall),
        *_named("", _open_categories(view)),
        *_named("grader ", view.blocking_graders[:_OPEN_CASES]),
    ]
    legend = " Change and margin are in points: a drop within the margin is noise." if view.overall.margin else ""
    return f"{_score_table(rows, view)}\n\n<sub>Small figures are 95% intervals.{legend}</sub>"


def _named(prefix: str, rows: Sequence[RowView]) -> list[tuple[str, RowView]]:
    return [(prefix + code(row.name, 60), row) for row in rows]


def _score_table(rows: list[tuple[str, RowView]], view: View) -> str:
    def score(value: Score) -> str:
        # Neither the space nor the hyphen breaks, so a narrow column keeps a score on one line.
        return value.value and f"{value.value}&nbsp;<sub>{value.interval.replace('-', '&#8209;')}</sub>"

    def cells(name: str, row: RowView) -> list[str]:
        change = f"**{row.change}**" if row.row.blocks and row.change else row.change
        note = ("❌ " if row.row.blocks else "") + prose(row.note)
        return [name, f"{row.row.cases:,}", score(row.baseline), score(row.candidate), change, row.margin, note]

    header = ["", "Cases", "Baseline", view.side, "Change", "Margin", ""]
    return table(header, "lrrrrrl", (cells(name, row) for name, row in rows)) if rows else ""


def _case_in_full(case: CaseView, view: View) -> str:
    facts = case.after.case
    labels = [f"**{code(facts.id, 80)}**"]
    if view.categories:
        labels.append(code(facts.category, 60))
    if facts.critical:
        labels.append("critical")
    heading = " · ".join([*labels, f"passed {case.passed}"])
    if not view.setting.case_text:
        return heading
    before, after = case.outputs
    outputs = changed_part(before, after, _WIDTH) if before is not None else [("+", one_line(after, _WIDTH))]
    sides = {"-": "before", "+": "output" if before is None else "after"}
    # A block of code does not wrap, and the reason is the line that must be read to its end.
    why = wrap(one_line(case.reason, 300), _WIDTH, initial_indent="  why       ", subsequent_indent=" " * 12)
    lines = [f"  input     {one_line(case.input, _WIDTH)}"]
    if case.expected is not None:
        lines.append(f"  expected  {one_line(case.expected, _WIDTH)}")
    lines += [f"{sign} {sides.get(sign, ''):<8}  {line}" for sign, line in outputs]
    return f"{heading}\n{fenced([*lines, *why], 'diff')}"


def _case_table(cases: list[CaseView], view: View, most: int) -> str:
    def cells(case: CaseView) -> list[str]:
        category = code(case.after.case.category, 30) if view.categories else ""
        texts = [code(text, _CELL) for text in _brief(case, view)]
        return [code(case.after.case.id, 40), category, case.passed, *texts]

    header = ["Case", "Category", "Passed", "Input", "Before", "Output" if view.first_run else "After", "Why"]
    shown = table(header, "l" * len(header), map(cells, cases[:most])) if most else ""
    return shown + _left_out(len(cases) - most, view)


def _brief(case: CaseView, view: View) -> list[str]:
    """The input, the first difference on each side, and the reason."""
    if not view.setting.case_text:
        return [""] * 4
    before, after = case.outputs
    if before is not None:
        firsts = dict(reversed(changed_part(before, after, _CELL)))
        before, after = firsts.get("-", ""), firsts.get("+", "")
    return [case.input, before or "", after, case.reason]


def _left_out(count: int, view: View) -> str:
    where = f"[the full report]({view.setting.full_report})" if view.setting.full_report else "the `--html` report"
    return f"\n\n{count:,} more are in {where}." if count > 0 else ""


def _footer(view: View) -> Iterator[str]:
    setting = view.setting
    name = "The job's log" if view.verdict.verdict == "error" and not view.verdict.candidate else "Full report"
    links = [f"[{name}]({setting.full_report})"] if setting.full_report else []
    if setting.command:
        links.append(f"Repeat it: {code(setting.command, 400)}")
    yield " · ".join(links)
    if view.provenance:
        yield f"<sub>{' · '.join(map(prose, view.provenance))}</sub>"
