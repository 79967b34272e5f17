"""Regressions that the shared cases cannot show, since the cases that held them were removed."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from evalfence.gate.assessment import assess_scores, paired, strictness_of
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.changes import RemovalHidesDrop
from evalfence.gate.floors import floors
from evalfence.gate.labels import case_labels
from evalfence.gate.lone_breaks import is_over_max_broken
from evalfence.gate.noise.pairs import Pair
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.records.findings import Finding
from evalfence.records.names import fold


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
        paired(comparison, match, match.before.scores(), match.after.scores())
        for match in comparison.gated
        if match.stored.case.id not in gone and not match.mended
    ]
    stored_ids = {match.id: match.stored.case.id for match in comparison.gated}
    labels: dict[str, str] = {}
    for found in case_labels(comparison.baseline.cases if comparison.baseline else []).values():
        labels |= found
    for pair in cases:
        pair.label = labels.get(stored_ids[pair.id], "")
    for key, entry in gone.items():
        category = matching.current_category(entry.case.category)
        failures = [0.0] * len(entry.scores())
        # The prefix keeps it apart from another case that now has its id.
        pair = Pair(f"\0{key}", category, entry.scores(), failures, len(failures), len(failures))
        pair.tags = sorted(set(map(fold, entry.case.tags)))
        pair.label = labels.get(key, "")
        cases.append(pair)
    touched = {SUITE, *(SliceName(category=matching.current_category(entry.case.category)) for entry in passing)}
    noise = assess_scores(strictness_of(comparison), {SUITE: cases})
    if noise.blocks or is_over_max_broken(comparison, noise) or _misses_a_floor(comparison, cases, touched):
        yield RemovalHidesDrop([entry.case.id for entry in passing])


def _misses_a_floor(comparison: Comparison, cases: list[Pair], touched: set[SliceName]) -> bool:
    """Whether these scores would newly miss the floor of one of the touched slices."""
    means = defaultdict(list)
    for case in cases:
        if case.after:
            means[SUITE].append(fmean(case.after))
            means[SliceName(category=case.category)].append(fmean(case.after))
    return any(
        floor.missed_by(fmean(means[floor.slice]))
        for floor in floors(comparison)
        if floor.slice in touched and means[floor.slice] and not floor.missed_before
    )
