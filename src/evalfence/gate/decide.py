"""Turns a comparison into a verdict, or into the re-runs that are wanted first.

It is pure: it does no I/O, reads no clock and leaves its arguments as they are.
"""

from msgspec import Struct

from evalfence.gate.advice import advise, format_mismatch
from evalfence.gate.assessment import assess_comparison
from evalfence.gate.blindness import blind_spots, crash_warnings
from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.critical import critical_breaches, critical_reruns
from evalfence.gate.decline import decline_breaches
from evalfence.gate.drops import drops, unproven_wipeouts
from evalfence.gate.findings.scores import NoBaseline, NoRegression, SameOutputs, SomeUnscored, UnscoredDecides
from evalfence.gate.floors import floor_breaches, floor_reruns
from evalfence.gate.hidden_drops import hidden_by_removal
from evalfence.gate.labels import classification
from evalfence.gate.limits import apply_limits
from evalfence.gate.lone_breaks import lone_breaches, lone_break_reruns
from evalfence.gate.matching import Match
from evalfence.gate.next_baseline import carry_forward
from evalfence.gate.noise.assess import Assessment
from evalfence.gate.noise.history import has_moved
from evalfence.gate.noise.pairs import Kind
from evalfence.gate.noise.reruns import Reruns
from evalfence.gate.noise.slices import STEADY, SUITE
from evalfence.gate.quarantine import quarantined_scores
from evalfence.gate.rerunnable import NEITHER_SIDE, Rerunnable
from evalfence.gate.rows import of_kind, slice_rows
from evalfence.gate.uncompared import uncompared_findings, without_uncompared
from evalfence.gate.unscored import (
    BEST_CASE,
    LEFT_OUT,
    WORST_CASE,
    Imputation,
    commonest,
    mostly_unscored,
    unscored_causes,
)
from evalfence.gate.verdict import EvalChanges, Moved, Row, Verdict
from evalfence.records.findings import Finding, any_blocks
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun


class _ScoreCheck(Struct, frozen=True):
    """What the rules on scores say, under one imputation of the unscored trials."""

    noise: Assessment
    breaches: list[Breach]

    @property
    def blocks(self) -> bool:
        return self.noise.blocks or any(breach.blocks for breach in self.breaches)


def decide(comparison: Comparison, rerunnable: Rerunnable) -> Verdict | Reruns:
    """Gives the verdict, or the re-runs to make before asking again."""
    comparison = without_uncompared(comparison)
    candidate = comparison.candidate
    before = [match.before for match in comparison.matching.shared]
    error = mostly_unscored(candidate.cases, "candidate") or mostly_unscored(before, "baseline")
    if error:
        return Verdict(candidate.suite, [error], candidate=candidate, baseline=comparison.baseline)

    causes = unscored_causes([*candidate.cases, *before])
    checks = {}
    for imputation in (WORST_CASE, BEST_CASE, LEFT_OUT) if causes else (LEFT_OUT,):
        check = _check_scores(comparison, imputation, rerunnable)
        if isinstance(check, Reruns):
            return check
        checks[imputation] = check

    check = checks[LEFT_OUT]
    if not causes:
        return _verdict(comparison, check, None)
    if checks[WORST_CASE].blocks != checks[BEST_CASE].blocks:
        return _verdict(comparison, check, UnscoredDecides(len(causes), detail=commonest(causes)))
    if check.blocks != checks[BEST_CASE].blocks:  # leaving them out must not overrule what both extremes say
        check = checks[BEST_CASE]
    return _verdict(comparison, check, SomeUnscored(len(causes), detail=commonest(causes)))


def conclude(comparison: Comparison) -> Verdict:
    """Gives the verdict on the trials that there are, with no re-runs."""
    verdict = decide(comparison, NEITHER_SIDE)
    assert isinstance(verdict, Verdict)
    return verdict


