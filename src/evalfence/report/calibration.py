"""A calibration or a recheck as JSON, as Markdown, and for a terminal."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from pydantic_core import to_jsonable_python

from evalfence.calibration.measures import Measure
from evalfence.calibration.result import Findings, ShownRow
from evalfence.calibration.sentinel import Recheck
from evalfence.gate.verdict import EXIT_CODES
from evalfence.records.calibration import LEAST_KAPPA
from evalfence.records.run import Spend
from evalfence.records.wording import counted, named
from evalfence.report.calibration_page import Block, Entries, Table, as_markdown, as_terminal
from evalfence.report.files import Renderers, as_json
from evalfence.report.html.pages import calibration_html

_VERSIONS, _TRAIN_ROWS = 10, 20
_FLAGS = {True: "FLAGGED", False: "not flagged", None: "not measured"}
_TONES = {code: outcome for outcome, code in EXIT_CODES.items()}
_OUTCOMES = {"steady": "is steady", "drifted": "has drifted", "unknown": "could not be rechecked"}


def calibration_reports(findings: Findings) -> Renderers:
    return {
        "json": lambda: as_json(_summary(findings)),
        "markdown": lambda: as_markdown(
            _title(findings), [_conclusion(findings), *_figures(findings), *_rows(findings)]
        ),
        "html": lambda: calibration_html(
            _title(findings),
            _conclusion(findings),
            _TONES[findings.exit_code] if findings.standing else "plain",
            [*_figures(findings), *_rows(findings)],
        ),
    }


def calibration_terminal(findings: Findings) -> str:
    """The conclusion comes last, where the eye rests."""
    return as_terminal([_title(findings), *_rows(findings), *_figures(findings), _conclusion(findings)])


def recheck_reports(recheck: Recheck) -> Renderers:
    return {
        "json": lambda: as_json(asdict(recheck)),
        "markdown": lambda: recheck_markdown(recheck),
        "html": lambda: calibration_html(
            _recheck_title(recheck), recheck.reason, _TONES[recheck.exit_code], _recheck_details(recheck)
        ),
    }


def recheck_markdown(recheck: Recheck) -> str:
    return as_markdown(_recheck_title(recheck), [recheck.reason, *_recheck_details(recheck)])


def recheck_terminal(recheck: Recheck) -> str:
    return as_terminal([*_recheck_details(recheck), f"{_recheck_title(recheck)}. {recheck.reason}"])


def _summary(findings: Findings) -> dict[str, Any]:
    split, measure = findings.headline
    passes = measure.classes.get("pass")
    headline = {
        "split": split,
        "kappa": measure.kappa,
        "precision": passes and passes.precision,
        "recall": passes and passes.recall,
        "confusion": measure.confusion,
    }
    return dict(to_jsonable_python(headline | asdict(findings)))


def _title(findings: Findings) -> str:
    return f"The judge `{findings.judge}` (`{findings.model}`) against `{findings.labels}`"


def _number(value: float | None, form: str = ".2f") -> str:
    return "n/a" if value is None else format(value, form)


def _kappa(split: str, measure: Measure) -> str:
    rows = counted(measure.rows, "row")
    if measure.unscored:
        rows += f", with {measure.unscored:,} more unscored"
    if measure.interval is None:
        return f"On {split} there is no kappa: people and the judge gave one and the same answer on {rows}."
    low, high = measure.interval
    return (
        f"On {split}, kappa is {measure.kappa:.2f} ({measure.band}; 95% interval {low:.2f} to {high:.2f}) "
        f"and raw agreement {measure.agreement:.0%}, over {rows}."
    )


def _conclusion(findings: Findings) -> str:
    split, measure = findings.headline
    if findings.pairwise:
        step = "A pairwise judge serves `experiment`. It never gates, so it has no record."
    elif (standing := findings.standing) and standing.may_count:
        step = f"The judge may now count in the gate. Commit `{standing.record}` and the history beside it."
    elif standing:
        step = f"The judge may not count in the gate, since {standing.shortfall}. The record is `{standing.record}`."
    elif (measure.kappa or 0) < LEAST_KAPPA:
        step = f"The gate needs {LEAST_KAPPA} on test. Read the disagreements, and mend the rubric or the labels."
    else:
        step = "Once the rubric is final, add --test to write the record that the gate needs."
    return f"{_kappa(split, measure)} {step}"


def _figures(findings: Findings) -> Iterator[Block]:
    yield Table(
        ["Split", *findings.splits["dev"]],
        [[split, *(f"{count:,}" for count in counts.values())] for split, counts in findings.splits.items()],
    )
    if findings.train and not findings.pairwise:
        yield f"Examples may come from the train rows: {named(findings.train, _TRAIN_ROWS)}."
    yield from _agreement(*findings.headline)
    if findings.probes:
        rows = [[name.replace("_", "-"), _FLAGS[it.flagged], it.finding] for name, it in findings.probes.items()]
        yield Table(["Probe on dev", "Result", "Finding"], rows, text_columns=3)
    if len(findings.versions) > 1:
        rows = [
            [f"{it.judge[:8]} {it.created:%Y-%m-%d}", f"{it.rows:,}", _number(it.kappa)] for it in findings.versions
        ]
        yield Table(["Version", "Rows", "Dev kappa"], rows[-_VERSIONS:])
    yield from (f"Warning: {warning}" for warning in findings.warnings)
    yield _spent(findings.spend)
    if findings.test and findings.dev:
        yield _kappa("dev", findings.dev)


def _agreement(split: str, measure: Measure) -> Iterator[Block]:
    yield Table(
        [f"On {split}", *(f"Judge: {name}" for name in measure.grid), "Precision", "Recall"],
        [
            [
                f"People: {name}",
                *(f"{count:,}" for count in measure.grid[name].values()),
                _number(score.precision, ".0%"),
                _number(score.recall, ".0%"),
            ]
            for name, score in measure.classes.items()
        ],
        counts=[list(measure.grid[name].values()) for name in measure.classes],
    )
    if confusion := measure.confusion:
        yield (
            f"The judge is {measure.tilt or 'not clearly lenient or harsh'}: it passed "
            f"{counted(confusion.fp, 'row')} that people failed, and failed {confusion.fn:,} that they passed."
        )
    if measure.categories:
        yield Table(
            ["Category", "Rows", "Agreement", "Kappa"],
            [
                [name, f"{it.rows:,}", f"{it.agreement:.0%}", _number(it.kappa)]
                for name, it in measure.categories.items()
            ],
            foreign=True,
        )


def _rows(findings: Findings) -> Iterator[Block]:
    for title, rows in (("Disagreements on dev", findings.disagreements), ("Unscored on dev", findings.unscored)):
        if rows:
            yield Entries(title, [(row.row, _facts(row)) for row in rows])


def _facts(row: ShownRow) -> dict[str, str]:
    outputs = {f"output {n}" if row.outputs[1:] else "output": text for n, text in enumerate(row.outputs, 1)}
    return {
        "input": row.inputs,
        **outputs,
        "people": f"{row.label}. {row.reason}",
        "judge": f"{row.verdict or 'no verdict'}. {row.reasoning}",
    }


def _spent(spend: Spend) -> str:
    return counted(spend.calls, "judge call") + (f", ${spend.cost:.4f}." if spend.cost else ".")


def _recheck_title(recheck: Recheck) -> str:
    return f"The judge `{recheck.judge}` {_OUTCOMES[recheck.outcome]}"


def _recheck_details(recheck: Recheck) -> Iterator[Block]:
    if recheck.flips:
        facts = [(it.row, {"people": it.label, "judge": f"{it.verdict}. {it.reasoning}"}) for it in recheck.flips]
        yield Entries("Changed verdicts", facts)
    if recheck.rows:
        unscored = f"Another {recheck.unscored} went unscored. " if recheck.unscored else ""
        yield (
            f"It agrees with people on {recheck.agreed_now} of {recheck.rows} sentinel rows, and did on "
            f"{recheck.agreed_before} when it was calibrated. {unscored}{_spent(recheck.spend)}"
        )
    if recheck.outcome == "drifted":
        yield "Pin a dated version of the model, or calibrate the judge again with --test --no-cache."
