"""A verdict as plain lines, for a terminal or a CI log."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evalfence.records.wording import counted
from evalfence.report.case_view import CaseView
from evalfence.report.difference import changed_part
from evalfence.report.judges import JUDGE_COLUMNS
from evalfence.report.row_view import RowView, Score
from evalfence.report.text import for_log, one_line
from evalfence.report.view import View

_ROWS, _CASES = 20, 5


def terminal(view: View) -> str:
    """The verdict comes last, where the eye rests."""
    return for_log("\n".join(_lines(view)))


def recorded(view: View, out: Path | None) -> str:
    """A run that is stored and not gated. What would block is a warning."""
    would_block = view.reasons if view.verdict.verdict != "allow" else []
    warnings = (f"Warning: {one_line(text, 1000)}" for text in [*would_block, *view.warnings][:_ROWS])
    end = f"Stored in {out}." if out else "Not stored. Add --out FILE to keep it as a baseline."
    return for_log("\n".join([*_score_lines(view), *warnings, _provenance(view), end]))


def _provenance(view: View) -> str:
    return "\n".join("; ".join(parts) for parts in (view.provenance, view.measures) if parts).replace("→", "->")


def aligned(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> Iterator[str]:
    """The first row is the header. A column with nothing under its header is left out."""
    columns = [
        (index, max(map(len, column))) for index, column in enumerate(zip(*rows, strict=True)) if any(column[1:])
    ]
    for row in rows:
        yield "  ".join(row[i].ljust(width) if i in left else row[i].rjust(width) for i, width in columns).rstrip()


def score_text(score: Score) -> str:
    return score.value and f"{score.value} ({score.interval})"


def _score_lines(view: View) -> Iterator[str]:
    yield from _row_lines(view)
    yield from _judge_and_label_lines(view)


def _row_lines(view: View) -> Iterator[str]:
    def cells(prefix: str, row: RowView) -> list[str]:
        scores = score_text(row.baseline), score_text(row.candidate)
        note = "" if row.row.blocks else row.note
        return [prefix + one_line(row.name, 40), f"{row.row.cases:,}", *scores, row.change, row.margin, note]

    if view.overall:
        scored = [("", view.overall), *(("  ", row) for row in view.categories[:_ROWS])]
        scored += [("grader ", row) for row in view.graders[:_ROWS]]
        header = ["", "Cases", "Baseline", view.side, "Change", "Margin", ""]
        lines = aligned([header, *(cells(prefix, row) for prefix, row in scored)], (0, 6))
        yield next(lines)
        for line, (_, row) in zip(lines, scored, strict=True):
            yield line
            if row.row.blocks:  # beside its row, the note would run past 80 columns
                yield f"    ^ {row.note}"
        if more := len(view.categories[_ROWS:]):
            yield f"and {more:,} more categories"
        yield ""


def _judge_and_label_lines(view: View) -> Iterator[str]:
    if view.judges:
        rows = [[one_line(cell, 60) for cell in judge.cells] for judge in view.judges[:_ROWS]]
        yield from [*aligned([JUDGE_COLUMNS, *rows], (0, 1)), ""]
    if view.labels and view.setting.case_text:
        rows = [[one_line(cell.replace("→", "->"), 40) for cell in row] for row in view.labels[:_ROWS]]
        yield from aligned([["Label", "Cases", "Precision", "Recall"], *rows])
        if len(view.labels) > _ROWS:
            yield f"and {len(view.labels) - _ROWS:,} more labels"
        if view.confusions:
            yield one_line(view.confusions, 500)
        yield ""


def _lines(view: View) -> Iterator[str]:
    yield from _score_lines(view)
    for title, cases in view.foremost:
        yield f"{title}: {counted(len(cases))}"
        for case in cases[:_CASES]:
            yield from _case_lines(case, view.setting.case_text)
        if len(cases) > _CASES:
            yield f"  and {len(cases) - _CASES:,} more"
        yield ""
    others = [f"{len(view.cases[kind]):,} {kind}" for kind in ("fixed", "flaky") if view.cases[kind]]
    if others:
        yield f"Also moved: {', '.join(others)}."
    yield from (one_line(change, 500) for change in view.changes[:_ROWS])
    yield from (f"Warning: {one_line(warning, 1000)}" for warning in view.warnings[:_ROWS])
    if view.provenance:
        yield from (_provenance(view), "")
    yield f"{view.title}: {view.reasons[0]}"
    yield from (f"  Also: {reason}" for reason in view.reasons[1:_ROWS])
    if view.next_step:
        yield view.next_step


def _case_lines(case: CaseView, with_text: bool) -> Iterator[str]:
    facts = case.after.case
    yield f"  {one_line(facts.id)} ({facts.where}), passed {case.passed.replace('→', '->')}"
    if with_text:
        before, after = case.outputs
        yield f"    input: {one_line(case.input, 100)}"
        outputs = [("+", one_line(after))] if before is None else changed_part(before, after)
        yield from (f"    {sign} {line}" for sign, line in outputs)
        yield f"    why: {one_line(case.reason, 200)}"
