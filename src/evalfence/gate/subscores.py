"""A case's subscores: each grader's own score, and each field's. A loss on one must not hide behind another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from evalfence.gate.matching import Match
from evalfence.gate.noise.slices import SliceName
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, SubscoreHistory, Trial


def subscores_of(entry: CaseRun, counting: bool = False) -> dict[SliceName, list[float | None]]:
    """Each subscore on each trial that was graded. `counting` leaves out advisory graders."""
    scores: defaultdict[tuple[str, str | None], list[float | None]] = defaultdict(list)
    for trial in entry.trials:
        for grade in trial.grades:
            if grade.counts or not counting:
                scores[grade.grader, None].append(grade.score)
                for field, right in (grade.fields or {}).items():
                    scores[grade.grader, field].append(float(right))
    return {SliceName(grader, field=field): trials for (grader, field), trials in scores.items()}


def by_subscore(matches: Iterable[Match]) -> dict[SliceName, list[Match]]:
    """For each subscore that counts, the cases that have it on both sides, as if it were their only score."""
    subscores = defaultdict(list)
    for match in matches:
        for name, subscore in _split(match):
            subscores[name].append(subscore)
    # A suite's only grader gives the suite's own score, and a grader's only field gives the grader's.
    several_graders = len({name.grader for name in subscores}) > 1
    fields = defaultdict(list)
    for name in subscores:
        if name.field is not None:
            fields[name.grader].append(name)
    kept = [name for name in subscores if name.field is None and several_graders]
    kept += [name for names in fields.values() if len(names) > 1 for name in names]
    return {name: subscores[name] for name in sorted(kept, key=SliceName.order)}


def implied_history(entry: CaseRun, name: SliceName) -> SubscoreHistory:
    """What a case's own past says of a subscore's: where the case passed, so did every subscore."""
    always_passed = all(score == 1 for version in entry.history for score in version)
    passed_in_reference = all(score == 1 for score in entry.reference)
    reference = entry.reference if passed_in_reference else ()
    return SubscoreHistory(name.grader, name.field, reference, entry.history if always_passed else ())


def _split(match: Match) -> Iterator[tuple[SliceName, Match]]:
    sides = (match.stored, match.before, match.after)
    own = [[trial.score for trial in side.trials] for side in sides]
    stored, before, after = (subscores_of(side, counting=True) for side in sides)
    for name in before.keys() & after.keys():
        past = _past(match, name)
        scores = [stored.get(name, []), before[name], after[name]]
        if scores == own and (past.reference, past.history) == (match.stored.reference, match.stored.history):
            yield name, match  # as for most cases, which spares the copies
            continue
        old = replace(_scored(match.stored, scores[0]), reference=past.reference, history=past.history)
        new = _scored(match.after, after[name])
        yield name, replace(match, stored=old, before=_scored(match.before, before[name]), after=new)


def _past(match: Match, name: SliceName) -> SubscoreHistory:
    if not match.scored_alike:
        return SubscoreHistory(name.grader, name.field)
    for past in match.stored.subscores:
        if (past.grader, past.field) == (name.grader, name.field):
            return past
    return implied_history(match.stored, name)


def _scored(entry: CaseRun, scores: list[float | None]) -> CaseRun:
    output = entry.first_output()  # a trial with none would read as a crash
    return replace(entry, trials=[Trial(score, output) for score in scores])
