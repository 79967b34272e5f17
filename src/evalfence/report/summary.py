"""A verdict as JSON, for programs."""

from dataclasses import asdict
from typing import Any

from evalfence.gate.noise.intervals import interval
from evalfence.gate.verdict import Row, Verdict
from evalfence.records.findings import Finding
from evalfence.records.run import Bill
from evalfence.report.judges import JudgeView, judges


def summary(verdict: Verdict) -> dict[str, Any]:
    bill = verdict.bill
    return {
        "suite": verdict.suite,
        "verdict": verdict.verdict,
        "reasons": verdict.reasons,
        "warnings": verdict.warnings,
        "findings": [_finding_summary(finding) for finding in verdict.findings],
        "accepted_by": verdict.accepted_by,
        "overall": _row_summary(verdict.overall),
        "categories": {name: _row_summary(row) for name, row in verdict.categories.items()},
        "graders": {name: _row_summary(row) for name, row in verdict.graders.items()},
        "judges": [_judge_summary(judge) for judge in judges(verdict.candidate)],
        "moved": [
            {
                "id": moved.id,
                "kind": moved.kind,
                "category": moved.after.case.category,
                "baseline": moved.before.scores(),
                "candidate": moved.after.scores(),
            }
            for moved in verdict.moved
        ],
        "classification": asdict(verdict.classification) if verdict.classification else None,
        "changes": asdict(verdict.changes) | {"other": [note.text() for note in verdict.of_severity("note")]},
        "measures": {
            m.name: {"baseline": m.baseline, "candidate": m.candidate, "blocks": m.blocks} for m in verdict.measures
        },
        **bill_summary(bill),
        "seconds": round(bill.seconds, 3),
        "baseline_commit": verdict.baseline and verdict.baseline.commit,
    }


def _finding_summary(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "figures": finding.figures(),
        "sentence": finding.sentence(),
        "text": finding.text(),
    }


def _judge_summary(judge: JudgeView) -> dict[str, Any]:
    agreement, corrected = judge.agreement, judge.corrected
    return {
        "name": judge.name,
        "trust": judge.trust,
        "kappa": agreement and agreement.kappa,
        "labels": agreement and agreement.total,
        "cases": judge.cases,
        "pass_rate": judge.pass_rate,
        "corrected_rate": corrected and corrected[0],
        "corrected_interval": corrected and corrected[1:],
    }


def bill_summary(bill: Bill) -> dict[str, Any]:
    return {
        "calls": {"target": bill.target.calls, "judge": bill.judge.calls},
        "cost": {"target": bill.target.cost, "judge": bill.judge.cost},
    }


def _row_summary(row: Row) -> dict[str, Any]:
    figures = {name: round(value, 12) + 0 if isinstance(value, float) else value for name, value in asdict(row).items()}
    intervals = {
        f"{name}_interval": None if score is None or not row.cases else interval(score, row.cases)
        for name, score in (("baseline", row.baseline), ("candidate", row.candidate))
    }
    return figures | intervals | {"blocks": row.blocks}
