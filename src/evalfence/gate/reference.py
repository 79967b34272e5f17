"""What a new baseline carries forward from the one before, so that a slow decline shows."""

from dataclasses import replace

from evalfence.gate.assessment import PairedScores, assess_scores
from evalfence.gate.comparison import Comparison
from evalfence.records.run import Run

_HISTORY = 100


def carry_forward(comparison: Comparison, accepted: bool) -> Run:
    """Returns the candidate with the baseline's history and reference scores.

    The reference stays until a regression is accepted or a run is clearly better.
    """
    previous = comparison.baseline
    if previous is None:
        return comparison.candidate
    history = [*previous.history, previous.milestone()][-_HISTORY:]
    shared = [match for match in comparison.matching.shared if match.same_graders]
    references = {match.id: match.stored.reference or tuple(match.stored.scores()) for match in shared}
    # The sides are swapped, so that a clear gain blocks.
    swapped = [PairedScores(match.id, match.category, match.after.scores(), references[match.id]) for match in shared]
    if accepted or not shared or assess_scores(comparison.policy, swapped).overall.rule:
        return replace(comparison.candidate, history=history)
    cases = [replace(entry, reference=references.get(entry.case.id, ())) for entry in comparison.candidate.cases]
    reference = previous.reference or previous.milestone()
    return replace(comparison.candidate, history=history, reference=reference, cases=cases)
