"""A comparison to a verdict, or to the re-runs that it wants first. Pure: no I/O and no clock."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import fsum
from typing import Literal

from evalfence.gate import rows
from evalfence.gate.absolutes import Absolutes, apply_absolutes
from evalfence.gate.advice import advise, format_mismatch
from evalfence.gate.changes import hidden_by_crashes, hidden_by_removal
from evalfence.gate.comparison import AS_SCORED, BEST, WORST, Comparison, Reading
from evalfence.gate.findings.advice import UnprovenWipeout
from evalfence.gate.findings.scores import (
    MostlyUnscored,
    NoBaseline,
    NoRegression,
    Scope,
    ScoreFell,
    SomeUnscored,
    TargetFailed,
    UnscoredDecides,
)
from evalfence.gate.labels import classification
from evalfence.gate.limits import apply_limits
from evalfence.gate.noise.assess import assess
from evalfence.gate.noise.types import Assessment, Reruns, Slice
from evalfence.gate.verdict import Moved, Row, Verdict
from evalfence.records.findings import Finding, any_blocks
from evalfence.records.run import by_category
from evalfence.records.trials import CaseRun, Trial


@dataclass
class _Scores:
    """What the rules on scores say, under one reading of the unscored trials."""

    noise: Assessment
    absolutes: Absolutes

    @property
    def blocks(self) -> bool:
        return self.noise.blocks or any_blocks(self.absolutes.findings)


def decide(comparison: Comparison) -> Verdict | Reruns:
    candidate, before = comparison.candidate, [match.before for match in comparison.matching.like]
    if problem := mostly_unscored(candidate.cases, "candidate") or mostly_unscored(before, "baseline"):
        return Verdict(candidate.suite, [problem], candidate=candidate, baseline=comparison.baseline)
    unscored = _unscored([*candidate.cases, *before])
    readings = {}
    for reading in (WORST, BEST, AS_SCORED) if unscored else (AS_SCORED,):
        if isinstance(scores := _apply_rules(comparison, reading), Reruns):
            return scores
        readings[reading] = scores
    scores = readings[AS_SCORED]
    findings: list[Finding] = []
    if unscored:
        cause = unscored.most_common(1)[0][0]
        if readings[WORST].blocks != readings[BEST].blocks:
            findings.append(UnscoredDecides(unscored.total(), detail=cause))
        else:
            findings.append(SomeUnscored(unscored.total(), detail=cause))
            scores = scores if scores.blocks == readings[BEST].blocks else readings[BEST]
    return _verdict(comparison, scores, findings)


def mostly_unscored(entries: list[CaseRun], side: Literal["baseline", "candidate"]) -> Finding | None:
    if 2 * fsum(1 - len(entry.scores()) / max(1, len(entry.trials)) for entry in entries) <= len(entries):
        return None
    whole = sum(len(entry.scores()) == len(entry.trials) > 0 for entry in entries)
    cause = "".join(reason for reason, _ in _unscored(entries).most_common(1))
    return MostlyUnscored(side, whole, len(entries), detail=cause)


def crashed_throughout(entries: list[CaseRun]) -> Finding | None:
    trials = [trial for entry in entries for trial in entry.trials]
    errors = sorted(trial.error for trial in trials if trial.error)
    if not errors or any(trial.output for trial in trials):
        return None
    return TargetFailed(detail=Counter(errors).most_common(1)[0][0])


def _unscored(entries: list[CaseRun]) -> Counter[str]:
    """Why trials are unscored, in an order that does not hang on the cases'."""
    trials = (trial for entry in entries for trial in entry.trials if trial.score is None)
    return Counter(sorted(map(_why_unscored, trials)))


def _why_unscored(trial: Trial) -> str:
    return trial.error or next((grade.reason for grade in trial.grades if grade.score is None), "")


def _apply_rules(comparison: Comparison, reading: Reading) -> _Scores | Reruns:
    absolutes, policy = apply_absolutes(comparison, reading), comparison.policy
    if absolutes.wanted.candidate or absolutes.wanted.baseline:
        return absolutes.wanted
    pairs, graders = rows.paired(comparison, reading), rows.paired_by_grader(comparison, reading)
    noise = assess(pairs, policy.alpha, policy.tolerance, graders)
    return noise if isinstance(noise, Reruns) else _Scores(noise, absolutes)


