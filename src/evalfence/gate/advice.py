"""Warnings about what a good-looking verdict could hide."""

from collections.abc import Iterator

from evalfence.gate.comparison import Comparison, first_blocking
from evalfence.gate.noise.sensitivity import cases_to_protect
from evalfence.gate.verdict import Moved, Row, Verdict
from evalfence.records.wording import agreeing, counted, named, percent, points

_FAILING, _GOOD = 0.25, 0.7
# The fewest cases whose 95% interval, were they all to fail, lies under one half.
_CASES_TO_TELL = 5
_STEEP_DROP = 0.25


def advise(comparison: Comparison, verdict: Verdict) -> Iterator[str]:
    yield from _too_few_cases(verdict)
    yield from _hidden_failures(verdict)
    yield from _slow_decline(comparison, verdict)
    yield from _served_model(comparison)
    yield from _thin_categories(comparison, verdict)


def format_mismatch(moved: list[Moved]) -> str | None:
    """Where most broken cases hold the right answer, the grader is the likelier culprit."""
    broke = [case for case in moved if case.kind == "broke"]
    graders = [_grader_with_answer_inside(case) for case in broke]
    inside = [name for name in graders if name]
    if len(inside) < 2 or 3 * len(inside) < 2 * len(broke):
        return None
    names = sorted(set(inside))
    return (
        f"The output's format changed and the {agreeing(len(names), 'grader', 'graders')} {named(names)} "
        f"did not follow: {len(inside):,} of "
        f"{counted(len(broke), 'broken case')} have the right answer inside them. "
        "Give the grader a `field` or an `extract` pattern, or restore the format."
    )


def _grader_with_answer_inside(case: Moved) -> str | None:
    return next((grade.grader for trial in case.after.trials for grade in trial.grades if grade.answer_inside), None)


def _too_few_cases(verdict: Verdict) -> Iterator[str]:
    row = verdict.overall
    if verdict.verdict == "allow" and row.change and row.change < -_STEEP_DROP:
        yield (
            f"On {counted(row.cases)}, even a drop of {points(row.change)} could be chance. "
            "Add cases, mark some `critical`, or set `gate.min_score`."
        )


def _hidden_failures(verdict: Verdict) -> Iterator[str]:
    def failing(row: Row) -> bool:
        return row.candidate is not None and max(row.candidate, row.baseline or 0) <= _FAILING

    overall = verdict.overall.candidate or 0
    rows = [(name, row) for name, row in verdict.categories.items() if failing(row)] if overall >= _GOOD else []
    for name, row in rows[:3]:
        sides = "" if row.baseline is None else " here and fails in the baseline too"
        too_few = row.cases < _CASES_TO_TELL
        more = f" It needs {_CASES_TO_TELL} cases or more for its score to mean much." if too_few else ""
        yield (
            f"`{name}` scores {percent(row.candidate or 0)} on {counted(row.cases)}{sides}, "
            f"behind an overall {percent(overall)}.{more}"
        )
    if rows[3:]:
        yield f"Failing as well: {named(name for name, _ in rows[3:])}."
    if verdict.overall.candidate == 0 and not verdict.overall.baseline:
        yield "No case passes, so the gate cannot see anything get worse. Check the target and the graders."


def _thin_categories(comparison: Comparison, verdict: Verdict) -> Iterator[str]:
    policy = comparison.policy
    needed = cases_to_protect([row.cases for row in verdict.categories.values()], policy.alpha)
    guarded = {entry.case.category for entry in comparison.candidate.cases if entry.case.critical}
    thin = [
        name
        for name, row in verdict.categories.items()
        if row.cases < needed and name not in guarded and not policy.floor(name) and row.cases < verdict.overall.cases
    ]
    if thin:
        yield (
            f"Too thin to protect: {named(thin)}. A category needs {counted(needed)} here before losing all of them "
            "reliably blocks. Add cases, or mark them `critical`."
        )


def _slow_decline(comparison: Comparison, verdict: Verdict) -> Iterator[str]:
    reference = comparison.baseline and comparison.baseline.reference
    if not reference or verdict.verdict != "allow":
        return
    like = [match for match in comparison.matching.like if match.graded_alike]
    since = comparison.settled(
        (match.id, match.category, match.stored.reference, match.after.scores()) for match in like
    )
    if blocking := first_blocking(since):
        where, row = blocking
        commit = f" (`{reference.commit[:7]}`)" if reference.commit else ""
        yield (
            f"Slow decline: small drops since {reference.created:%Y-%m-%d}{commit} add up to {points(row.change)} "
            f"{where}, from {percent(row.baseline)} to {percent(row.candidate)} on {counted(row.cases)}, "
            "which is more than noise."
        )


def _served_model(comparison: Comparison) -> Iterator[str]:
    baseline, candidate = comparison.baseline, comparison.candidate
    if baseline and baseline.target.label == candidate.target.label:
        before, after = baseline.served_models(), candidate.served_models()
        if before and (new := [model for model in after if model not in before]):
            yield f"The served model changed from {named(before)} to {named(new)}, though the config names the same."
