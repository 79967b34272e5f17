"""Regressions that the shared cases cannot show, since the cases that held them were removed."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from evalfence.gate.assessment import PairedScores, assess_scores, strictness_of
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.changes import RemovalHidesDrop
from evalfence.gate.floors import floors
from evalfence.gate.lone_breaks import is_over_max_broken
from evalfence.records.findings import Finding


def hidden_by_removal(comparison: Comparison) -> Iterator[Finding]:
    """Blocks if the removed and rewritten cases would have blocked, had they all broken.

    Deleting or rewriting the cases that a change breaks must not get it through. Nor must deleting them first and
    breaking them in the next pull request, so removed cases count even where the target is the same.
    """
    matching = comparison.matching
    redefined = matching.redefined() if comparison.target_changed else []
    gone = {entry.case.id: entry for entry in (*matching.removed, *redefined)}
    for key in comparison.old_policy.quarantine:
        gone.pop(key, None)
    passing = [entry for entry in gone.values() if any(entry.scores())]
    if not (passing and matching.shared):
        return
    cases = [
        PairedScores(match.id, match.category, match.before.scores(), match.after.scores(), match.inputs)
        for match in comparison.gated
        if match.stored.case.id not in gone and not match.mended
    ]
    for key, entry in gone.items():
        category = matching.current_category(entry.case.category)
        failures = [0.0] * len(entry.scores())
        # The prefix keeps it apart from another case that now has its id.
        cases.append(PairedScores(f"\0{key}", category, entry.scores(), failures))
    touched = {None, *(matching.current_category(entry.case.category) for entry in passing)}
    noise = assess_scores(strictness_of(comparison), cases)
    if noise.blocks or is_over_max_broken(comparison, noise) or _misses_a_floor(comparison, cases, touched):
        yield RemovalHidesDrop([entry.case.id for entry in passing])


def _misses_a_floor(comparison: Comparison, cases: list[PairedScores], categories: set[str | None]) -> bool:
    """Whether these scores would newly miss the floor of one of the categories. None is the whole suite."""
    means: defaultdict[str | None, list[float]] = defaultdict(list)
    for case in cases:
        if case.after:
            means[None].append(fmean(case.after))
            means[case.category].append(fmean(case.after))
    return any(
        floor.missed_by(fmean(means[floor.category]))
        for floor in floors(comparison)
        if floor.category in categories and means[floor.category] and not floor.missed_before
    )
