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
from evalfence.gate.subscores import subscores_of
from evalfence.gate.unscored import imputed
from evalfence.records.findings import Finding
from evalfence.records.names import fold
from evalfence.records.trials import CaseRun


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
    # Editing a case that failed is how a wrong reference is mended, so its other graders and fields are not at stake.
    removed = {entry.case.id for entry in matching.removed}
    at_stake = [entry for key, entry in gone.items() if key in removed or any(entry.scores())]
    lost = {SUITE: {key: entry.scores() for key, entry in gone.items()}}
    for entry in at_stake:
        for name, trials in subscores_of(entry, counting=True).items():
            if name in comparison.subscores:
                lost.setdefault(name, {})[entry.case.id] = imputed(trials, None)
    passing = [entry for key, entry in gone.items() if any(any(cases.get(key, ())) for cases in lost.values())]
    if not (passing and matching.shared):
        return
    scores = {name: _as_if_broken(comparison, name, gone, lost.get(name, {})) for name in comparison.gated_scores}
    touched = {SUITE, *(SliceName(category=matching.current_category(entry.case.category)) for entry in passing)}
    noise = assess_scores(strictness_of(comparison), scores)
    if noise.blocks or is_over_max_broken(comparison, noise) or _misses_a_floor(comparison, scores[SUITE], touched):
        in_part = not all(any(entry.scores()) for entry in passing)
        yield RemovalHidesDrop([entry.case.id for entry in passing], in_part)


def _as_if_broken(
    comparison: Comparison, score: SliceName, gone: dict[str, CaseRun], lost: dict[str, list[float]]
) -> list[Pair]:
    """One score of the shared cases, and of those that are gone as if they had failed. `lost` has their trials."""
    labels: dict[str, str] = {}
    for grader, found in case_labels(comparison.baseline.cases if comparison.baseline else []).items():
        if score in (SUITE, SliceName(grader)):
            labels |= found
    pairs = []
    for match in comparison.gated_scores[score]:
        if match.stored.case.id not in gone and not match.mended:
            pair = paired(comparison, match, match.before.scores(), match.after.scores())
            pair.label = labels.get(match.stored.case.id, "")
            pairs.append(pair)
    for key, trials in lost.items():
        case = gone[key].case
        category = comparison.matching.current_category(case.category)
        # The prefix keeps it apart from another case that now has its id.
        pair = Pair(f"\0{key}", category, trials, [0.0] * len(trials), len(trials), len(trials))
        pair.tags = sorted(set(map(fold, case.tags)))
        pair.label = labels.get(key, "")
        pairs.append(pair)
    return pairs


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
