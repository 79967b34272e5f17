"""What `doctor` found, as plain lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from evalfence.records.wording import counted
from evalfence.report.text import for_log


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "warn", "stop"]
    text: str


Sections = Mapping[str, Sequence[Finding]]


def count_of(level: str, sections: Sections) -> int:
    return sum(finding.level == level for findings in sections.values() for finding in findings)


def doctor_terminal(sections: Sections) -> str:
    lines = []
    for title, findings in sections.items():
        if findings:
            lines += [title, *(f"  {f.level:4}  " + f.text.replace("\n", "\n        ") for f in findings), ""]
    stops, warnings = count_of("stop", sections), count_of("warn", sections)
    verdict = f"{counted(stops, 'problem')} would stop the gate." if stops else "Nothing found would stop the gate."
    if warnings:
        verdict += f" {counted(warnings, 'warning')}."
    return for_log("\n".join([*lines, verdict]))
