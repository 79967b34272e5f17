"""Each kind of result as JSON."""

import json
from typing import TYPE_CHECKING, Any

from evalfence.gate.verdict import Row, Verdict
from evalfence.records.findings import Finding
from evalfence.records.run import Bill
from evalfence.records.statistics import wilson_interval
from evalfence.records.structs import to_plain
from evalfence.records.trials import CaseRun
from evalfence.report.views.judges import JudgeView, judges

if TYPE_CHECKING:
    from evalfence.calibration.result import CalibrationResult
    from evalfence.gate.experiment import Experiment
    from evalfence.report.views.replay import Replay


def as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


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
        "categories": _row_summaries(verdict.categories),
        "tags": _row_summaries(verdict.tags),
        "labels": _row_summaries(verdict.labels),
        "graders": _row_summaries(verdict.graders),
        "fields": _row_summaries(verdict.fields),
        "steady": verdict.steady and _row_summary(verdict.steady),
        "judges": [_judge_summary(judge) for judge in judges(verdict.candidate)],
        "moved": [
            {
                "id": moved.id,
                "kind": moved.kind,
                "past": moved.past,
                "category": moved.after.case.category,
                "baseline": moved.before.scores(),
                "candidate": moved.after.scores(),
            }
            for moved in verdict.moved
        ],
        "classification": to_plain(verdict.classification) if verdict.classification else None,
        "changes": to_plain(verdict.changes) | {"other": [note.text() for note in verdict.of_severity("note")]},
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
    agreement = judge.agreement
    corrected = judge.corrected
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


def _row_summaries(rows: dict[str, Row]) -> dict[str, Any]:
    return {name: _row_summary(row) for name, row in rows.items()}


def _row_summary(row: Row) -> dict[str, Any]:
    figures: dict[str, Any] = to_plain(row)
    for name, value in figures.items():
        if isinstance(value, float):
            figures[name] = round(value, 12) + 0  # the sum turns -0.0 into 0.0
    intervals = {
        f"{name}_interval": None if score is None or not row.cases else wilson_interval(score, row.cases)
        for name, score in (("baseline", row.baseline), ("candidate", row.candidate))
    }
    return figures | intervals | {"blocks": row.blocks}


def experiment_summary(experiment: "Experiment") -> dict[str, Any]:
    from evalfence.report.views.experiment import Ranking

    ranking = Ranking(experiment)
    cheapest = experiment.cheapest()
    return {
        "cheapest_passing": cheapest.name if cheapest else None,
        "baseline": summary(experiment.baseline),
        "keep_baseline": ranking.choice is ranking.baseline,
        "best_variant": ranking.best_variant.name if ranking.best_variant else None,
        "variants": {
            variant.name: summary(variant.verdict) | {"preferences": variant.preferences}
            for variant in experiment.variants
        },
    }


def replay_summary(replay: "Replay") -> dict[str, Any]:
    """Gives the cases in full. It has no `verdict`, so that nothing can read an allow from it."""

    def dumped(entry: CaseRun | None) -> Any:
        return entry and to_plain({"case": entry.case, "request": entry.request, "trials": entry.trials})

    before = replay.before or {}
    cases = [dumped(entry) | {"baseline": dumped(before.get(entry.case.id))} for entry in replay.run.cases]
    return {"partial": replay.run.partial, "warnings": replay.warnings, "cases": cases, **bill_summary(replay.run.bill)}


def calibration_summary(result: "CalibrationResult") -> dict[str, Any]:
    split, agreement = result.headline
    passes = agreement.classes.get("pass")
    headline = {
        "split": split,
        "kappa": agreement.kappa,
        "precision": passes and passes.precision,
        "recall": passes and passes.recall,
        "confusion": to_plain(agreement.confusion),
    }
    return headline | dict(to_plain(result))
