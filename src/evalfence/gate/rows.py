"""The scores of the whole suite, of each category and of each grader."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from evalfence.gate.comparison import Comparison, Reading, filled, trial_scores
from evalfence.gate.matching import Match
from evalfence.gate.noise.types import Pair, Slice
from evalfence.gate.verdict import Row
from evalfence.records.trials import CaseRun


def paired(comparison: Comparison, reading: Reading) -> list[Pair]:
    pairs = []
    for match in comparison.matching.like:
        old, new = trial_scores(match.before, reading.before), trial_scores(match.after, reading.after)
        if old and new:
            pairs.append(_pair(comparison, match, old, new))
    return pairs


def paired_by_grader(comparison: Comparison, reading: Reading) -> dict[str, list[Pair]]:
    """Empty with one grader, whose slice would be the whole suite."""
    slices = defaultdict(list)
    if any(len(match.after.graders) > 1 for match in comparison.matching.like):
        for match in comparison.matching.like:
            before, after = grader_scores(match.before, counting=True), grader_scores(match.after, counting=True)
            for name in sorted(before.keys() & after.keys()):
                old, new = filled(before[name], reading.before), filled(after[name], reading.after)
                if old and new:
                    slices[name].append(_pair(comparison, match, old, new))
    return dict(sorted(slices.items()))


def _pair(comparison: Comparison, match: Match, old: list[float], new: list[float]) -> Pair:
    before, after = match.before, match.after
    # A side with a trial left out is not run further here: the count asked for would not be the count got.
    old_limit = comparison.before_limit(before) if len(old) == len(before.trials) else len(old)
    new_limit = comparison.after_limit(after) if len(new) == len(after.trials) else len(new)
    return Pair(match.id, match.category, old, new, old_limit, new_limit)


def grader_scores(entry: CaseRun, counting: bool = False) -> dict[str, list[float | None]]:
    scores = defaultdict(list)
    for trial in entry.trials:
        for grade in trial.grades:
            if grade.counts or not counting:
                scores[grade.grader].append(grade.score)
    return scores


def compared_row(row: Slice) -> Row:
    return Row(row.cases, row.candidate, row.baseline, row.change, row.margin, row.rule)


def lone_row(cases: Iterable[Sequence[float]]) -> Row:
    means = [fmean(scores) for scores in cases if scores]
    return Row(len(means), fmean(means) if means else None)


def lone_grader_rows(entries: Iterable[CaseRun]) -> dict[str, Row]:
    cases = defaultdict(list)
    for entry in entries:
        for name, scores in grader_scores(entry).items():
            cases[name].append(filled(scores, None))
    return {name: lone_row(scores) for name, scores in sorted(cases.items())}
