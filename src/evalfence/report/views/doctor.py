"""What `doctor` found, as a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from evalfence.records.wording import counted
from evalfence.report.document import Document, Paragraph, Section


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "warn", "stop"]
    text: str


Sections = Mapping[str, Sequence[Finding]]


def count_of(level: str, sections: Sections) -> int:
    return sum(finding.level == level for findings in sections.values() for finding in findings)


def doctor_document(sections: Sections) -> Document:
    blocks = [
        Section(title, [Paragraph(f"{finding.level:4}  {finding.text}") for finding in findings])
        for title, findings in sections.items()
        if findings
    ]
    stops = count_of("stop", sections)
    warnings = count_of("warn", sections)
    verdict = f"{counted(stops, 'problem')} would stop the gate." if stops else "Nothing found would stop the gate."
    if warnings:
        verdict += f" {counted(warnings, 'warning')}."
    return Document(verdict, blocks)