def _verdict(comparison: Comparison, scores: _Scores, about_unscored: list[Finding]) -> Verdict:
    candidate = comparison.candidate
    verdict = Verdict(candidate.suite, [], candidate=candidate, baseline=comparison.baseline)
    verdict.changes, verdict.classification = comparison.changes, classification(candidate.cases)
    _add_evidence(verdict, comparison, scores)

    # Where unscored trials leave the scores in doubt, only the other rules can settle the verdict.
    findings: list[Finding] = []
    if not any(finding.severity == "error" for finding in about_unscored):
        findings += _drops(scores.noise)
        findings += scores.absolutes.findings
    if any_blocks(findings) and (mismatch := format_mismatch(verdict.moved)):
        findings.insert(0, mismatch)
    if crash := crashed_throughout(candidate.cases):
        findings.insert(0, crash)
    findings += comparison.findings
    if not scores.blocks:
        findings += [*hidden_by_removal(comparison), *hidden_by_crashes(comparison)]
    verdict.measures, about_limits = apply_limits(comparison)
    findings += about_limits
    findings += about_unscored
    if scores.noise.unproven_wipeouts:
        findings.insert(0, UnprovenWipeout(scores.noise.unproven_wipeouts))

    verdict = replace(verdict, findings=[*findings, _why_allowed(verdict.overall)])
    return replace(verdict, findings=[*verdict.findings, *advise(comparison, verdict)])


def _add_evidence(verdict: Verdict, comparison: Comparison, scores: _Scores) -> None:
    noise, entries = scores.noise, comparison.candidate.cases
    verdict.overall = rows.compared_row(noise.overall) if noise.overall.cases else _lone(entries)
    categories = {name: _lone(group) for name, group in by_category(entries).items() if name not in noise.categories}
    categories |= {name: rows.compared_row(row) for name, row in noise.categories.items()}
    verdict.categories = dict(sorted(categories.items()))
    verdict.graders = rows.lone_grader_rows(entries)
    verdict.graders |= {name: rows.compared_row(row) for name, row in noise.graders.items()}
    if len(verdict.graders) == 1:  # its score is the suite's
        verdict.graders = {name: Row(verdict.overall.cases, verdict.overall.candidate) for name in verdict.graders}
    for name, row in [(None, verdict.overall), *verdict.categories.items()]:
        row.floor, row.rule = comparison.policy.floor(name), row.rule or scores.absolutes.rules.get(name)
    like = {match.id: match for match in comparison.matching.like}
    verdict.before = {key: match.before for key, match in like.items()}
    verdict.moved = [Moved(kind, like[key].before, like[key].after) for key, kind in noise.moved.items()]
    failing = {entry.case.id: entry for entry in scores.absolutes.failing if entry.case.id not in noise.moved}
    verdict.failing = [failing[key] for key in sorted(failing)]


def _lone(entries: list[CaseRun]) -> Row:
    return rows.lone_row(entry.scores() for entry in entries)


def _drops(noise: Assessment) -> Iterator[Finding]:
    categories = sorted(noise.categories.items(), key=lambda item: (item[1].change, item[0]))
    slices: list[tuple[Scope, str | None, Slice]] = [("suite", None, noise.overall)]
    slices += [("category", name, row) for name, row in categories if row.cases < noise.overall.cases]
    slices += [("grader", name, row) for name, row in noise.graders.items()]
    if not any(row.rule for _, _, row in slices):
        slices = [("suite", None, row) for _, row in categories]
    for scope, name, row in slices:
        if row.rule:
            yield ScoreFell(scope, name, row.baseline, row.candidate, row.cases, row.rule)


def _why_allowed(overall: Row) -> Finding:
    if overall.change is None:
        return NoBaseline(overall.candidate or 0, overall.cases)
    return NoRegression(overall.candidate or 0, overall.change, overall.cases)
