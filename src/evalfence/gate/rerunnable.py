"""Which sides the gate may ask for more trials of."""

from msgspec import Struct

from evalfence.records.trials import CaseRun

_NO_LIMIT = 1_000


class Rerunnable(Struct, frozen=True):
    baseline: bool
    candidate: bool


NEITHER_SIDE = Rerunnable(baseline=False, candidate=False)


def most_trials(entry: CaseRun, rerunnable: bool) -> int:
    """The number of trials that a case can be run up to."""
    if not rerunnable:
        return len(entry.trials)
    return max(len(entry.trials), entry.trial_limit or _NO_LIMIT)


def trials_wanted(entries: list[CaseRun], trials: int, rerunnable: bool) -> dict[str, int]:
    """The total to run each case up to, by id, for those that have fewer than `trials` and can have more."""
    wanted = {}
    for entry in entries:
        total = min(trials, most_trials(entry, rerunnable))
        if total > len(entry.trials):
            wanted[entry.case.id] = total
    return wanted
