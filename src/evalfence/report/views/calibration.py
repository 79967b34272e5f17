"""A judge's calibration, or a recheck of it, as a document."""

from collections import defaultdict
from collections.abc import Iterator

from evalfence.calibration.measures import Agreement
from evalfence.calibration.result import CalibrationResult, RowDetail
from evalfence.calibration.sentinel import Recheck
from evalfence.gate.verdict import EXIT_CODES
from evalfence.records.calibration import LEAST_KAPPA
from evalfence.records.structs import replace
from evalfence.records.wording import counted, name_list
from evalfence.report import document as doc
from evalfence.report.document import Section, Table, TableRow, prose
from evalfence.report.text import one_line
from evalfence.report.views.request import preview, request_fields
from evalfence.report.views.spend import spend_text

_VERSIONS = 10
_TRAIN_ROWS = 10
_TEXT = 400  # characters, where space is short
_FLAGS = {True: "FLAGGED", False: "not flagged", None: "not measured"}
_TONES = {code: outcome for outcome, code in EXIT_CODES.items()}
_OUTCOMES = {"steady": "is steady", "drifted": "has drifted", "unknown": "could not be rechecked"}


def calibration_document(result: CalibrationResult) -> doc.Document:
    split, agreement = result.headline
    notes = [prose(note) for note in _notes(result)]
    blocks = [_confusion_grid(split, agreement)]
    if notes:
        blocks.append(Section("Findings", [doc.Bullets(notes)], "untitled", narrow=True))
    if result.test and result.dev:
        blocks.append(replace(_confusion_grid("dev", result.dev), id="confusion-dev"))
    blocks += [Section(title, [table], "untitled", narrow=True) for title, table in _tables(result)]
    blocks.append(_splits(result))
    blocks += _disagreements(result.disagreements)
    blocks += _row_section("Dev rows that got no verdict", [_labelled_row(row) for row in result.unscored])
    return doc.Document(
        title=prose(f"`{result.judge}` (`{result.model}`) against `{result.labels}`"),
        tone=_TONES[result.exit_code] if result.standing else "plain",
        conclusion=prose(f"{_agreement_text(split, agreement)} {_advice(result)}"),
        warnings=[prose(warning) for warning in result.warnings],
        blocks=blocks,
        footnotes=[spend_text(result.spend, "judge call")],
    )


def recheck_document(recheck: Recheck) -> doc.Document:
    flips = []
    for flip in recheck.flips:
        opinions = _fields({"people": flip.label, "judge": f"{flip.verdict}. {flip.reasoning}"})
        flips.append(doc.CaseBlock(flip.row, fields=opinions, previews=[opinions[-1].text]))
    document = doc.Document(
        title=prose(f"The judge `{recheck.judge}` {_OUTCOMES[recheck.outcome]}"),
        tone=_TONES[recheck.exit_code],
        conclusion=prose(recheck.reason),
        blocks=_row_section("Changed verdicts", flips),
    )
    if recheck.rows:
        unscored = f" Another {recheck.unscored} went unscored." if recheck.unscored else ""
        document.reasons = [
            f"It agrees with people on {recheck.agreed_now} of the {recheck.rows} rows that it was asked about again, "
            f"and did on {recheck.agreed_before} when it was calibrated.{unscored}"
        ]
        document.footnotes = [spend_text(recheck.spend, "judge call")]
    if recheck.outcome == "drifted":
        document.next_step = "Pin a dated version of the model, or calibrate the judge again with --test --no-cache."
    return document


def _agreement_text(split: str, agreement: Agreement) -> str:
    rows = counted(agreement.rows, f"{split} row")
    agreed = sum(agreement.grid[label][label] for label in agreement.grid)
    text = f"The judge agrees with people on {agreed:,} of {rows} ({agreement.agreement:.0%})"
    if agreement.unscored:
        text += f", and gave no verdict on {agreement.unscored:,} more"
    if agreement.interval is None:
        return f"{text}. Both gave every row the same answer, so there is no kappa."
    low, high = agreement.interval
    return (
        f"{text}. Kappa, which leaves out agreement by chance, is {_number(agreement.kappa)} "
        f"({agreement.band}; 95% interval {_number(low)} to {_number(high)})."
    )


def _advice(result: CalibrationResult) -> str:
    _, agreement = result.headline
    standing = result.standing
    if result.pairwise:
        return "A pairwise judge is used only by `experiment`. It never gates, so it needs no calibration record."
    if standing and standing.may_count:
        return f"The judge may now count in the gate. Commit `{standing.record}` and the history beside it."
    if standing:
        refusal = f"The judge may not count in the gate, since {standing.shortfall}. The record is `{standing.record}`."
        if standing.more_labels:
            return f"{refusal} Add them, change nothing else, and run --test again."
        if min(score.labels for score in agreement.classes.values()) == 0:
            return f"{refusal} Label some outputs that pass and some that fail."
        return f"{refusal} Leave out --test to read the disagreements, and improve the rubric."
    if (agreement.kappa or 0) < LEAST_KAPPA:
        return (
            f"To count in the gate, the judge needs a kappa of {LEAST_KAPPA} on the test labels. "
            "Read the disagreements, and correct the rubric or the labels."
        )
    return "Once the rubric is final, add --test to write the record that the gate needs."


