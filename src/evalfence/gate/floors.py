"""The lowest scores that a suite and its categories may have."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from evalfence.gate.comparison import Comparison
from evalfence.gate.matching import Match
from evalfence.gate.noise.evidence import ROUNDING
from evalfence.records.names import fold
from evalfence.records.run import by_category, mean_score
from evalfence.records.trials import CaseRun


@dataclass
class Floor:
    category: str | None  # None is the whole suite
    least: float
    entries: list[CaseRun]
    missed_before: bool = False  # then it only warns: one accepted regression must not block every later change
    shared_only: bool = False

    def missed_by(self, score: float | None) -> bool:
        return score is not None and score < self.least - ROUNDING


def floors(comparison: Comparison) -> Iterator[Floor]:
    policy, baseline, entries = comparison.policy, comparison.baseline, comparison.candidate.cases
    if not (policy.min_score or policy.categories):
        return
    stored, shared = _baseline_cases(comparison), _shared_cases(comparison)
    for category, members in [(None, entries), *sorted(by_category(entries).items())]:
        if not (least := policy.floor(category)):
            continue
        floor = Floor(category, least, members)
        if baseline and (comparison.old_policy.floor(category) or 0) >= least:
            floor.missed_before = floor.missed_by(mean_score(stored[category and fold(category)]))
        yield floor
        # Adding easy cases, or moving broken ones elsewhere, must not lift a changed target over a floor.
        like = shared[category]
        kept = [match.after for match in like]
        regrouped = len(kept) != len(members) or any(category not in (None, e.case.category) for e in kept)
        if like and regrouped and not floor.missed_by(mean_score(match.before for match in like)):
            yield Floor(category, least, kept, floor.missed_before, shared_only=True)


def _baseline_cases(comparison: Comparison) -> defaultdict[str | None, list[CaseRun]]:
    """By folded category. One that was renamed or split off has the cases that came to it."""
    entries = comparison.baseline.cases if comparison.baseline else []
    groups: defaultdict[str | None, list[CaseRun]] = defaultdict(list, {None: entries})
    for name, group in by_category(entries).items():
        groups[fold(comparison.matching.present_name(name))] += group
    known = set(groups)
    for match in comparison.matching.like:
        if match.after.case.category != match.category and (name := fold(match.after.case.category)) not in known:
            groups[name].append(match.stored)
    return groups


def _shared_cases(comparison: Comparison) -> defaultdict[str | None, list[Match]]:
    like = comparison.matching.like if comparison.target_changed else []
    groups: defaultdict[str | None, list[Match]] = defaultdict(list, {None: like})
    for match in like:
        groups[match.category].append(match)
    return groups
