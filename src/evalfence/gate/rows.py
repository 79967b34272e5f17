"""The scores of the whole suite, of each category and of each grader."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.noise.types import Assessment, Slice
from evalfence.gate.unscored import imputed
from evalfence.gate.verdict import Row
from evalfence.records.run import by_category
from evalfence.records.trials import CaseRun


def score_rows(comparison: Comparison, noise: Assessment, breaches: list[Breach]) -> tuple[Row, dict[str, Row]]:
    """The overall row and each category's, with their floors and the rules that block them."""
    entries = comparison.candidate.cases
    rows: dict[str | None, Row] = {name: _compared_row(row) for name, row in noise.categories.items()}
    if noise.overall.cases:
        rows[None] = _compared_row(noise.overall)
    for name, group in [(None, entries), *by_category(entries).items()]:
        if name not in rows:
            rows[name] = _candidate_row(entry.scores() for entry in group)
    # Of several breaches in one row, the first names the rule.
    broken = {name: breach.rule for breach in reversed(breaches) if breach.blocks for name in breach.categories}
    for name, row in rows.items():
        rows[name] = replace(row, floor=comparison.policy.floor(name), rule=row.rule or broken.get(name))
    categories = {name: row for name, row in rows.items() if name is not None}
    return rows[None], dict(sorted(categories.items()))


def grader_rows(entries: list[CaseRun], noise: Assessment, overall: Row) -> dict[str, Row]:
    """Each grader's row, with the baseline's side where that was compared."""
    cases = defaultdict(list)
    for entry in entries:
        for name, scores in grader_scores(entry).items():
            cases[name].append(imputed(scores, None))
    rows = {name: _candidate_row(scores) for name, scores in sorted(cases.items())}
    rows |= {name: _compared_row(row) for name, row in noise.graders.items()}
    if len(rows) == 1:  # its score is the suite's
        return {name: Row(overall.cases, overall.candidate) for name in rows}
    return rows


def grader_scores(entry: CaseRun, counting: bool = False) -> dict[str, list[float | None]]:
    """Each grader's score on each trial. `counting` leaves out advisory judges."""
    scores = defaultdict(list)
    for trial in entry.trials:
        for grade in trial.grades:
            if grade.counts or not counting:
                scores[grade.grader].append(grade.score)
    return scores


def _compared_row(row: Slice) -> Row:
    return Row(row.cases, row.candidate, row.baseline, row.change, row.margin, row.rule)


def _candidate_row(cases: Iterable[Sequence[float]]) -> Row:
    means = [fmean(scores) for scores in cases if scores]
    return Row(len(means), fmean(means) if means else None)
