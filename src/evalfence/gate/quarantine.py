"""Cases that are run and shown, but cannot block."""

from collections.abc import Iterator

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.changes import PassingQuarantined, Quarantined
from evalfence.gate.noise.history import flaky_versions
from evalfence.records.findings import Finding
from evalfence.records.run import mean_score
from evalfence.records.trials import CaseRun


def newly_quarantined(comparison: Comparison) -> Iterator[Finding]:
    """Blocks a change that quarantines a passing case, since that is a way to hide its loss."""
    was = set(comparison.old_policy.quarantine)
    passing = [
        entry.case.id
        for stored, entry in comparison.matching.kept()
        if entry.case.id in comparison.quarantine and stored.case.id not in was and _passes_reliably(stored)
    ]
    if passing:
        yield PassingQuarantined(passing)


def quarantined_scores(comparison: Comparison) -> Iterator[Finding]:
    entries = [entry for entry in comparison.candidate.cases if entry.case.id in comparison.quarantine]
    if entries:
        yield Quarantined([entry.case.id for entry in entries], mean_score(entries))


def _passes_reliably(entry: CaseRun) -> bool:
    scores = entry.scores()
    return any(scores) and not flaky_versions([scores, *entry.history])
