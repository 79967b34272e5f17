"""A comparison to a verdict, or to the re-runs that it wants first. Pure: no I/O and no clock."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import fsum

from evalfence.gate import rows
from evalfence.gate.absolutes import Absolutes, apply_absolutes
from evalfence.gate.advice import advise, format_mismatch
from evalfence.gate.changes import hidden_by_crashes, hidden_by_removal
from evalfence.gate.comparison import AS_SCORED, BEST, WORST, Comparison, Reading
from evalfence.gate.labels import classification
from evalfence.gate.measures import apply_limits
from evalfence.gate.noise.assess import assess
from evalfence.gate.noise.types import RULES, Assessment, Reruns
from evalfence.gate.verdict import CAUSE, Findings, Moved, Row, Verdict
from evalfence.records.run import by_category
from evalfence.records.trials import CaseRun, Trial
from evalfence.records.wording import agreeing, counted, named, percent, points


@dataclass
class _Scores:
    """What the rules on scores say, under one reading of the unscored trials."""

    noise: Assessment
    absolutes: Absolutes

    @property
    def blocks(self) -> bool:
        return self.noise.blocks or bool(self.absolutes.findings.blockers)


def decide(comparison: Comparison) -> Verdict | Reruns:
    candidate, before = comparison.candidate, [match.before for match in comparison.matching.like]
    if problem := mostly_unscored(candidate.cases, "") or mostly_unscored(before, " of the baseline"):
        return Verdict(candidate.suite, "error", [problem], candidate=candidate, baseline=comparison.baseline)
    unscored = _unscored([*candidate.cases, *before])
    readings = {}
    for reading in (WORST, BEST, AS_SCORED) if unscored else (AS_SCORED,):
        if isinstance(scores := _apply_rules(comparison, reading), Reruns):
            return scores
        readings[reading] = scores
    scores, findings = readings[AS_SCORED], Findings()
    if unscored:
        text = f"{counted(unscored.total(), 'trial')} could not be scored"
        cause = f"{CAUSE}{unscored.most_common(1)[0][0]}"
        them = agreeing(unscored.total(), "it", "them")
        they_pass = agreeing(unscored.total(), "it passes or fails", "they pass or fail")
        if readings[WORST].blocks != readings[BEST].blocks:
            findings.errors.append(f"{text}, and the verdict hangs on {them}. Run the check again.{cause}")
        else:
            findings.warnings.append(f"{text}; the verdict is the same whether {they_pass}.{cause}")
            scores = scores if scores.blocks == readings[BEST].blocks else readings[BEST]
    return _verdict(comparison, scores, findings)


def mostly_unscored(entries: list[CaseRun], side: str) -> str | None:
    if 2 * fsum(1 - len(entry.scores()) / max(1, len(entry.trials)) for entry in entries) <= len(entries):
        return None
    whole = sum(len(entry.scores()) == len(entry.trials) > 0 for entry in entries)
    cause = "".join(f"{CAUSE}{reason}" for reason, _ in _unscored(entries).most_common(1))
    return f"Only {whole:,} of {counted(len(entries))}{side} could be scored.{cause}"


def crashed_throughout(entries: list[CaseRun]) -> str | None:
    trials = [trial for entry in entries for trial in entry.trials]
    errors = sorted(trial.error for trial in trials if trial.error)
    if not errors or any(trial.output for trial in trials):
        return None
    return f"The target failed on every case.{CAUSE}{Counter(errors).most_common(1)[0][0]}"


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


def _verdict(comparison: Comparison, scores: _Scores, about_unscored: Findings) -> Verdict:
    candidate = comparison.candidate
    verdict = Verdict(candidate.suite, "allow", [], candidate=candidate, baseline=comparison.baseline)
    verdict.changes, verdict.classification = comparison.changes, classification(candidate.cases)
    _add_evidence(verdict, comparison, scores)

    # Where unscored trials leave the scores in doubt, only the other rules can settle the verdict.
    findings = Findings()
    if not about_unscored.errors:
        findings.blockers += _drops(scores.noise)
        findings.extend(scores.absolutes.findings)
    if findings.blockers and (mismatch := format_mismatch(verdict.moved)):
        findings.blockers.insert(0, mismatch)
    if crash := crashed_throughout(candidate.cases):
        findings.blockers.insert(0, crash)
    findings.extend(comparison.findings)
    if not scores.blocks:
        findings.blockers += [*hidden_by_removal(comparison), *hidden_by_crashes(comparison)]
    verdict.measures, about_limits = apply_limits(comparison)
    findings.extend(about_limits)
    findings.extend(about_unscored)

    verdict.verdict = "error" if findings.errors else "block" if findings.blockers else "allow"
    verdict.reasons = findings.errors + findings.blockers or [_why_allowed(verdict)]
    if wiped := scores.noise.unproven_wipeouts:
        verdict.warnings.append(
            f"Every case in {named(wiped)} broke. It does not block, since with so much moving elsewhere "
            "chance could have done it. Look at those cases before you merge."
        )
    verdict.warnings += [*findings.warnings, *advise(comparison, verdict)]
    return verdict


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


def _drops(noise: Assessment) -> Iterator[str]:
    categories = sorted(noise.categories.items(), key=lambda item: (item[1].change, item[0]))
    subjects = [
        ("The score", noise.overall),
        *((f"`{name}`", row) for name, row in categories if row.cases < noise.overall.cases),
        *((f"The grader `{name}`", row) for name, row in noise.graders.items()),
    ]
    blocking = [(subject, row) for subject, row in subjects if row.rule]
    for subject, row in blocking or [("The score", row) for _, row in categories if row.rule]:
        yield (
            f"{subject} fell from {percent(row.baseline)} to {percent(row.candidate)} on {counted(row.cases)}: "
            f"{RULES[row.rule or '']}."
        )


def _why_allowed(verdict: Verdict) -> str:
    row = verdict.overall
    score = f"{percent(row.candidate or 0)} on {counted(row.cases)}"
    if row.change is None or row.margin is None:
        return f"The score is {score}. With no baseline, only floors, limits and critical cases applied."
    if abs(row.change) < 0.0005:
        return f"The score is unchanged at {score}."
    if row.change > 0:
        return f"The score rose by {points(row.change)} to {score}."
    return f"The score fell by {points(row.change)} to {score}, which is within the margin for noise."