def _check_scores(comparison: Comparison, imputation: Imputation, rerunnable: Rerunnable) -> _ScoreCheck | Reruns:
    critical = critical_reruns(comparison, rerunnable)
    # A critical case takes more trials than a floor asks for, so its count wins.
    wanted = Reruns(critical.baseline, floor_reruns(comparison, imputation, rerunnable) | critical.candidate)
    if wanted:
        return wanted
    noise = assess_comparison(comparison, imputation, rerunnable)
    if isinstance(noise, Reruns):
        return noise
    confirmations = lone_break_reruns(comparison, noise, rerunnable)
    if confirmations:
        return Reruns(candidate=confirmations)
    breaches = [
        *critical_breaches(comparison, imputation),
        *lone_breaches(comparison, noise, imputation),
        *floor_breaches(comparison, imputation),
        *decline_breaches(comparison, noise, imputation),
    ]
    return _ScoreCheck(noise, breaches)


def _verdict(comparison: Comparison, check: _ScoreCheck, unscored: Finding | None) -> Verdict:
    candidate = comparison.candidate
    matching = comparison.matching
    shared = {match.id: match for match in matching.shared}
    moved = [_moved(kind, shared[key]) for key, kind in check.noise.moved.items()]
    rows = slice_rows(comparison, check.noise, check.breaches)
    overall = rows[SUITE]
    measures, limit_findings = apply_limits(comparison)

    findings: list[Finding] = []
    findings += uncompared_findings(comparison)
    findings += blind_spots(comparison, check.blocks)
    findings += unproven_wipeouts(check.noise)
    # Where unscored trials leave the scores in doubt, they give no reason to block.
    if not isinstance(unscored, UnscoredDecides):
        findings += _score_findings(check, moved)
    findings += comparison.findings
    if not check.blocks:
        findings += hidden_by_removal(comparison)
    findings += limit_findings
    findings += crash_warnings(comparison)
    findings += quarantined_scores(comparison)
    if unscored:
        findings.append(unscored)
    findings.append(_why_allowed(comparison, overall))  # a verdict drops this beside a block or an error

    verdict = Verdict(
        candidate.suite,
        findings,
        overall=overall,
        categories=of_kind(rows, "category"),
        tags=of_kind(rows, "tag"),
        labels=of_kind(rows, "label"),
        graders=of_kind(rows, "grader"),
        fields=of_kind(rows, "field"),
        steady=rows.get(STEADY),
        moved=moved,
        failing=_failing(check),
        measures=measures,
        classification=classification(candidate.cases),
        changes=EvalChanges.of(matching) if comparison.baseline else EvalChanges(),
        candidate=carry_forward(comparison, check.noise),
        baseline=comparison.baseline,
        before={key: match.before for key, match in shared.items()},
    )
    return replace(verdict, findings=[*verdict.findings, *advise(comparison, verdict)])


def _score_findings(check: _ScoreCheck, moved: list[Moved]) -> list[Finding]:
    """The drops and breaches, after their likely cause if that is a change of format."""
    findings = [*drops(check.noise), *(breach.finding for breach in check.breaches)]
    mismatch = format_mismatch(moved) if any_blocks(findings) else None
    return [mismatch, *findings] if mismatch else findings


def _moved(kind: Kind, match: Match) -> Moved:
    if has_moved(match.before.scores(), match.history):
        return Moved(kind, match.before, match.after, "flips")
    return Moved(kind, match.before, match.after, "held" if match.history else None)


def _failing(check: _ScoreCheck) -> list[CaseRun]:
    """The cases behind a blocking breach that did not move, in the order of their ids."""
    cases = {entry.case.id: entry for breach in check.breaches if breach.blocks for entry in breach.cases}
    return [cases[key] for key in sorted(cases) if key not in check.noise.moved]


def _why_allowed(comparison: Comparison, overall: Row) -> Finding:
    if overall.change is None:
        return NoBaseline(overall.candidate or 0, overall.cases)
    if comparison.candidate.target.kind == "outputs" and all(match.same_first_output for match in comparison.gated):
        return SameOutputs(overall.candidate or 0, overall.cases, comparison.candidate.target.label)
    return NoRegression(overall.candidate or 0, overall.change, overall.cases)