def _notes(result: CalibrationResult) -> Iterator[str]:
    _, agreement = result.headline
    for name, probe in result.probes.items():
        if probe.flagged:
            yield f"The {name.replace('_', '-')} probe flagged the judge. {probe.finding}"
    confusion = agreement.confusion
    if confusion:
        yield (
            f"The judge passed {counted(confusion.fp, 'row')} that people failed, and failed {confusion.fn:,} that "
            f"they passed, so it is {agreement.tilt or 'not clearly lenient or harsh'}."
        )
    if result.untuned:
        yield (
            f"The test also uses {counted(result.untuned, 'train or dev row')}, "
            "since you have not changed the judge after seeing them."
        )
    if agreement.weighted:
        yield (
            "`evalfence label` picks outputs with rare grades more often than the rest, so kappa weighs each row by "
            "the number of outputs that it stands for."
        )
    if result.test and result.dev:
        yield _agreement_text("dev", result.dev)


def _splits(result: CalibrationResult) -> Section:
    rows = []
    for split, counts in result.splits.items():
        rows.append(TableRow([split, *(f"{count:,}" for count in counts.values())]))
    note = "Dev rows are for improving the rubric, and test rows are kept for the final measurement."
    if result.train and not result.pairwise:
        note += f" You may give the judge train rows as examples: {name_list(result.train, _TRAIN_ROWS)}."
    blocks = Table(["Split", *result.splits["dev"]], rows), doc.Paragraph(prose(note), small=True)
    return Section("Labels", blocks, "untitled", narrow=True)


def _confusion_grid(split: str, agreement: Agreement) -> Section:
    rows = []
    for label, score in agreement.classes.items():
        counts = agreement.grid[label]
        total = sum(counts.values()) or 1
        heats = []
        for verdict, count in counts.items():
            cell = doc.Toned(f"{count:,}", "allow" if verdict == label else "block", count / total)
            if split == "dev" and count and verdict != label:
                cell.section = _section_id(label, verdict)
            heats.append(cell)
        rows.append(
            TableRow([f"People: {label}", *heats, _number(score.precision, ".0%"), _number(score.recall, ".0%")])
        )
    header = [f"On {split}", *(f"Judge: {name}" for name in agreement.grid), "Precision", "Recall"]
    note = (
        "Precision is how often people agree when the judge gives that answer. "
        "Recall is how often the judge agrees when people give it."
    )
    if split == "test":
        note += " Test rows are never shown, so that the rubric cannot be fitted to them."
    blocks = Table(header, rows), doc.Paragraph(note, small=True)
    return Section(f"People against the judge, on {split}", blocks, "untitled", id="confusion", narrow=True)


def _section_id(label: str, verdict: str | None) -> str:
    return f"people-{label}-judge-{verdict}"


def _disagreements(rows: list[RowDetail]) -> Iterator[Section]:
    """Gives a section for each cell of the grid in which people and the judge disagree."""
    cells = defaultdict(list)
    for row in rows:
        cells[row.label, row.verdict].append(_labelled_row(row))
    for (label, verdict), cases in sorted(cells.items(), key=lambda cell: -len(cell[1])):
        [section] = _row_section(f"Disagreements on dev where people said {label} and the judge said {verdict}", cases)
        yield replace(section, id=_section_id(label, verdict))


def _tables(result: CalibrationResult) -> Iterator[tuple[str, Table]]:
    _, agreement = result.headline
    if agreement.categories:
        rows = [
            TableRow([doc.Name(name), f"{it.rows:,}", f"{it.agreement:.0%}", _number(it.kappa)])
            for name, it in agreement.categories.items()
        ]
        yield "Categories", Table(["Category", "Rows", "Agreement", "Kappa"], rows)
    if result.probes:
        rows = [
            TableRow([name.replace("_", "-"), _FLAGS[probe.flagged], prose(probe.finding)])
            for name, probe in result.probes.items()
        ]
        yield "Probes", Table(["Probe", "Result", "Finding"], rows, text_columns=3)
    if len(result.versions) > 1:
        rows = [
            TableRow([f"{version.judge[:8]} {version.created:%Y-%m-%d}", f"{version.rows:,}", _number(version.kappa)])
            for version in result.versions[-_VERSIONS:]
        ]
        yield "Versions", Table(["Version", "Rows", "Dev kappa"], rows)


def _number(value: float | None, form: str = "z.2f") -> str:
    return "n/a" if value is None else format(value, form)


def _row_section(title: str, rows: list[doc.CaseBlock]) -> list[Section]:
    return [Section(f"{title}: {len(rows):,}", [doc.Cases(rows, unfolded=len(rows))], "folded")] if rows else []


def _labelled_row(row: RowDetail) -> doc.CaseBlock:
    request = [replace(field, limit=_TEXT) for field in request_fields(row.inputs)]
    texts = {}
    for number, output in enumerate(row.outputs, 1):
        texts[f"output {number}" if len(row.outputs) > 1 else "output"] = output
    texts["people"] = f"{row.label}. {row.reason}"
    texts["judge"] = f"{row.verdict or 'no verdict'}. {row.reasoning}"
    gist = [preview(request), f"Output: {one_line(row.outputs[0])}", f"Judge: {one_line(row.reasoning)}"]
    return doc.CaseBlock(row.row, fields=[*request, *_fields(texts)], previews=list(filter(None, gist)))


def _fields(texts: dict[str, str]) -> list[doc.Field]:
    return [doc.Field(label, text, limit=_TEXT) for label, text in texts.items() if text]
