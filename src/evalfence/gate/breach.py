"""A broken rule other than the tests for noise, such as a floor or a critical case."""

from typing import Literal

from msgspec import Struct

from evalfence.gate.noise.slices import SliceName
from evalfence.records.findings import Finding
from evalfence.records.trials import CaseRun


class Breach(Struct, frozen=True):
    finding: Finding  # only a warning where the baseline broke the rule too
    rule: Literal["floor", "critical", "crash", "max-broken", "zero", "decline"]
    slices: list[SliceName]  # the rows that it concerns
    cases: list[CaseRun]  # those that fail

    @property
    def blocks(self) -> bool:
        return self.finding.severity == "block"
