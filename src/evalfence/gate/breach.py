"""A broken rule other than the tests for noise, such as a floor or a critical case."""

from dataclasses import dataclass
from typing import Literal

from evalfence.records.findings import Finding
from evalfence.records.trials import CaseRun


@dataclass(frozen=True)
class Breach:
    finding: Finding  # only a warning where the baseline broke the rule too
    rule: Literal["floor", "critical", "crash", "max-broken", "zero", "decline"]
    categories: list[str | None]  # the rows that it concerns; None is the whole suite
    cases: list[CaseRun]  # those that fail

    @property
    def blocks(self) -> bool:
        return self.finding.severity == "block"
