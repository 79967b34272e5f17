"""What the candidate's graders made of the baseline's stored outputs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from math import fsum

from evalfence.gate.comparison import Comparison, first_blocking
from evalfence.gate.findings.changes import (
    GradersChanged,
    GradersLoosened,
    GradersStricter,
    GradingChangedWithTarget,
    StoredScoresKept,
)
from evalfence.gate.matching import Match
from evalfence.gate.noise.types import Pair
from evalfence.gate.rows import grader_scores
from evalfence.records.findings import Finding
from evalfence.records.trials import CaseRun, Trial

# A grader edit that spares no more than this share of what passed is grading another format.
_SPARED = 0.1
# In fewer cases than this, a grader that is merely stricter could well fail a whole category.
_FEWEST_IN_CATEGORY = 5


def review_grading(comparison: Comparison) -> None:
    _name_new_graders(comparison)
    if any(_grades(match.stored) != _grades(match.before) for match in comparison.matching.like):
        comparison.findings += _loosening(comparison)
        _keep_unreadable_scores(comparison)


def _grades(entry: CaseRun) -> list[float | None]:
    return [grade.score for trial in entry.trials for grade in trial.grades] + [t.score for t in entry.trials]


def _name_new_graders(comparison: Comparison) -> None:
    known = comparison.baseline.graders if comparison.baseline else {}
    used = set().union(*{match.after.graders for match in comparison.matching.like})
    if names := sorted({comparison.candidate.graders[key].name for key in used - known.keys()}):
        comparison.findings.append(GradersChanged(names))
        if comparison.target_changed:
            comparison.findings.append(GradingChangedWithTarget(names))


def _loosening(comparison: Comparison) -> Iterator[Finding]:
    """The noise rules with the sides swapped, so that a rise blocks."""
    like, graders = comparison.matching.like, defaultdict(list)
    for match in (match for match in like if len(match.after.graders) > 1):
        stored, regraded = (grader_scores(side, counting=True) for side in (match.stored, match.before))
        if _shortfall(match.before) >= _shortfall(match.stored):
            regraded = stored  # unnamed graders of one type trade names when they are reordered
        for name in stored.keys() & regraded.keys():
            new, old = ([score for score in side[name] if score is not None] for side in (regraded, stored))
            if new and old:
                graders[name].append(Pair(match.id, match.category, new, old, len(new), len(old)))
    swapped = ((match.id, match.category, match.before.scores(), match.stored.scores()) for match in like)
    lift = comparison.settled(swapped, graders)
    if blocking := first_blocking(lift):
        scope, grader, row = blocking
        yield GradersLoosened(scope, grader, row.candidate, row.baseline, row.cases)


def _shortfall(entry: CaseRun) -> float:
    return fsum(1 - g.score for trial in entry.trials for g in trial.grades if g.counts and g.score is not None)


def _keep_unreadable_scores(comparison: Comparison) -> None:
    """Old outputs that a new grader cannot read are no failures, or any change of format would look like a gain."""
    like, notes = comparison.matching.like, comparison.findings
    if _total(match.before for match in like) < _SPARED * _total(match.stored for match in like):
        kept = like  # also where the target is the same: a gate that nothing can pass would see no drop again
    else:
        kept = _in_an_old_format(comparison)
    for match in kept:
        match.before.trials, match.before.trial_limit = list(match.stored.trials), len(match.stored.trials)
    if kept:
        notes.append(StoredScoresKept(len(kept)))
    if any(map(_lowered, like)):
        notes.append(GradersStricter())


def _in_an_old_format(comparison: Comparison) -> list[Match]:
    """A grader need not say that it cannot read an output: it may just fail every one of a kind."""
    changed = [match for match in comparison.matching.like if not _same_first_output(match)]
    found = [match for match in changed if any(map(_crashed_a_grader, match.before.trials))]
    if comparison.target_changed:
        found += filter(_only_now_readable, changed)
        found += _failed_wholesale(changed, lambda match: match.after.graders, 2)
        found += _failed_wholesale(changed, lambda match: match.category, _FEWEST_IN_CATEGORY)
    return list({match.id: match for match in found}.values())


def _crashed_a_grader(trial: Trial) -> bool:
    return any(grade.counts and grade.score is None and not grade.readable for grade in trial.grades)


def _only_now_readable(match: Match) -> bool:
    """What an added grader cannot read, while the others are as they were, fails a new demand."""
    only_added = set(match.stored.graders) <= set(match.after.graders)
    return _readable(match.after) and not _readable(match.before) and not only_added


def _readable(entry: CaseRun) -> bool:
    return all(grade.readable for trial in entry.trials for grade in trial.grades if grade.counts)


def _failed_wholesale(matches: list[Match], key: Callable[[Match], Hashable], fewest: int) -> Iterator[Match]:
    groups = defaultdict(list)
    for match in matches:
        groups[key(match)].append(match)
    for group in groups.values():
        passing = [match for match in group if match.stored.score()]
        if len(passing) < fewest or sum(not _lowered(match) for match in passing) > _SPARED * len(passing):
            continue
        # Partial credit for the old format differs from a lower scale in that the new outputs regain the old score.
        regained = sum((match.after.score() or 0) >= (match.stored.score() or 0) for match in passing)
        if regained > _SPARED * len(passing) or not _total(match.before for match in passing):
            yield from group


def _lowered(match: Match) -> bool:
    return (match.before.score() or 0) < (match.stored.score() or 0)


def _total(entries: Iterator[CaseRun]) -> float:
    return sum(entry.score() or 0 for entry in entries)


def _same_first_output(match: Match) -> bool:
    old, new = match.stored.first_output(), match.after.first_output()
    return old is not None and new is not None and (old.value, old.tool_calls) == (new.value, new.tool_calls)
