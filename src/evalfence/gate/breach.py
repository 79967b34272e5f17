"""A broken rule other than the tests for noise, such as a floor or a critical case."""

from dataclasses import dataclass
from typing import Literal

from evalfence.gate.noise.slices import SliceName
from evalfence.records.findings import Finding
from evalfence.records.trials import CaseRun


@dataclass(frozen=True)
class Breach:
    finding: Finding  # only a warning where the baseline broke the rule too
    rule: Literal["floor", "critical", "crash", "max-broken", "zero", "decline"]
    slices: list[SliceName]  # the rows that it concerns
    cases: list[CaseRun]  # those that fail

    @property
    def blocks(self) -> bool:
        return self.finding.severity == "block"
