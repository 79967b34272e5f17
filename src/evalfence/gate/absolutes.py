"""The rules that make no allowance for noise: floors and critical cases."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import sqrt

from evalfence.gate.comparison import Comparison, Reading, trial_scores
from evalfence.gate.findings.limits import (
    CriticalBroke,
    CriticalStillFails,
    NewCriticalFails,
    StillUnderFloor,
    UnderFloor,
)
from evalfence.gate.floors import Floor, floors
from evalfence.gate.matching import Match
from evalfence.gate.noise.evidence import ROUNDING, mean
from evalfence.gate.noise.types import Reruns
from evalfence.records.findings import Finding
from evalfence.records.trials import CRITICAL_TRIALS, TRIALS, CaseRun

_RELIABLE, _UNRELIABLE = 4 / 5 - ROUNDING, 2 / 5 + ROUNDING
# Three standard errors of one trial, where a fifth of the cases are flaky.
_NEAR = 0.6
_BROKE, _NEW, _STILL = "broke", "did not pass", "failed here and could not be relied on before"


@dataclass
class Absolutes:
    findings: list[Finding] = field(default_factory=list)
    rules: dict[str | None, str] = field(default_factory=dict)  # by category; None is the whole suite
    failing: list[CaseRun] = field(default_factory=list)
    wanted: Reruns = field(default_factory=lambda: Reruns({}, {}))


def apply_absolutes(comparison: Comparison, reading: Reading) -> Absolutes:
    result = Absolutes()
    _critical_cases(comparison, reading, result)
    missed = set()
    for floor in floors(comparison):
        if floor.category not in missed and _misses(floor, comparison, reading, result):
            missed.add(floor.category)
    return result


def _want(wanted: dict[str, int], entry: CaseRun, trials: int) -> None:
    if trials > max(len(entry.trials), wanted.get(entry.case.id, 0)):
        wanted[entry.case.id] = trials


def _misses(floor: Floor, comparison: Comparison, reading: Reading, result: Absolutes) -> bool:
    means = [(entry, mean(scores)) for entry in floor.entries if (scores := trial_scores(entry, reading.after))]
    if not means:
        return False
    score, near = mean([value for _, value in means]), max(_NEAR / sqrt(len(means)), 1 / len(means))
    if abs(score - floor.least) <= near + ROUNDING and not floor.missed_before:
        for entry in floor.entries:
            _want(result.wanted.candidate, entry, min(TRIALS, comparison.after_limit(entry)))
    if not floor.missed_by(score):
        return False
    kind = StillUnderFloor if floor.missed_before else UnderFloor
    result.findings.append(kind(floor.category, score, floor.least, len(means), floor.shared_only))
    if not floor.missed_before:
        result.rules.setdefault(floor.category, "floor")
        result.failing += [entry for entry, value in means if value < 1]
    return True


def _critical_cases(comparison: Comparison, reading: Reading, result: Absolutes) -> None:
    matching = comparison.matching
    cases: list[tuple[Match | None, CaseRun]] = [(None, new) for new in matching.unmatched() if new.case.critical]
    cases += [
        (match, match.after) for match in matching.like if match.stored.case.critical or match.after.case.critical
    ]
    faults = defaultdict(list)
    for match, after in cases:
        _want(result.wanted.candidate, after, min(CRITICAL_TRIALS, comparison.after_limit(after)))
        if match:
            _want(result.wanted.baseline, match.before, min(CRITICAL_TRIALS, comparison.before_limit(match.before)))
        if fault := _fault(match, trial_scores(after, reading.after), comparison, reading):
            faults[fault].append(after.case.id)
            if fault != _STILL:
                result.failing.append(after)
                result.rules[match.category if match else after.case.category] = "critical"
    for fault, kind in ((_BROKE, CriticalBroke), (_NEW, NewCriticalFails), (_STILL, CriticalStillFails)):
        if faults[fault]:
            result.findings.append(kind(faults[fault]))


def _fault(match: Match | None, now: list[float], comparison: Comparison, reading: Reading) -> str | None:
    if not now:
        return None
    failing = mean(now) <= _UNRELIABLE
    if match is None:
        return _NEW if failing else None
    earlier = trial_scores(match.before, reading.before)
    if earlier and min(earlier) - max(now) >= _RELIABLE - _UNRELIABLE:  # as large a fall, in partial scores
        return _BROKE
    if not failing:
        return None
    # A new grader that fails the old answer too must not give cover to a change that breaks the case.
    stored = match.stored.scores() if comparison.target_changed and not match.graded_alike else []
    return _BROKE if any(scores and mean(scores) >= _RELIABLE for scores in (earlier, stored)) else _STILL
