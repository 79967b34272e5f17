"""Reviews what a change did to the eval itself: to its gate, its cases and its graders."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.changes import (
    CasesRecategorized,
    CasesRenamed,
    CategoriesRemoved,
    CriticalEdited,
    CriticalRemoved,
    FewSharedCases,
    GateLoosened,
    NoSharedCases,
    TestsEdited,
)
from evalfence.gate.lost_graders import lost_graders
from evalfence.gate.matching import Match, Matching, drops_checks
from evalfence.gate.quarantine import newly_quarantined
from evalfence.gate.regrading import review_grading
from evalfence.gate.scorers import changed_scorers
from evalfence.gate.strictness import overruled
from evalfence.records.findings import Finding
from evalfence.records.names import fold
from evalfence.records.run import FORMAT_SETTINGS, Run
from evalfence.records.structs import replace
from evalfence.records.trials import UNCATEGORIZED


def review_changes(comparison: Comparison) -> Comparison:
    """Returns the comparison with findings on each change to the eval, and with the baseline's scores settled.

    Call it once, after the baseline's outputs have been graded by the candidate's graders.
    """
    applied = overruled(comparison.policy, comparison.candidate.policy)
    if applied:
        comparison = comparison.with_findings([GateLoosened(applied)])
    baseline = comparison.baseline
    if baseline is None:
        return comparison

    # Before any stored score is put back, while a regraded one still shows that the case asks for something else.
    rewritten = [match.stored for match in comparison.matching.shared if _is_rewritten(match)]
    comparison = replace(comparison, matching=replace(comparison.matching, rewritten=rewritten))
    comparison = comparison.with_findings(_renames(comparison.matching.shared))
    edited_tests = [entry.case.id for entry in rewritten if entry.origin]
    if edited_tests:
        comparison = comparison.with_findings([TestsEdited(edited_tests)])
    comparison = review_grading(comparison)
    matching = comparison.matching
    return comparison.with_findings(
        [
            *_lost_categories(baseline, matching),
            *_lost_critical_cases(matching, comparison.target_changed),
            *lost_graders(baseline, comparison.candidate, matching.kept()),
            *changed_scorers(baseline, comparison.candidate),
            *newly_quarantined(comparison),
            *_little_overlap(baseline, comparison.gated),
        ]
    )


def _is_rewritten(match: Match) -> bool:
    """Whether the case's own graders or test, or metadata that a grader reads, now ask for another answer."""
    if drops_checks(match.stored, match.after):
        return True
    old = match.stored.case
    new = match.after.case
    if old.metadata != new.metadata and match.stored.scores() != match.before.scores():
        return True
    if old.graders == new.graders:
        return False
    demands = [_demand(grader) for grader in new.graders]
    return any(_demand(grader) not in demands for grader in old.graders)


def _demand(grader: dict[str, Any]) -> dict[str, Any]:
    return {setting: value for setting, value in grader.items() if setting not in ("name", *FORMAT_SETTINGS)}


def _renames(shared: list[Match]) -> Iterator[Finding]:
    renamed = [match.id for match in shared if match.stored.case.id != match.id]
    if renamed:
        yield CasesRenamed(renamed)
    moves = Counter((match.stored.case.category, match.after.case.category) for match in shared)
    for (old, new), count in sorted(moves.items()):
        if fold(old) != fold(new):
            yield CasesRecategorized(count, old, new)


def _lost_categories(baseline: Run, matching: Matching) -> Iterator[Finding]:
    categories = {entry.case.category for entry in baseline.cases} - {UNCATEGORIZED}
    # A test's category follows from its file, class or markers, so moving tests together loses nothing.
    categories -= {stored.case.category for stored, _ in matching.kept() if stored.origin}
    gone = sorted(name for name in categories if fold(name) not in matching.categories)
    if gone:
        yield CategoriesRemoved(gone)


def _lost_critical_cases(matching: Matching, target_changed: bool) -> Iterator[Finding]:
    gone = [entry.case.id for entry in matching.removed if entry.case.critical]
    gone += [old.case.id for old, new in matching.kept() if old.case.critical and not new.case.critical]
    if gone:
        yield CriticalRemoved(gone)
    edited = [old.case.id for old in matching.redefined() if old.case.critical]
    if edited and target_changed:
        yield CriticalEdited(edited)


def _little_overlap(baseline: Run, gated: list[Match]) -> Iterator[Finding]:
    if not gated:
        yield NoSharedCases()
    elif 2 * len(gated) < len(baseline.cases):
        yield FewSharedCases(len(gated), len(baseline.cases))
