"""A judge's calibration, or a recheck of it, as a document."""

from collections.abc import Iterator

from evalfence.calibration.measures import Measure
from evalfence.calibration.result import Findings, ShownRow
from evalfence.calibration.sentinel import Recheck
from evalfence.gate.verdict import EXIT_CODES
from evalfence.records.calibration import LEAST_KAPPA
from evalfence.records.wording import counted, named
from evalfence.report import document as doc
from evalfence.report.document import Section, Table, TableRow, prose
from evalfence.report.views.spend import spend_text

_VERSIONS, _TRAIN_ROWS, _TEXT = 10, 20, 400
_FLAGS = {True: "FLAGGED", False: "not flagged", None: "not measured"}
_TONES = {code: outcome for outcome, code in EXIT_CODES.items()}
_OUTCOMES = {"steady": "is steady", "drifted": "has drifted", "unknown": "could not be rechecked"}


def calibration_document(findings: Findings) -> doc.Document:
    split, measure = findings.headline
    notes = [prose(note) for note in _notes(findings)]
    blocks = [_confusion_grid(split, measure)]
    if notes:
        blocks.append(Section("Findings", [doc.Bullets(notes)], "untitled", narrow=True))
    blocks += _row_section("Disagreements on dev", [_labelled_row(row) for row in findings.disagreements])
    blocks += _row_section("Unscored on dev", [_labelled_row(row) for row in findings.unscored])
    blocks += [Section(title, [table], "untitled", narrow=True) for title, table in _tables(findings)]
    return doc.Document(
        title=prose(f"The judge `{findings.judge}` (`{findings.model}`) against `{findings.labels}`"),
        tone=_TONES[findings.exit_code] if findings.standing else "plain",
        conclusion=prose(f"{_kappa(split, measure)} {_advice(findings)}"),
        warnings=[prose(warning) for warning in findings.warnings],
        blocks=blocks,
        footnotes=[spend_text(findings.spend, "judge call")],
    )


def recheck_document(recheck: Recheck) -> doc.Document:
    flips = [_row(it.row, {"people": it.label, "judge": f"{it.verdict}. {it.reasoning}"}) for it in recheck.flips]
    document = doc.Document(
        title=prose(f"The judge `{recheck.judge}` {_OUTCOMES[recheck.outcome]}"),
        tone=_TONES[recheck.exit_code],
        conclusion=prose(recheck.reason),
        blocks=_row_section("Changed verdicts", flips),
    )
    if recheck.rows:
        unscored = f" Another {recheck.unscored} went unscored." if recheck.unscored else ""
        document.reasons = [
            f"It agrees with people on {recheck.agreed_now} of {recheck.rows} sentinel rows, and did on "
            f"{recheck.agreed_before} when it was calibrated.{unscored}"
        ]
        document.footnotes = [spend_text(recheck.spend, "judge call")]
    if recheck.outcome == "drifted":
        document.next_step = "Pin a dated version of the model, or calibrate the judge again with --test --no-cache."
    return document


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


def _advice(findings: Findings) -> str:
    _, measure = findings.headline
    standing = findings.standing
    if findings.pairwise:
        return "A pairwise judge serves `experiment`. It never gates, so it has no record."
    if standing and standing.may_count:
        return f"The judge may now count in the gate. Commit `{standing.record}` and the history beside it."
    if standing:
        return f"The judge may not count in the gate, since {standing.shortfall}. The record is `{standing.record}`."
    if (measure.kappa or 0) < LEAST_KAPPA:
        return f"The gate needs {LEAST_KAPPA} on test. Read the disagreements, and mend the rubric or the labels."
    return "Once the rubric is final, add --test to write the record that the gate needs."


def _notes(findings: Findings) -> Iterator[str]:
    _, measure = findings.headline
    confusion = measure.confusion
    if confusion:
        yield (
            f"The judge is {measure.tilt or 'not clearly lenient or harsh'}: it passed "
            f"{counted(confusion.fp, 'row')} that people failed, and failed {confusion.fn:,} that they passed."
        )
    if findings.test and findings.dev:
        yield _kappa("dev", findings.dev)
    if findings.train and not findings.pairwise:
        yield f"Examples may come from the train rows: {named(findings.train, _TRAIN_ROWS)}."


def _confusion_grid(split: str, measure: Measure) -> Section:
    rows = []
    for label, score in measure.classes.items():
        counts = measure.grid[label]
        total = sum(counts.values()) or 1
        heats = [doc.Toned(f"{n:,}", "allow" if it == label else "block", n / total) for it, n in counts.items()]
        rows.append(
            TableRow([f"People: {label}", *heats, _number(score.precision, ".0%"), _number(score.recall, ".0%")])
        )
    header = [f"On {split}", *(f"Judge: {name}" for name in measure.grid), "Precision", "Recall"]
    return Section("People against the judge", [Table(header, rows)], "untitled", id="confusion", narrow=True)


def _tables(findings: Findings) -> Iterator[tuple[str, Table]]:
    _, measure = findings.headline
    rows = [TableRow([split, *(f"{n:,}" for n in counts.values())]) for split, counts in findings.splits.items()]
    yield "Labels", Table(["Split", *findings.splits["dev"]], rows)
    if measure.categories:
        rows = [
            TableRow([doc.Name(name), f"{it.rows:,}", f"{it.agreement:.0%}", _number(it.kappa)])
            for name, it in measure.categories.items()
        ]
        yield "Categories", Table(["Category", "Rows", "Agreement", "Kappa"], rows)
    if findings.probes:
        rows = [
            TableRow([name.replace("_", "-"), _FLAGS[probe.flagged], prose(probe.finding)])
            for name, probe in findings.probes.items()
        ]
        yield "Probes", Table(["Probe on dev", "Result", "Finding"], rows, text_columns=3)
    if len(findings.versions) > 1:
        rows = [
            TableRow([f"{version.judge[:8]} {version.created:%Y-%m-%d}", f"{version.rows:,}", _number(version.kappa)])
            for version in findings.versions[-_VERSIONS:]
        ]
        yield "Versions", Table(["Version", "Rows", "Dev kappa"], rows)


def _number(value: float | None, form: str = ".2f") -> str:
    return "n/a" if value is None else format(value, form)


def _row_section(title: str, rows: list[doc.CaseBlock]) -> list[Section]:
    return [Section(f"{title}: {len(rows):,}", [doc.Cases(rows, unfolded=len(rows))], "folded")] if rows else []


def _labelled_row(row: ShownRow) -> doc.CaseBlock:
    texts = {"input": row.inputs}
    for number, output in enumerate(row.outputs, 1):
        texts[f"output {number}" if len(row.outputs) > 1 else "output"] = output
    texts["people"] = f"{row.label}. {row.reason}"
    texts["judge"] = f"{row.verdict or 'no verdict'}. {row.reasoning}"
    return _row(row.row, texts)


def _row(name: str, texts: dict[str, str]) -> doc.CaseBlock:
    return doc.CaseBlock(name, fields=[doc.Field(label, text, limit=_TEXT) for label, text in texts.items() if text])
