"""What `doctor` found, as a document."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from evalfence.records.wording import counted
from evalfence.report.document import Document, Paragraph, Section


class Diagnosis(Struct, frozen=True):
    level: Literal["ok", "note", "warn", "stop"]
    text: str


Sections = Mapping[str, Sequence[Diagnosis]]


def count_of(level: str, sections: Sections) -> int:
    return sum(diagnosis.level == level for diagnoses in sections.values() for diagnosis in diagnoses)


def doctor_document(sections: Sections) -> Document:
    blocks = [
        Section(title, [Paragraph(f"{diagnosis.level:4}  {diagnosis.text}") for diagnosis in diagnoses])
        for title, diagnoses in sections.items()
        if diagnoses
    ]
    stops = count_of("stop", sections)
    warnings = count_of("warn", sections)
    verdict = f"{counted(stops, 'problem')} would stop the gate." if stops else "Nothing found would stop the gate."
    if warnings:
        verdict += f" {counted(warnings, 'warning')}."
    return Document(verdict, blocks)
