"""What the gate decided, and the evidence that reports show."""

from typing import Literal, Self

from msgspec import Struct, field

from evalfence.gate.labels import Classification
from evalfence.gate.matching import Matching
from evalfence.gate.measures import MeasureName
from evalfence.gate.noise.pairs import Kind
from evalfence.records.findings import Finding, Severity, weightiest_first
from evalfence.records.run import Bill, Run
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun

Decision = Literal["allow", "block", "error"]
EXIT_CODES: dict[Decision, int] = {"allow": 0, "block": 1, "error": 3}


class Row(Struct):
    """One slice, such as the whole suite or a category. With no baseline, only `candidate` is known."""

    cases: int
    candidate: float | None
    baseline: float | None = None
    change: float | None = None
    margin: float | None = None
    rule: str | None = None  # what blocks it
    floor: float | None = None
    broke: int | None = None  # copies of one input count once
    fixed: int | None = None
    p_value: float | None = None  # of the count test, which blocks at or under its level
    level: float | None = None
    shift_p_value: float | None = None
    shift_level: float | None = None

    @property
    def blocks(self) -> bool:
        return self.rule is not None


class Moved(Struct):
    """A shared case whose score differs between the sides."""

    kind: Kind
    before: CaseRun
    after: CaseRun
    past: Literal["held", "flips"] | None = None  # whether it had ever moved, where its history tells

    @property
    def id(self) -> str:
        return self.after.case.id

    @property
    def change(self) -> float:
        return (self.after.score() or 0) - (self.before.score() or 0)


class Measure(Struct):
    """Cost or latency on each side. None is unknown."""

    name: MeasureName
    candidate: float | None
    baseline: float | None
    blocks: bool = False


class EvalChanges(Struct):
    """The ids of the cases that the change added, removed and edited."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, matching: Matching) -> Self:
        return cls(
            added=[entry.case.id for entry in matching.added],
            removed=[entry.case.id for entry in matching.removed],
            edited=[after.case.id for _, after in matching.edited],
        )


class Verdict(Struct):
    """The findings of a check, which decide it, and the scores and cases behind them."""

    suite: str
    findings: list[Finding]  # kept with the weightiest first
    overall: Row = field(default_factory=lambda: Row(0, None))
    categories: dict[str, Row] = field(default_factory=dict)
    graders: dict[str, Row] = field(default_factory=dict)
    fields: dict[str, Row] = field(default_factory=dict)
    labels: dict[str, Row] = field(default_factory=dict)  # a classifier's, where there is a baseline
    tags: dict[str, Row] = field(default_factory=dict)
    steady: Row | None = None  # the cases that had never moved, where the baseline has a history
    moved: list[Moved] = field(default_factory=list)
    failing: list[CaseRun] = field(default_factory=list)  # behind a floor or critical block, unmoved
    measures: list[Measure] = field(default_factory=list)
    classification: Classification | None = None
    changes: EvalChanges = field(default_factory=EvalChanges)
    bill: Bill = field(default_factory=Bill)
    candidate: Run | None = None
    baseline: Run | None = None
    before: dict[str, CaseRun] = field(default_factory=dict)  # as compared, by the candidate's id
    accepted_by: str | None = None
    broken_unlisted: int = 0  # a verdict that is repeated from a status or a report has only their number

    def __post_init__(self) -> None:
        findings = self.findings
        if any(finding.severity in ("error", "block") for finding in findings):
            findings = [finding for finding in findings if finding.severity != "allow"]
        self.findings = weightiest_first(findings)

    @property
    def verdict(self) -> Decision:
        """What the weightiest finding says. With no reason to allow there is no allow."""
        severity = self.findings[0].severity if self.findings else None
        if severity == "block":
            return "allow" if self.accepted_by else "block"
        return "allow" if severity == "allow" else "error"

    @property
    def broken(self) -> int:
        """How many cases broke."""
        return self.broken_unlisted + sum(moved.kind == "broke" for moved in self.moved)

    @property
    def scores_block(self) -> bool:
        """Whether a rule on scores blocks it, as opposed to a limit or a change to the eval."""
        kinds = (self.categories, self.tags, self.labels, self.graders, self.fields)
        return self.overall.blocks or any(row.blocks for rows in kinds for row in rows.values())

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def reasons(self) -> list[str]:
        """The text of the findings that decide it, private detail included."""
        return [finding.text() for finding in self.deciding()]

    @property
    def warnings(self) -> list[str]:
        """The text of its warnings, private detail included."""
        return [finding.text() for finding in self.of_severity("warning")]

    def deciding(self) -> list[Finding]:
        """The findings that give the reasons for the verdict."""
        return self.of_severity("error", "block", "allow")

    def of_severity(self, *severities: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity in severities]

    def accepted(self, by: str) -> Self:
        """A copy that lets a block through. An error is no regression, so nobody can accept it."""
        if self.verdict != "block":
            return self
        return replace(self, accepted_by=by, candidate=self.candidate and self.candidate.as_reference())
