"""The lowest scores that a suite, its categories and its graders may have."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import sqrt
from statistics import fmean

from msgspec import Struct

from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.limits import StillUnderFloor, UnderFloor
from evalfence.gate.findings.scores import names_of
from evalfence.gate.matching import Match
from evalfence.gate.noise.pairs import ROUNDING
from evalfence.gate.noise.slices import SliceName
from evalfence.gate.rerunnable import Rerunnable, trials_wanted
from evalfence.gate.unscored import Imputation, imputed
from evalfence.records.conversation import titles_of
from evalfence.records.names import fold
from evalfence.records.policy import Policy
from evalfence.records.run import by_category
from evalfence.records.trials import TRIALS, CaseRun, lowest_score

# Three standard errors of one trial, where a fifth of the cases are flaky.
_NEAR = 0.6


class Floor(Struct, frozen=True):
    """A `min_score`, and the candidate's cases that it is held against."""

    slice: SliceName
    min_score: float
    entries: list[CaseRun]
    missed_before: bool  # then it only warns: one accepted regression must not block every later change
    shared_only: bool = False  # the entries are only those that it had in the baseline

    def missed_by(self, score: float) -> bool:
        return _under(score, self.min_score)


def floor_reruns(comparison: Comparison, imputation: Imputation, rerunnable: Rerunnable) -> dict[str, int]:
    """The candidate's re-runs for each floor that is too near its score for one trial to settle."""
    wanted: dict[str, int] = {}
    for floor, means in _scored_floors(comparison, imputation):
        near = max(_NEAR / sqrt(len(means)), 1 / len(means))
        if abs(fmean(means.values()) - floor.min_score) <= near + ROUNDING and not floor.missed_before:
            wanted |= trials_wanted(floor.entries, TRIALS, rerunnable.candidate)
    return wanted


def floor_breaches(comparison: Comparison, imputation: Imputation) -> Iterator[Breach]:
    """The floors that are missed, at most one for each slice."""
    for floor, means in _scored_floors(comparison, imputation):
        score = fmean(means.values())
        if floor.missed_by(score):
            kind = StillUnderFloor if floor.missed_before else UnderFloor
            finding = kind(score, floor.min_score, len(means), floor.shared_only, **names_of(floor.slice))
            failing = [entry for entry in floor.entries if means.get(entry.case.id, 1) < 1]
            yield Breach(finding, "floor", [floor.slice], failing)


def _scored_floors(comparison: Comparison, imputation: Imputation) -> Iterator[tuple[Floor, dict[str, float]]]:
    """Each floor with its cases' mean scores by id, up to the first that a slice misses."""
    missed = set()
    for floor in floors(comparison):
        means = {}
        for entry in floor.entries:
            scores = imputed(_scores(entry, floor.slice), imputation.after)
            if scores:
                means[entry.case.id] = fmean(scores)
        if means and floor.slice not in missed:
            yield floor, means
            if floor.missed_by(fmean(means.values())):
                missed.add(floor.slice)


def floors(comparison: Comparison) -> Iterator[Floor]:
    """Every floor that applies: on the whole suite, on each category and then on each grader."""
    policy = comparison.policy
    if not (policy.min_score or policy.categories or policy.graders):
        return
    stored = _stored_by_category(comparison)
    shared = _shared_by_category(comparison)
    gated = comparison.gated_entries
    groups = {
        SliceName(category=name): entries for name, entries in [(None, gated), *sorted(by_category(gated).items())]
    }
    groups |= {SliceName(grader): gated for grader in policy.graders}
    for name, entries in groups.items():
        min_score = floor_of(policy, name)
        if not min_score:
            continue
        category = name.category
        had_it = (floor_of(comparison.old_policy, name) or 0) >= min_score
        old_entries = stored[None if category is None else fold(category)]
        if name.grader:  # only the regraded outputs have scores under its present name
            old_entries = [match.before for match in comparison.gated]
        missed_before = had_it and _under(_mean(old_entries, name), min_score)
        yield Floor(name, min_score, entries, missed_before)

        # Adding easy cases, or moving broken ones elsewhere, must not lift a changed target over a floor.
        matches = shared[category]
        kept = [match.after for match in matches]
        moved_away = category is not None and any(entry.case.category != category for entry in kept)
        regrouped = moved_away or len(kept) != len(entries)
        if matches and regrouped and not _under(_mean((match.before for match in matches), name), min_score):
            yield Floor(name, min_score, kept, missed_before, shared_only=True)


def floor_of(policy: Policy, name: SliceName) -> float | None:
    if name == SliceName(category=name.category):
        return policy.floor(name.category)
    if name.grader and name == SliceName(name.grader):
        return policy.grader_floor(name.grader)
    return None


def _scores(entry: CaseRun, name: SliceName) -> list[float | None]:
    """The case's trials on the slice's score."""
    if name.grader is None:
        return [trial.score for trial in entry.trials]
    titles = titles_of(name.grader, entry.case)
    trials = [[grade for grade in trial.grades if grade.grader in titles] for trial in entry.trials]
    return [lowest_score(grades) for grades in trials if grades]


def _mean(entries: Iterable[CaseRun], name: SliceName) -> float | None:
    scored = [imputed(_scores(entry, name), None) for entry in entries]
    means = [fmean(scores) for scores in scored if scores]
    return fmean(means) if means else None


def _under(score: float | None, min_score: float) -> bool:
    return score is not None and score < min_score - ROUNDING


def _stored_by_category(comparison: Comparison) -> defaultdict[str | None, list[CaseRun]]:
    """The baseline's cases by today's folded category. One that was split off has the cases that came to it."""
    stored = comparison.baseline.cases if comparison.baseline else []
    entries = [entry for entry in stored if entry.case.id not in comparison.quarantine]
    groups: defaultdict[str | None, list[CaseRun]] = defaultdict(list, {None: entries})
    for name, group in by_category(entries).items():
        groups[fold(comparison.matching.current_category(name))] += group
    known = set(groups)
    for match in comparison.matching.shared:
        category = match.after.case.category
        if category != match.category and fold(category) not in known:
            groups[fold(category)].append(match.stored)
    return groups


def _shared_by_category(comparison: Comparison) -> defaultdict[str | None, list[Match]]:
    """The shared cases by their category in the baseline. Empty unless the target changed."""
    shared = comparison.gated if comparison.target_changed else []
    groups: defaultdict[str | None, list[Match]] = defaultdict(list, {None: shared})
    for match in shared:
        groups[match.category].append(match)
    return groups
