"""Takes from a stored run whatever need not be paid for again."""

from evalfence.gate.matching import Matching
from evalfence.records.trials import CaseRun, Trial
from evalfence.runner.trials import Runner


async def reuse_stored(matching: Matching, runner: Runner, answers: bool = True) -> None:
    """Grades the stored outputs by today's graders, and gives those `answers` to each unchanged request."""
    runner.marker.remember(trial for match in matching.like for trial in match.stored.trials)
    # An edit to `expected` alone leaves the request as it was.
    edited = [(stored, after) for stored, after in matching.edited if answers and takes_over(stored, after)]
    for stored, after in edited:
        after.trials = _reusable(stored)
    await runner.regrade("Grading stored outputs", [*(m.before for m in matching.like), *(new for _, new in edited)])
    for match in matching.like:
        if answers and takes_over(match.stored, match.after):
            match.after.trials = _reusable(match.before)


def takes_over(stored: CaseRun, after: CaseRun) -> bool:
    return after.request_key is not None and after.request_key == stored.request_key


def _reusable(entry: CaseRun) -> list[Trial]:
    """Crashes go with the answers beside them, or reuse would raise the score. With no answer, it is run anew."""
    if not any(trial.output for trial in entry.trials):
        return []
    return [trial for trial in entry.trials if trial.output or trial.score is not None]
