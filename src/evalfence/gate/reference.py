"""What a new baseline carries forward from the one before, so that a slow decline shows."""

from evalfence.gate.comparison import Comparison

_HISTORY = 100


def carry_forward(comparison: Comparison, accepted: bool) -> None:
    """The reference stays until a regression is accepted or a run is clearly better."""
    previous, run = comparison.baseline, comparison.candidate
    if previous is None:
        return
    run.history = [*previous.history, previous.milestone()][-_HISTORY:]
    like = [match for match in comparison.matching.like if match.graded_alike]
    references = [match.stored.reference or tuple(match.stored.scores()) for match in like]
    pairs = list(zip(like, references, strict=True))
    gain = comparison.settled((match.id, match.category, match.after.scores(), reference) for match, reference in pairs)
    if accepted or not like or gain.overall.rule:
        return
    run.reference = previous.reference or previous.milestone()
    for match, reference in pairs:
        match.after.reference = reference
