"""The rules that make no allowance for noise: floors and critical cases."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import fsum, sqrt
from statistics import fmean

from evalfence.gate.comparison import Comparison, Reading, trial_scores
from evalfence.gate.noise.types import Reruns
from evalfence.gate.verdict import Findings, counted, named, percent
from evalfence.records.run import by_category, mean_score
from evalfence.records.trials import CRITICAL_TRIALS, TRIALS, CaseRun

_RELIABLE, _UNRELIABLE = 4 / 5, 2 / 5
_ROUNDING = 1e-9
# Three standard errors of one trial, where a fifth of the cases are flaky.
_NEAR = 0.6


@dataclass
class Absolutes:
    findings: Findings = field(default_factory=Findings)
    rules: dict[str | None, str] = field(default_factory=dict)  # by category; None is the whole suite
    failing: list[CaseRun] = field(default_factory=list)
    wanted: Reruns = field(default_factory=lambda: Reruns({}, {}))


def apply_absolutes(comparison: Comparison, reading: Reading) -> Absolutes:
    result = Absolutes()
    _critical_cases(comparison, reading, result)
    for category, entries, floor in _floors(comparison):
        means = [(entry, fmean(scores)) for entry in entries if (scores := trial_scores(entry, reading.after))]
        if not means:
            continue
        score = fsum(mean for _, mean in means) / len(means)
        if abs(score - floor) <= max(_NEAR / sqrt(len(means)), 1 / len(means)) + _ROUNDING:
            for entry in entries:
                _want(result.wanted.candidate, entry, min(TRIALS, comparison.after_limit(entry)))
        if score >= floor - _ROUNDING:
            continue
        subject = "The score" if category is None else f"`{category}`"
        text = f"{subject} is {percent(score)} on {counted(len(means))}, under its floor of {percent(floor)}"
        if _missed_before(comparison, category, floor):
            result.findings.warnings.append(f"{text}, which the baseline missed too.")
        else:
            result.findings.blockers.append(f"{text}.")
            result.rules.setdefault(category, "floor")
            result.failing += [entry for entry, mean in means if mean < 1]
    return result


def _want(wanted: dict[str, int], entry: CaseRun, trials: int) -> None:
    if trials > max(len(entry.trials), wanted.get(entry.case.id, 0)):
        wanted[entry.case.id] = trials


def _floors(comparison: Comparison) -> Iterator[tuple[str | None, list[CaseRun], float]]:
    entries, policy = comparison.candidate.cases, comparison.policy
    for category, members in [(None, entries), *sorted(by_category(entries).items())]:
        if floor := policy.floor(category):
            yield category, members, floor


def _missed_before(comparison: Comparison, category: str | None, floor: float) -> bool:
    """One accepted regression must not block every later pull request."""
    if comparison.baseline is None or (comparison.old_policy.floor(category) or 0) < floor:
        return False
    entries = comparison.baseline.cases
    if category is not None:
        groups = by_category(entries).items()
        entries = [e for name, group in groups if comparison.matching.present_name(name) == category for e in group]
    score = mean_score(entries)
    return score is not None and score < floor - _ROUNDING


def _critical_cases(comparison: Comparison, reading: Reading, result: Absolutes) -> None:
    matching = comparison.matching
    cases: list[tuple[CaseRun | None, CaseRun]] = [(None, new) for new in matching.unmatched() if new.case.critical]
    cases += [(m.before, m.after) for m in matching.like if m.stored.case.critical or m.after.case.critical]
    groups: dict[str, list[str]] = {"broke": [], "new": [], "still": []}
    for before, after in cases:
        _want(result.wanted.candidate, after, min(CRITICAL_TRIALS, comparison.after_limit(after)))
        if before:
            _want(result.wanted.baseline, before, min(CRITICAL_TRIALS, comparison.before_limit(before)))
        now, earlier = trial_scores(after, reading.after), before and trial_scores(before, reading.before)
        if not now or fmean(now) > _UNRELIABLE + _ROUNDING:
            continue
        group = "new" if not before else "broke" if earlier and fmean(earlier) >= _RELIABLE - _ROUNDING else "still"
        groups[group].append(after.case.id)
        if group != "still":
            result.failing.append(after)
            result.rules[after.case.category] = "critical"
    if ids := groups["broke"]:
        result.findings.blockers.append(f"{counted(len(ids), 'critical case')} broke: {named(ids)}.")
    if ids := groups["new"]:
        result.findings.blockers.append(f"{counted(len(ids), 'new critical case')} did not pass: {named(ids)}.")
    if ids := groups["still"]:
        result.findings.warnings.append(
            f"{counted(len(ids), 'critical case')} failed here and could not be relied on before: {named(ids)}."
        )
