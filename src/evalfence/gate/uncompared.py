"""Graders that read a part of the reply which the baseline does not hold, such as a context that is new.

What they would make of the baseline is unknown, so they count on neither side of the comparison.
"""

from collections.abc import Iterator

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.changes import GradersNotCompared
from evalfence.gate.matching import Match
from evalfence.records.findings import Finding
from evalfence.records.structs import replace
from evalfence.records.trials import lowest_score


def uncompared_findings(comparison: Comparison) -> Iterator[Finding]:
    graders = [comparison.candidate.graders[key] for key in comparison.matching.uncompared]
    if graders and comparison.baseline:
        lacking = comparison.baseline.target.lacks(comparison.candidate.target)
        parts = {part for grader in graders for part in grader.parts if part in lacking}
        yield GradersNotCompared(sorted({grader.name for grader in graders}), sorted(parts))


def without_uncompared(comparison: Comparison) -> Comparison:
    """A copy whose shared cases are scored by the same graders on both sides. The candidate's own run stays whole."""
    if not comparison.matching.uncompared:
        return comparison
    shared = [_rescored(match, comparison) for match in comparison.matching.shared]
    return replace(comparison, matching=replace(comparison.matching, shared=shared))


def _rescored(match: Match, comparison: Comparison) -> Match:
    names = {comparison.candidate.graders[key].name for key in match.uncompared}
    trials = []
    for trial in match.after.trials:
        if trial.grades:
            grades = tuple(grade for grade in trial.grades if grade.grader not in names)
            trial = replace(trial, score=lowest_score(grades), grades=grades)
        trials.append(trial)
    return replace(match, after=replace(match.after, graders=match.before.graders, trials=trials))
