"""Findings about the scores: why a change is allowed, what fell, and what could not be scored."""

from dataclasses import dataclass
from typing import Literal

from evalfence.gate.noise.types import RULES
from evalfence.records.findings import Finding
from evalfence.records.wording import agreeing, counted, named, percent, points

Scope = Literal["suite", "category", "grader"]


def subject(scope: Scope, name: str | None) -> str:
    """Words for a slice that open a sentence."""
    return {"suite": "The score", "category": f"`{name}`", "grader": f"The grader `{name}`"}[scope]


def location(scope: Scope, name: str | None) -> str:
    """Words for a slice that follow a figure."""
    return {"suite": "overall", "category": f"in `{name}`", "grader": f"on `{name}`"}[scope]


@dataclass(frozen=True)
class NoBaseline(Finding):
    """There is no baseline, and no floor, limit or critical case was broken."""

    code = "no-baseline"
    severity = "allow"

    score: float
    cases: int

    def sentence(self) -> str:
        return (
            f"The score is {percent(self.score)} on {counted(self.cases)}. "
            "With no baseline, only floors, limits and critical cases applied."
        )


@dataclass(frozen=True)
class NoRegression(Finding):
    """The score rose, stayed the same, or fell by no more than the margin."""

    code = "no-regression"
    severity = "allow"

    score: float
    change: float
    cases: int

    def sentence(self) -> str:
        score = f"{percent(self.score)} on {counted(self.cases)}"
        if abs(self.change) < 0.0005:
            return f"The score is unchanged at {score}."
        if self.change > 0:
            return f"The score rose by {points(self.change)} to {score}."
        return f"The score fell by {points(self.change)} to {score}, which is within the margin."


@dataclass(frozen=True)
class ScoreFell(Finding):
    """The score of the suite, a category or a grader fell by more than noise."""

    code = "score-fell"
    severity = "block"

    scope: Scope
    name: str | None
    baseline: float
    candidate: float
    cases: int
    rule: str

    def sentence(self) -> str:
        return (
            f"{subject(self.scope, self.name)} fell from {percent(self.baseline)} to {percent(self.candidate)} "
            f"on {counted(self.cases)}: {RULES[self.rule]}."
        )


@dataclass(frozen=True)
class TargetFailed(Finding):
    """The target gave no answer on any case."""

    code = "target-failed"
    severity = "block"

    def sentence(self) -> str:
        return "The target failed on every case."


@dataclass(frozen=True)
class FormatChanged(Finding):
    """Most broken cases hold the right answer, in a format that a grader does not read."""

    code = "format-changed"
    severity = "block"

    graders: list[str]
    with_answer: int
    broken: int

    def sentence(self) -> str:
        graders = agreeing(len(self.graders), "grader", "graders")
        return (
            f"The output's format changed and the {graders} {named(self.graders)} did not follow: "
            f"{self.with_answer:,} of {counted(self.broken, 'broken case')} have the right answer inside them. "
            "Give the grader a `field` or an `extract` pattern, or restore the format."
        )


@dataclass(frozen=True)
class MostlyUnscored(Finding):
    """More than half of one side could not be scored."""

    code = "mostly-unscored"
    severity = "error"

    side: Literal["baseline", "candidate"]
    scored: int
    cases: int

    def sentence(self) -> str:
        side = " of the baseline" if self.side == "baseline" else ""
        return f"Only {self.scored:,} of {counted(self.cases)}{side} could be scored."


@dataclass(frozen=True)
class UnscoredDecides(Finding):
    """The verdict depends on trials that could not be scored."""

    code = "unscored-decides"
    severity = "error"

    trials: int

    def sentence(self) -> str:
        them = agreeing(self.trials, "it", "them")
        trials = counted(self.trials, "trial")
        return f"{trials} could not be scored, and the verdict hangs on {them}. Run the check again."


@dataclass(frozen=True)
class SomeUnscored(Finding):
    """Some trials could not be scored, and the verdict does not depend on them."""

    code = "some-unscored"
    severity = "warning"

    trials: int

    def sentence(self) -> str:
        either_way = agreeing(self.trials, "it passes or fails", "they pass or fail")
        return f"{counted(self.trials, 'trial')} could not be scored; the verdict is the same whether {either_way}."
