"""What a pull request did to the eval itself, and which of that needs accepting."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings import changes as found
from evalfence.gate.floors import floors
from evalfence.gate.matching import Match
from evalfence.gate.regrading import review_grading
from evalfence.gate.strictness import overruled
from evalfence.records.findings import Finding
from evalfence.records.names import fold
from evalfence.records.run import GraderInfo, Run
from evalfence.records.trials import UNCATEGORIZED, CaseRun

_TRUST = (None, "advisory", "unchecked", "calibrated")
# These follow a change of format, and leave what a grader demands as it was.
_WHERE_IT_READS = ("name", "field", "extract")


def review_changes(comparison: Comparison) -> None:
    """Call it once, after the baseline's outputs have been graded by the candidate's graders."""
    baseline, matching, findings = comparison.baseline, comparison.matching, comparison.findings
    if looser := overruled(comparison.policy, comparison.candidate.policy):
        findings.append(found.GateLoosened(looser))
    if baseline is None:
        return
    changes = comparison.changes
    changes.added = [entry.case.id for entry in matching.added]
    changes.removed = [entry.case.id for entry in matching.removed]
    changes.edited = [after.case.id for _, after in matching.edited]
    findings += _renames(matching.like)
    # Before any stored score is put back, while a regraded one still shows that the case asks for something else.
    matching.rewritten = list(filter(_rewritten, matching.like))
    review_grading(comparison)
    survivors = [*((match.stored, match.after) for match in matching.like), *matching.edited]
    findings += _lost_categories(comparison, baseline)
    findings += _lost_critical_cases(comparison, survivors)
    findings += _lost_graders(baseline, comparison.candidate, survivors)
    if not matching.like:
        findings.append(found.NoSharedCases())
    elif 2 * len(matching.like) < len(baseline.cases):
        findings.append(found.FewSharedCases(len(matching.like), len(baseline.cases)))


def hidden_by_removal(comparison: Comparison) -> Iterator[Finding]:
    """Deleting or rewriting the cases that a change breaks must not get it through."""
    matching = comparison.matching
    gone = {entry.case.id: entry for entry in (*matching.removed, *matching.redefined())}
    passing = [entry for entry in gone.values() if any(entry.scores())]
    if not (passing and matching.like and comparison.target_changed):
        return
    kept = [
        (match.id, match.category, match.before.scores(), match.after.scores())
        for match in matching.like
        if match.stored.case.id not in gone
    ]
    lost = [
        (f"\0{key}", matching.present_name(entry.case.category), entry.scores(), [0.0] * len(entry.scores()))
        for key, entry in gone.items()
    ]
    scores: defaultdict[str | None, list[float]] = defaultdict(list)
    for _, category, _, after in kept + lost:
        for name in (None, category) if after else ():
            scores[name].append(sum(after) / len(after))
    touched = {None, *(matching.present_name(entry.case.category) for entry in passing)}
    under_a_floor = any(
        floor.missed_by(sum(means) / len(means))
        for floor in floors(comparison)
        if floor.category in touched and not floor.missed_before and (means := scores[floor.category])
    )
    if under_a_floor or comparison.settled(kept + lost).blocks:
        yield found.RemovalHidesDrop([entry.case.id for entry in passing])


def hidden_by_crashes(comparison: Comparison) -> Iterator[Finding]:
    """A base that crashes for want of an untracked file scores too low, and would excuse a regression."""
    like = comparison.matching.like if comparison.baseline_improvised else []
    crashed = {match.id for match in like if not match.before.first_output() and match.after.first_output()}

    def had_it_passed(match: Match) -> list[float]:
        return [1.0] * len(match.before.trials) if match.id in crashed else match.before.scores()

    sides = ((match.id, match.category, had_it_passed(match), match.after.scores()) for match in like)
    if crashed and comparison.settled(sides).blocks:
        yield found.BaseCrashesHideDrop(sorted(crashed))


def _rewritten(match: Match) -> bool:
    """A case's own graders, and metadata that a grader reads, say what is right as much as `expected` does."""
    old, new = match.stored.case, match.after.case
    if old.metadata != new.metadata and match.stored.scores() != match.before.scores():
        return True
    return old.graders != new.graders and any(_demand(own) not in map(_demand, new.graders) for own in old.graders)


def _demand(grader: dict[str, Any]) -> dict[str, Any]:
    return {setting: value for setting, value in grader.items() if setting not in _WHERE_IT_READS}


def _renames(like: list[Match]) -> Iterator[Finding]:
    if renamed := [match.id for match in like if match.stored.case.id != match.id]:
        yield found.CasesRenamed(renamed)
    moves = Counter((match.stored.case.category, match.after.case.category) for match in like)
    for (old, new), count in sorted(moves.items()):
        if fold(old) != fold(new):
            yield found.CasesRecategorized(count, old, new)


def _lost_categories(comparison: Comparison, baseline: Run) -> Iterator[Finding]:
    categories = {entry.case.category for entry in baseline.cases} - {UNCATEGORIZED}
    if gone := sorted(name for name in categories if fold(name) not in comparison.matching.categories):
        yield found.CategoriesRemoved(gone)


def _lost_critical_cases(comparison: Comparison, survivors: list[tuple[CaseRun, CaseRun]]) -> Iterator[Finding]:
    gone = [entry.case.id for entry in comparison.matching.removed if entry.case.critical]
    gone += [old.case.id for old, new in survivors if old.case.critical and not new.case.critical]
    if gone:
        yield found.CriticalRemoved(gone)
    edited = [old.case.id for old in comparison.matching.redefined() if old.case.critical]
    if edited and comparison.target_changed:
        yield found.CriticalEdited(edited)


def _lost_graders(baseline: Run, candidate: Run, survivors: list[tuple[CaseRun, CaseRun]]) -> Iterator[Finding]:
    removed, distrusted, affected = set(), set(), 0
    for (old_keys, new_keys), cases in Counter((old.graders, new.graders) for old, new in survivors).items():
        heirs = list(_heirs({k: baseline.graders[k] for k in old_keys}, {k: candidate.graders[k] for k in new_keys}))
        if lost := {old.name for old, heir in heirs if heir is None and old.counts}:
            removed |= lost
            affected += cases
        distrusted |= {
            (old.name, str(old.trust), str(heir.trust))
            for old, heir in heirs
            if heir and heir.trust and _TRUST.index(heir.trust) < _TRUST.index(old.trust)
        }
    if removed:
        yield found.GradersRemoved(sorted(removed), affected)
    if distrusted:
        yield found.TrustLowered(sorted(distrusted))


def _heirs(old: dict[str, GraderInfo], new: dict[str, GraderInfo]) -> Iterator[tuple[GraderInfo, GraderInfo | None]]:
    """Each of a case's old graders, with the new one of its role that takes its place."""
    spare = {key: info for key, info in new.items() if key not in old}
    yield from ((info, new[key]) for key, info in old.items() if key in new)
    names = {info.name for info in spare.values()}
    # Those that kept their name choose first, so that the one reported as lost is the one that went.
    for info in sorted((old[key] for key in old if key not in new), key=lambda i: (i.name not in names, not i.counts)):
        likeness = {
            key: (heir.name == info.name, heir.trust == info.trust)
            for key, heir in spare.items()
            if heir.role == info.role
        }
        yield info, spare.pop(max(likeness, key=likeness.__getitem__)) if likeness else None
