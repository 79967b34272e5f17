"""A broken rule that makes no allowance for noise: a floor, or a critical case."""

from dataclasses import dataclass
from typing import Literal

from evalfence.records.findings import Finding
from evalfence.records.trials import CaseRun


@dataclass(frozen=True)
class Breach:
    finding: Finding  # only a warning where the baseline broke the rule too
    rule: Literal["floor", "critical"]
    categories: list[str | None]  # the rows that it concerns; None is the whole suite
    cases: list[CaseRun]  # those that fail

    @property
    def blocks(self) -> bool:
        return self.finding.severity == "block"
