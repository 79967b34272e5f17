"""Breaks that block with no margin: a new crash, more than `max_broken`, and the last cases that passed."""

from collections.abc import Iterator

from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.limits import NewCrashes, NoCasePasses, OverMaxBroken
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import Assessment
from evalfence.gate.noise.history import flaky_versions
from evalfence.gate.noise.slices import SUITE
from evalfence.gate.rerunnable import Rerunnable, trials_wanted
from evalfence.gate.unscored import Imputation, commonest, trial_scores
from evalfence.records.policy import Policy
from evalfence.records.trials import CRITICAL_TRIALS, FLAKY_TRIALS, Trial


def lone_break_reruns(comparison: Comparison, noise: Assessment, rerunnable: Rerunnable) -> dict[str, int]:
    """The candidate's re-runs that confirm each such break, since flakiness alone must not block."""
    if noise.blocks:
        return {}
    crashing = [match.after for match in comparison.gated if _newly_crashes(match)]
    wanted = trials_wanted(crashing, CRITICAL_TRIALS, rerunnable.candidate)
    if is_over_max_broken(comparison.policy, noise):
        for match in _broken(comparison, noise):
            known_flaky = bool(flaky_versions(match.history))
            confirmed_once = len(match.after.trials) >= CRITICAL_TRIALS
            trials = FLAKY_TRIALS if known_flaky and confirmed_once else CRITICAL_TRIALS
            wanted |= trials_wanted([match.after], trials, rerunnable.candidate)
    return wanted


def lone_breaches(comparison: Comparison, noise: Assessment, imputation: Imputation) -> Iterator[Breach]:
    crashing = [match for match in comparison.gated if _newly_crashes(match)]
    if crashing:
        errors = [trial.error or "" for match in crashing for trial in match.after.trials]
        finding = NewCrashes([match.id for match in crashing], detail=commonest(errors))
        yield Breach(finding, "crash", [match.category for match in crashing], [match.after for match in crashing])
    broken = _broken(comparison, noise)
    if is_over_max_broken(comparison.policy, noise):
        limit = comparison.policy.max_broken or 0
        yield Breach(OverMaxBroken([match.id for match in broken], limit), "max-broken", [None], [])
    # Where few cases passed, all of them fit inside the margin, and the gate would be left with nothing to guard.
    still_passing = any(any(trial_scores(match.after, imputation.after)) for match in comparison.gated)
    if broken and not (still_passing or noise.blocks):
        yield Breach(NoCasePasses(len(broken)), "zero", [None], [])


def is_over_max_broken(policy: Policy, noise: Assessment) -> bool:
    if policy.max_broken is None or SUITE not in noise.slices:
        return False
    return noise.slices[SUITE].counts.broke > policy.max_broken


def _broken(comparison: Comparison, noise: Assessment) -> list[Match]:
    return [match for match in comparison.gated if noise.moved.get(match.id) == "broke"]


def _newly_crashes(match: Match) -> bool:
    """Whether the baseline answered and never crashed, and the candidate crashed and never answered."""
    if match.after.first_output() or not any(map(_crashed, match.after.trials)):
        return False
    return match.before.first_output() is not None and not any(map(_crashed, match.before.trials))


def _crashed(trial: Trial) -> bool:
    return trial.output is None and trial.score is not None
