"""Warnings about what a good-looking verdict could hide."""

from collections.abc import Iterator

from evalfence.gate.assessment import PairedScores, assess_scores, first_blocking
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.advice import (
    FailingCategory,
    MoreFailingCategories,
    NothingPasses,
    ServedModelChanged,
    SlowDecline,
    ThinCategories,
    TooFewCases,
)
from evalfence.gate.findings.scores import FormatChanged
from evalfence.gate.noise.sensitivity import cases_to_protect
from evalfence.gate.verdict import Moved, Row, Verdict
from evalfence.records.findings import Finding

# The scores up to which a category fails, and from which the suite looks good.
_FAILING = 0.25
_GOOD = 0.7
_STEEP_DROP = 0.25


def advise(comparison: Comparison, verdict: Verdict) -> Iterator[Finding]:
    yield from _too_few_cases(verdict)
    yield from _hidden_failures(verdict)
    yield from _slow_decline(comparison, verdict)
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


def _too_few_cases(verdict: Verdict) -> Iterator[Finding]:
    row = verdict.overall
    if verdict.verdict == "allow" and row.change and row.change < -_STEEP_DROP:
        yield TooFewCases(row.cases, row.change)


def _hidden_failures(verdict: Verdict) -> Iterator[Finding]:
    def failing(row: Row) -> bool:
        return row.candidate is not None and max(row.candidate, row.baseline or 0) <= _FAILING

    overall = verdict.overall.candidate or 0
    rows = [(name, row) for name, row in verdict.categories.items() if failing(row)] if overall >= _GOOD else []
    for name, row in rows[:3]:
        yield FailingCategory(name, row.candidate or 0, row.baseline, row.cases, overall)
    if rows[3:]:
        yield MoreFailingCategories([name for name, _ in rows[3:]])
    if verdict.overall.candidate == 0 and not verdict.overall.baseline:
        yield NothingPasses()


def _thin_categories(comparison: Comparison, verdict: Verdict) -> Iterator[Finding]:
    policy = comparison.policy
    needed = cases_to_protect([row.cases for row in verdict.categories.values()], policy.alpha)
    guarded = {entry.case.category for entry in comparison.candidate.cases if entry.case.critical}
    thin = [
        name
        for name, row in verdict.categories.items()
        if row.cases < needed and name not in guarded and not policy.floor(name) and row.cases < verdict.overall.cases
    ]
    if thin:
        yield ThinCategories(thin, needed)


def _slow_decline(comparison: Comparison, verdict: Verdict) -> Iterator[Finding]:
    reference = comparison.baseline and comparison.baseline.reference
    if not reference or verdict.verdict != "allow":
        return
    cases = [
        PairedScores(match.id, match.category, match.stored.reference, match.after.scores())
        for match in comparison.matching.shared
        if match.same_graders
    ]
    blocking = first_blocking(assess_scores(comparison.policy, cases))
    if blocking:
        scope, name, row = blocking
        date = f"{reference.created:%Y-%m-%d}"
        yield SlowDecline(date, reference.commit, scope, name, row.baseline, row.candidate, row.cases)


def _served_model(comparison: Comparison) -> Iterator[Finding]:
    baseline = comparison.baseline
    if baseline is None or baseline.target.label != comparison.candidate.target.label:
        return
    old = baseline.served_models()
    new = [model for model in comparison.candidate.served_models() if model not in old]
    if old and new:
        yield ServedModelChanged(old, new)
