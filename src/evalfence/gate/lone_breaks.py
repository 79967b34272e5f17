"""Breaks that block with no margin: a new crash, more than `max_broken`, and the last cases that passed."""

from collections.abc import Iterator
from itertools import chain

from evalfence.gate.blindness import crash_causes
from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.limits import NewCrashes, NoCasePasses, OverMaxBroken
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import Assessment
from evalfence.gate.noise.history import flaky_versions
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.gate.rerunnable import Rerunnable, trials_wanted
from evalfence.gate.unscored import Imputation, commonest, trial_scores
from evalfence.records.trials import CRITICAL_TRIALS, FLAKY_TRIALS


def lone_break_reruns(comparison: Comparison, noise: Assessment, rerunnable: Rerunnable) -> dict[str, int]:
    """The candidate's re-runs that confirm each such break, since flakiness alone must not block."""
    if noise.blocks:
        return {}
    crashing = [match.after for match in comparison.gated if _newly_crashes(match)]
    wanted = trials_wanted(crashing, CRITICAL_TRIALS, rerunnable.candidate)
    if is_over_max_broken(comparison, noise):
        scored = chain.from_iterable(comparison.gated_scores.values())
        once_flaky = {match.id for match in scored if flaky_versions(match.history)}
        for match in _broken(comparison, noise):
            confirmed_once = len(match.after.trials) >= CRITICAL_TRIALS
            trials = FLAKY_TRIALS if match.id in once_flaky and confirmed_once else CRITICAL_TRIALS
            wanted |= trials_wanted([match.after], trials, rerunnable.candidate)
    return wanted


def lone_breaches(comparison: Comparison, noise: Assessment, imputation: Imputation) -> Iterator[Breach]:
    crashing = [match for match in comparison.gated if _newly_crashes(match)]
    if crashing:
        errors = crash_causes([match.after for match in crashing])
        finding = NewCrashes([match.id for match in crashing], detail=commonest(errors))
        categories = [SliceName(category=match.category) for match in crashing]
        yield Breach(finding, "crash", categories, [match.after for match in crashing])
    broken = _broken(comparison, noise)
    if is_over_max_broken(comparison, noise):
        limit = comparison.policy.max_broken or 0
        yield Breach(OverMaxBroken([match.id for match in broken], limit), "max-broken", [SUITE], [])
    # Where few cases passed, all of them fit inside the margin, and the gate would be left with nothing to guard.
    still_passing = any(any(trial_scores(match.after, imputation.after)) for match in comparison.gated)
    if broken and not (still_passing or noise.blocks):
        yield Breach(NoCasePasses(len(broken)), "zero", [SUITE], [])


def is_over_max_broken(comparison: Comparison, noise: Assessment) -> bool:
    """Copies of one input count once. No fix makes up for a break, not even that of a copy."""
    limit = comparison.policy.max_broken
    if limit is None:
        return False
    inputs = {match.id: match.inputs for match in comparison.gated}
    broken = {inputs.get(key) or key for key, kind in noise.moved.items() if kind == "broke"}
    return len(broken) > limit


def _broken(comparison: Comparison, noise: Assessment) -> list[Match]:
    return [match for match in comparison.gated if noise.moved.get(match.id) == "broke"]


def _newly_crashes(match: Match) -> bool:
    """Whether the baseline answered and never crashed, and the candidate crashed and never answered."""
    if not match.after.always_crashes():
        return False
    return match.before.first_output() is not None and not any(trial.crashed for trial in match.before.trials)
