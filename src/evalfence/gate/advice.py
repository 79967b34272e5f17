"""Warnings about what a good-looking verdict could hide."""

from collections.abc import Iterator

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.advice import (
    FailingCategory,
    MoreFailingCategories,
    ServedModelChanged,
    ThinCategories,
)
from evalfence.gate.findings.scores import FormatChanged
from evalfence.gate.noise.count_test import LEAST_NET_BROKEN
from evalfence.gate.verdict import Moved, Row, Verdict
from evalfence.records.findings import Finding

# The scores up to which a category fails, and from which the suite looks good.
_FAILING = 0.25
_GOOD = 0.7


def advise(comparison: Comparison, verdict: Verdict) -> Iterator[Finding]:
    yield from _hidden_failures(verdict)
    yield from _served_model(comparison)
    yield from _thin_categories(comparison, verdict)


def format_mismatch(moved: list[Moved]) -> Finding | None:
    """Names the graders, where most broken cases hold the right answer and so the format is the likelier cause."""
    broke = [case for case in moved if case.kind == "broke"]
    graders = [_grader_with_answer_inside(case) for case in broke]
    inside = [name for name in graders if name]
    if len(inside) < 2 or 3 * len(inside) < 2 * len(broke):
        return None
    return FormatChanged(sorted(set(inside)), len(inside), len(broke))


def _grader_with_answer_inside(case: Moved) -> str | None:
    return next((grade.grader for trial in case.after.trials for grade in trial.grades if grade.answer_inside), None)


def _hidden_failures(verdict: Verdict) -> Iterator[Finding]:
    def failing(row: Row) -> bool:
        return row.candidate is not None and max(row.candidate, row.baseline or 0) <= _FAILING

    overall = verdict.overall.candidate or 0
    rows = [(name, row) for name, row in verdict.categories.items() if failing(row)] if overall >= _GOOD else []
    for name, row in rows[:3]:
        yield FailingCategory(name, row.candidate or 0, row.baseline, row.cases, overall)
    if rows[3:]:
        yield MoreFailingCategories([name for name, _ in rows[3:]])


def _thin_categories(comparison: Comparison, verdict: Verdict) -> Iterator[Finding]:
    guarded = {entry.case.category for entry in comparison.candidate.cases if entry.case.critical}
    thin = []
    for name, row in verdict.categories.items():
        cannot_block = row.cases < LEAST_NET_BROKEN or (row.margin == 1 and not verdict.overall.fixed)
        if cannot_block and name not in guarded and not row.floor and row.cases < verdict.overall.cases:
            thin.append(name)
    if thin and comparison.policy.max_broken != 0:
        yield ThinCategories(thin)


def _served_model(comparison: Comparison) -> Iterator[Finding]:
    baseline = comparison.baseline
    if baseline is None or baseline.target.label != comparison.candidate.target.label:
        return
    old = baseline.served_models()
    new = [model for model in comparison.candidate.served_models() if model not in old]
    if old and new:
        yield ServedModelChanged(old, new)
