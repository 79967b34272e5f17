"""Reviews what the candidate's graders made of the baseline's stored outputs."""

from collections import defaultdict
from collections.abc import Iterator
from math import fsum

from evalfence.gate.assessment import assess_scores, paired, strictness_of
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.changes import (
    GradersChanged,
    GradersLoosened,
    GradersStricter,
    StoredScoresKept,
)
from evalfence.gate.findings.scores import names_of
from evalfence.gate.matching import Match
from evalfence.gate.noise.pairs import Pair
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.gate.subscores import subscores_of
from evalfence.gate.unscored import imputed
from evalfence.records.findings import Finding
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Trial

# A grader edit that spares no more than this share of what passed is grading another format.
_SPARED = 0.1


def review_grading(comparison: Comparison) -> Comparison:
    """Returns the comparison with findings on its new graders, and with the stored scores that must stand."""
    comparison = comparison.with_findings(_new_graders(comparison))
    if all(_grades(match.stored) == _grades(match.before) for match in comparison.matching.shared):
        return comparison
    unreadable = []
    if any(_grading_edited(match, comparison) for match in comparison.matching.shared):
        comparison = comparison.with_findings(_loosening(comparison))
        unreadable = _unreadable(comparison)
    if unreadable:
        comparison = comparison.with_baseline_cases(map(_with_stored_scores, unreadable))
        comparison = comparison.with_findings([StoredScoresKept(len(unreadable))])
    if any(map(_lowered, comparison.matching.shared)):
        comparison = comparison.with_findings([GradersStricter()])
    return comparison


def _grading_edited(match: Match, comparison: Comparison) -> bool:
    """Whether the project grades the case differently. If it does not, only a new evalfence can have moved a grade."""
    if not match.same_graders or match.stored.case.metadata != match.after.case.metadata:
        return True
    # The project's own code can change in a file or a package that its fingerprint does not cover.
    graders = [comparison.candidate.graders[key] for key in match.after.graders]
    own = [SliceName(grader.name) for grader in graders if grader.role in ("python", "node")]
    stored = subscores_of(match.stored, counting=True)
    regraded = subscores_of(match.before, counting=True)
    return any(stored.get(name) != regraded.get(name) for name in own)


def _grades(entry: CaseRun) -> list[float | None]:
    return [grade.score for trial in entry.trials for grade in trial.grades] + [t.score for t in entry.trials]


def _new_graders(comparison: Comparison) -> Iterator[Finding]:
    known = comparison.baseline.graders if comparison.baseline else {}
    used = {key for match in comparison.matching.shared for key in match.before.graders}
    names = sorted({comparison.candidate.graders[key].name for key in used - known.keys()})
    if names:
        yield GradersChanged(names)


def _loosening(comparison: Comparison) -> Iterator[Finding]:
    """Blocks if the new graders lift the baseline's own outputs by more than noise.

    It puts the regraded scores on the baseline's side of the noise rules, so that a rise reads as a drop.
    """
    scores = defaultdict(list)
    for match in comparison.matching.shared:
        # A score that rose for want of an uncompared grader was not lifted by a looser one.
        regraded = match.stored if match.uncompared else match.before
        scores[SUITE].append(paired(comparison, match, regraded.scores(), match.stored.scores()))
        for name, pair in _regraded_and_stored(comparison, match).items():
            scores[name].append(pair)
    lifted = assess_scores(strictness_of(comparison), scores).blocking
    if lifted:
        name, tested = next(iter(lifted.items()))
        yield GradersLoosened(tested.candidate, tested.baseline, tested.cases, **names_of(name))


def _regraded_and_stored(comparison: Comparison, match: Match) -> dict[SliceName, Pair]:
    """Each subscore, new and old, for the baseline's outputs on one case."""
    stored = subscores_of(match.stored, counting=True)
    regraded = subscores_of(match.before, counting=True)
    if _shortfall(match.before) >= _shortfall(match.stored):
        regraded = stored  # unnamed graders of one type trade names when they are reordered
    return {
        name: paired(comparison, match, imputed(regraded[name], None), imputed(stored[name], None), name)
        for name in stored.keys() & regraded.keys() & comparison.subscores.keys()
    }


def _shortfall(entry: CaseRun) -> float:
    """How far the counting grades fall short of passing, in all."""
    grades = [grade for trial in entry.trials for grade in trial.grades if grade.counts]
    return fsum(1 - grade.score for grade in grades if grade.score is not None)


def _with_stored_scores(match: Match) -> CaseRun:
    """The baseline's side as it was recorded. It is not run further, since new trials would be regraded."""
    return replace(match.before, trials=list(match.stored.trials), trial_limit=len(match.stored.trials))


def _unreadable(comparison: Comparison) -> list[Match]:
    """The cases whose stored outputs are in a format that the new graders cannot read.

    Those are no failures, or any change of format would look like a gain.
    """
    shared = comparison.matching.shared
    if _total(match.before for match in shared) < _SPARED * _total(match.stored for match in shared):
        return shared  # also where the target is the same: a gate that nothing can pass would see no drop again
    changed = [match for match in shared if not match.same_first_output]
    found = [match for match in changed if any(map(_crashed_a_grader, match.before.trials))]
    if comparison.target_changed:
        found += filter(_only_now_readable, changed)
    return list({match.id: match for match in found}.values())


def _crashed_a_grader(trial: Trial) -> bool:
    return any(grade.counts and grade.score is None and not grade.readable for grade in trial.grades)


def _only_now_readable(match: Match) -> bool:
    """Whether the graders read the new outputs and not the old. One that was merely added makes a new demand."""
    only_added = set(match.stored.graders) <= set(match.after.graders)
    return _readable(match.after) and not _readable(match.before) and not only_added


def _readable(entry: CaseRun) -> bool:
    return all(grade.readable for trial in entry.trials for grade in trial.grades if grade.counts)


def _lowered(match: Match) -> bool:
    return (match.before.score() or 0) < (match.stored.score() or 0)


def _total(entries: Iterator[CaseRun]) -> float:
    return sum(entry.score() or 0 for entry in entries)
