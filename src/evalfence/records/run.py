"""One evaluation of a suite."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from math import fsum
from typing import Any, Literal

from msgspec import Struct, field

from evalfence.records.agreement import Confusion
from evalfence.records.history import Churn
from evalfence.records.parts import Part
from evalfence.records.policy import Policy
from evalfence.records.reads import Reads
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Trial

Trust = Literal["advisory", "unchecked", "calibrated"]
# The settings of a grader that say where in an output the answer is, and not what it must be.
FORMAT_SETTINGS = ("field", "extract")


class TargetInfo(Struct):
    kind: str
    label: str
    fingerprint: str  # its settings and its prompt or code
    replay: dict[str, Any] | None = None  # what a model needs, beside a stored request, to answer it again
    reads: Reads | None = None  # where its workers trace them; it grows while the target runs
    app: str | None = None  # as `fingerprint`, less the files that turned out to hold the target's own cases
    parts: tuple[Part, ...] | None = None  # what its outputs hold of a reply; None in a run of format 1

    def held_parts(self) -> set[Part]:
        if self.parts is not None:
            return set(self.parts)
        # Format 1 dropped the rest of an app's reply, and does not say whether there was any.
        return {"tool_calls", "tool_results", "reply"} if self.replay else {"tool_calls"}

    def lacks(self, other: "TargetInfo") -> set[Part]:
        """The parts of a reply that the other's outputs hold, and its own do not."""
        return other.held_parts() - self.held_parts()


class GraderInfo(Struct):
    name: str
    role: str  # graders of one role can replace each other without a check being lost
    trust: Trust | None = None  # judges only
    agreement: Confusion | None = None  # a calibrated judge's, on its test split
    pass_score: float = 1  # the grade that its calibration took for a pass
    reads: Reads | None = None  # as for a target
    settings: dict[str, Any] | None = None  # as in the config; None in a run of format 1
    contents: str | None = None  # a hash of what it read from files
    parts: tuple[Part, ...] = ()  # what it reads of a reply, beside the output
    result_keys: tuple[str, ...] = ()  # what a judge's rubric reads of `result`, which `label` then shows
    advisory: bool = False

    @property
    def counts(self) -> bool:
        return not self.advisory and self.trust != "advisory"


class GraderFiles(Struct):
    """The files that a run's graders need, so that they can grade a later change. Paths are from the root."""

    folder: str = "."  # the config's
    texts: dict[str, str] = field(default_factory=dict)


class Spend(Struct):
    """What was paid for in one command. The cost is None once any call's cost is unknown."""

    calls: int = 0
    cost: float | None = 0.0

    def add(self, calls: int, cost: float | None) -> None:
        self.calls += calls
        self.cost = None if cost is None or self.cost is None else self.cost + cost


class Bill(Struct):
    target: Spend = field(default_factory=Spend)
    judge: Spend = field(default_factory=Spend)
    seconds: float = 0.0

    def add(self, other: "Bill") -> None:
        self.target.add(other.target.calls, other.target.cost)
        self.judge.add(other.judge.calls, other.judge.cost)
        self.seconds += other.seconds


class CategoryScore(Struct):
    score: float | None
    cases: int


class Milestone(Struct):
    """An earlier baseline, in brief."""

    commit: str | None
    created: datetime
    score: float | None
    cases: int
    categories: dict[str, CategoryScore] = field(default_factory=dict)


class Shard(Struct, frozen=True):
    index: int  # from 1
    count: int
    command: Literal["run", "check"]  # what merging the shards completes


class Run(Struct):
    suite: str
    created: datetime
    commit: str | None
    fingerprint: str  # the files that the suite depends on
    target: TargetInfo
    graders: dict[str, GraderInfo]  # by fingerprint
    policy: Policy
    bill: Bill = field(default_factory=Bill)
    # Until traced code has run, it may read any file, so `fingerprint` covers them all. This is it without the rest.
    watched: str | None = None
    partial: str | None = None  # why this run cannot be a baseline
    shard: Shard | None = None
    reference: Milestone | None = None  # the last accepted or better baseline, if not this one
    fixed_since_reference: int = 0  # summed over the changes between
    history: list[Milestone] = field(default_factory=list)
    headline: Milestone | None = None  # the scores that its report gave, which leave out new and quarantined cases
    churn: Churn = field(default_factory=Churn)  # as learnt from that history
    grader_files: GraderFiles = field(default_factory=GraderFiles)
    skipped: list[str] = field(default_factory=list)  # the reason for each test that was skipped, and so is no case
    cases: list[CaseRun] = field(default_factory=list)

    def trials(self) -> Iterator[Trial]:
        return (trial for entry in self.cases for trial in entry.trials)

    def has_graders_of(self, other: "Run") -> bool:
        """Whether both have the same graders, whatever those were seen to read as they ran."""
        own = {key: replace(info, reads=None) for key, info in self.graders.items()}
        return own == {key: replace(info, reads=None) for key, info in other.graders.items()}

    def graders_beyond(self, baseline: "Run") -> set[str]:
        """The keys of its graders that read a part of the reply which the baseline's outputs do not hold.

        One that the baseline has too is not among them, since it has graded those outputs as they are.
        """
        lacking = baseline.target.lacks(self.target)
        new_keys = self.graders.keys() - baseline.graders.keys()
        return {key for key in new_keys if lacking.intersection(self.graders[key].parts)}

    def reuse_dates(self) -> list[datetime]:
        """When each answer that this run reused was given. Where that was not stored, it is the latest it can be."""
        return [trial.asked or self.created for trial in self.trials() if trial.reused]

    def served_models(self) -> list[str]:
        return sorted({trial.output.model for trial in self.trials() if trial.output and trial.output.model})

    def milestone(self) -> Milestone:
        """The run's scores as its report gave them. One that was compared with nothing is scored on all its cases."""
        if self.headline:
            return replace(self.headline, commit=self.commit, created=self.created)
        groups = by_category(self.cases)
        categories = {name: CategoryScore(mean_score(group), len(group)) for name, group in groups.items()}
        return Milestone(self.commit, self.created, mean_score(self.cases), len(self.cases), categories)

    def as_reference(self) -> "Run":
        """A copy from which later losses are counted anew."""
        cases = []
        for entry in self.cases:
            subscores = tuple(replace(past, reference=()) for past in entry.subscores)
            cases.append(replace(entry, reference=(), subscores=subscores))
        return replace(self, reference=None, fixed_since_reference=0, cases=cases)


def content_of(run: Run | None) -> tuple[str, str] | None:
    """All that a suite depends on: its files, and what its target takes from the environment."""
    return (run.fingerprint, run.target.fingerprint) if run else None


def same_content(one: Run | None, other: Run | None) -> bool:
    return one is not None and content_of(one) == content_of(other)


def mean_score(entries: Iterable[CaseRun]) -> float | None:
    """The mean of the scored cases. Each weighs the same, however many trials it has."""
    scores = [score for score in map(CaseRun.score, entries) if score is not None]
    return fsum(scores) / len(scores) if scores else None


def by_category(entries: Iterable[CaseRun]) -> dict[str, list[CaseRun]]:
    groups: dict[str, list[CaseRun]] = {}
    for entry in entries:
        groups.setdefault(entry.case.category, []).append(entry)
    return groups
