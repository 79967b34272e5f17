"""Finds graders that a change removes with no replacement or makes advisory, and judges whose trust it lowers."""

from collections import Counter
from collections.abc import Iterator

from evalfence.gate.findings.changes import GradersMadeAdvisory, GradersRemoved, TrustLowered
from evalfence.gate.matching import CasePair
from evalfence.records.findings import Finding
from evalfence.records.run import GraderInfo, Run

_TRUST_ORDER = ("advisory", "unchecked", "calibrated")


def lost_graders(baseline: Run, candidate: Run, cases: list[CasePair]) -> Iterator[Finding]:
    removed: set[str] = set()
    affected_cases = 0
    made_advisory: set[str] = set()
    lowered: set[tuple[str, str, str]] = set()
    for (old_keys, new_keys), count in Counter((old.graders, new.graders) for old, new in cases).items():
        old_graders = {key: baseline.graders[key] for key in old_keys}
        new_graders = {key: candidate.graders[key] for key in new_keys}
        lost = set()
        for key, new in replacements(old_graders, new_graders):
            old = old_graders[key]
            if new is None:
                if old.counts:
                    lost.add(old.name)
            elif old.trust and new.trust and _TRUST_ORDER.index(new.trust) < _TRUST_ORDER.index(old.trust):
                lowered.add((old.name, old.trust, new.trust))
            elif old.counts and not new.counts:
                made_advisory.add(old.name)
        if lost:
            removed |= lost
            affected_cases += count
    if removed:
        yield GradersRemoved(sorted(removed), affected_cases)
    if made_advisory:
        yield GradersMadeAdvisory(sorted(made_advisory))
    if lowered:
        yield TrustLowered(sorted(lowered))


def replacements(old: dict[str, GraderInfo], new: dict[str, GraderInfo]) -> Iterator[tuple[str, GraderInfo | None]]:
    """Pairs the key of each of a case's old graders with the new one of its role that takes its place, if any does."""
    for key in old:
        if key in new:
            yield key, new[key]
    gone = [key for key in old if key not in new]
    spare = {key: grader for key, grader in new.items() if key not in old}
    names = {grader.name for grader in spare.values()}
    # Those that kept their name choose first, so that the one reported as lost is the one that went.
    gone.sort(key=lambda key: (old[key].name not in names, not old[key].counts))
    for key in gone:
        key_taken = _most_similar(old[key], spare)
        yield key, None if key_taken is None else spare.pop(key_taken)


def _most_similar(grader: GraderInfo, others: dict[str, GraderInfo]) -> str | None:
    """The key of another grader of its role: one with its name if there is one, else with its trust."""

    def similarity(key: str) -> tuple[bool, bool, bool]:
        other = others[key]
        return other.name == grader.name, other.counts == grader.counts, other.trust == grader.trust

    return max((key for key in others if others[key].role == grader.role), key=similarity, default=None)
