"""Replayed cases as a document, in full: each one's request, outputs and grades."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from evalfence.records.names import as_text
from evalfence.records.run import Run, mean_score
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Trial
from evalfence.records.wording import counted, percent
from evalfence.report.document import Block, Document, Field, Paragraph, Section, prose
from evalfence.report.text import quotes_told_apart
from evalfence.report.views.request import request_fields
from evalfence.report.views.spend import bill_text


class Replay(Struct):
    run: Run
    before: dict[str, CaseRun] | None  # by the id of the case here; None with no baseline
    warnings: list[str]


def replay_document(replay: Replay) -> Document:
    run = replay.run
    score = f"Score {_score(mean_score(run.cases))}"
    if replay.before:
        score += f"; the baseline has {_score(mean_score(replay.before.values()))} on {counted(len(replay.before))}"
    return Document(
        conclusion=f"{score}; {bill_text(run.bill)}",
        blocks=[_case(entry, replay.before) for entry in run.cases],
        warnings=[prose(warning) for warning in replay.warnings],
    )


def _case(entry: CaseRun, before: dict[str, CaseRun] | None) -> Section:
    case = entry.case
    earlier = before.get(case.id) if before else None
    blocks: list[Block] = [Section("Request:", _request(entry))]
    if earlier:
        if _request(earlier) != _request(entry):
            blocks.append(Section("The baseline's request:", _request(earlier)))
        blocks.append(_answers("Baseline", earlier))
    elif before is not None:
        blocks.append(Paragraph("Baseline: it has no such case"))
    blocks.append(_answers("Score" if before is None else "This change", entry))
    critical = ", critical" if case.critical else ""
    return Section(f"== {case.id} ({case.category}{critical}, {case.where})", blocks)


def _request(entry: CaseRun) -> list[Field]:
    fields = request_fields(entry.case.inputs if entry.request is None else {"request": entry.request})
    if entry.case.expected is not None:
        fields.append(Field("Expected", as_text(entry.case.expected)))
    return [replace(field, limit=None) for field in fields]


def _answers(title: str, entry: CaseRun) -> Section:
    """Shows trials that gave the same output and grades once."""
    alike = Counter(tuple(_trial_fields(trial)) for trial in entry.trials)
    total = counted(len(entry.trials), "trial")
    groups = [Section(f"{count} of {total}", fields) for fields, count in alike.items()]
    stored = " (stored answers)" if entry.trials and all(trial.reused for trial in entry.trials) else ""
    return Section(f"{title}: {_score(entry.score())}{stored}", groups)


def _trial_fields(trial: Trial) -> Iterator[Field]:
    if trial.output:
        yield Field("output", trial.output.text(), limit=None)
    else:
        yield Field("no output", trial.error or "", limit=None)
    for grade in trial.grades:
        word = {1.0: "pass", 0.0: "FAIL", None: "unscored"}.get(grade.score) or _score(grade.score)
        advisory = "" if grade.counts else " (advisory)"
        yield Field(f"{word} {grade.grader}{advisory}", quotes_told_apart(grade.reason), limit=None)


def _score(score: float | None) -> str:
    return "unscored" if score is None else percent(score)
