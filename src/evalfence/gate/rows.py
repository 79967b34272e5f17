"""The scores of the whole suite, of each category and of each grader."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.drops import reported_blocks
from evalfence.gate.noise.assess import Assessment, Tested
from evalfence.gate.noise.slices import STEADY, SUITE
from evalfence.gate.unscored import imputed
from evalfence.gate.verdict import Row
from evalfence.records.run import by_category
from evalfence.records.trials import CaseRun


def score_rows(comparison: Comparison, noise: Assessment, breaches: list[Breach]) -> tuple[Row, dict[str, Row]]:
    """The overall row and each category's, with their floors and the rules that block them."""
    entries = comparison.candidate.cases
    rows = _compared_rows(comparison, noise)
    for name, group in [(None, entries), *by_category(entries).items()]:
        if name not in rows:
            rows[name] = _candidate_row(entry.scores() for entry in group)
    # Of several breaches in one row, the first names the rule.
    broken = {name: breach.rule for breach in reversed(breaches) if breach.blocks for name in breach.categories}
    for name, row in rows.items():
        rows[name] = replace(row, floor=comparison.policy.floor(name), rule=row.rule or broken.get(name))
    categories = {name: row for name, row in rows.items() if name is not None}
    return rows[None], dict(sorted(categories.items()))


def _compared_rows(comparison: Comparison, noise: Assessment) -> dict[str | None, Row]:
    if not noise.slices:
        return {}
    overall = _compared_row(noise.slices[SUITE])
    if steady := noise.slices.get(STEADY):
        # The steady cases have no row of their own in a table, so they speak through the suite's.
        steady_margin = steady.margin * steady.counts.cases / noise.slices[SUITE].counts.cases
        margin = min(noise.slices[SUITE].margin, steady_margin) if steady.margin < 1 else overall.margin
        overall = replace(overall, margin=margin, rule=overall.rule or steady.rule)
    rows: dict[str | None, Row] = {
        name.category: _compared_row(tested)
        for name, tested in noise.slices.items()
        if name.category and not name.grader
    }
    if not rows:  # one category holds every case
        rows = {match.category: overall for match in comparison.gated}
    return rows | {None: overall}


def steady_row(noise: Assessment) -> Row | None:
    return _compared_row(noise.slices[STEADY]) if STEADY in noise.slices else None


def grader_rows(entries: list[CaseRun], noise: Assessment, overall: Row) -> dict[str, Row]:
    """Each grader's row, with the baseline's side where that was compared."""
    cases = defaultdict(list)
    for entry in entries:
        for name, scores in grader_scores(entry).items():
            cases[name].append(imputed(scores, None))
    rows = {name: _candidate_row(scores) for name, scores in sorted(cases.items())}
    blocks = reported_blocks(noise)
    for place, tested in noise.slices.items():
        if place.grader and not place.category:
            rows[place.grader] = _compared_row(tested)
        elif place.grader and place in blocks:
            rows[f"{place.grader} in {place.category}"] = _compared_row(tested)
    if len(rows) == 1:  # its score is the suite's
        return {name: replace(overall, rule=None, floor=None) for name in rows}
    return rows


def grader_scores(entry: CaseRun, counting: bool = False) -> dict[str, list[float | None]]:
    """Each grader's score on each trial. `counting` leaves out advisory judges."""
    scores = defaultdict(list)
    for trial in entry.trials:
        for grade in trial.grades:
            if grade.counts or not counting:
                scores[grade.grader].append(grade.score)
    return scores


def _compared_row(tested: Tested) -> Row:
    return Row(
        cases=tested.cases,
        candidate=tested.candidate,
        baseline=tested.baseline,
        change=tested.change,
        margin=tested.margin,
        rule=tested.rule,
        broke=tested.counts.broke,
        fixed=tested.counts.fixed,
        p_value=tested.p_value,
        level=tested.level,
        shift_p_value=tested.shift_p_value,
        shift_level=tested.shift_level,
    )


def _candidate_row(cases: Iterable[Sequence[float]]) -> Row:
    means = [fmean(scores) for scores in cases if scores]
    return Row(len(means), fmean(means) if means else None)
