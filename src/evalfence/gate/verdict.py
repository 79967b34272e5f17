"""What the gate decided, and the evidence that reports show."""

from dataclasses import dataclass, field
from typing import Literal

from evalfence.gate.labels import Classification
from evalfence.gate.noise.types import Kind
from evalfence.records.run import Bill, Run
from evalfence.records.trials import CaseRun

Outcome = Literal["allow", "block", "error"]
MeasureName = Literal["cost", "latency_p50", "latency_p95"]
EXIT_CODES: dict[Outcome, int] = {"allow": 0, "block": 1, "error": 3}
# What follows this in a sentence may quote a case or an output.
CAUSE = " Cause: "


@dataclass
class Row:
    """The whole suite, a category or a grader. With no baseline, only `candidate` is known."""

    cases: int
    candidate: float | None
    baseline: float | None = None
    change: float | None = None
    margin: float | None = None
    rule: str | None = None  # what blocks it
    floor: float | None = None

    @property
    def blocks(self) -> bool:
        return self.rule is not None


@dataclass
class Moved:
    kind: Kind
    before: CaseRun
    after: CaseRun

    @property
    def id(self) -> str:
        return self.after.case.id

    @property
    def change(self) -> float:
        return (self.after.score() or 0) - (self.before.score() or 0)


@dataclass
class Measure:
    name: MeasureName
    candidate: float | None
    baseline: float | None
    blocks: bool = False


@dataclass
class EvalChanges:
    """What the pull request did to the eval itself. The first three hold case ids."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    other: list[str] = field(default_factory=list)


@dataclass
class Findings:
    """Sentences for a reviewer. Names stand between backticks."""

    errors: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def extend(self, other: "Findings") -> None:
        self.errors += other.errors
        self.blockers += other.blockers
        self.warnings += other.warnings


@dataclass
class Verdict:
    suite: str
    verdict: Outcome
    reasons: list[str]  # the weightiest first
    warnings: list[str] = field(default_factory=list)
    overall: Row = field(default_factory=lambda: Row(0, None))
    categories: dict[str, Row] = field(default_factory=dict)
    graders: dict[str, Row] = field(default_factory=dict)
    moved: list[Moved] = field(default_factory=list, repr=False)
    failing: list[CaseRun] = field(default_factory=list, repr=False)  # behind a floor or critical block, unmoved
    measures: list[Measure] = field(default_factory=list)
    classification: Classification | None = None
    changes: EvalChanges = field(default_factory=EvalChanges)
    bill: Bill = field(default_factory=Bill)
    candidate: Run | None = field(default=None, repr=False)
    baseline: Run | None = field(default=None, repr=False)
    before: dict[str, CaseRun] = field(default_factory=dict, repr=False)  # as compared, by the candidate's id
    accepted_by: str | None = None

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def accept(self, by: str) -> None:
        """Lets a block through. An error is no regression, so nobody can accept it."""
        if self.verdict == "block":
            self.verdict, self.accepted_by = "allow", by
