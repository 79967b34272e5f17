"""Findings about the scores: why a change is allowed, what fell, and what could not be scored."""

from typing import Any, Literal

from evalfence.gate.noise.pairs import ROUNDING
from evalfence.gate.noise.slices import SliceName
from evalfence.records.findings import Finding
from evalfence.records.structs import replace
from evalfence.records.wording import counted, name_list, percent, points, singular_or_plural

# A label is an expected answer, and so is as private as any other text of a case.
WITHHELD_LABEL = "(withheld)"


class SliceFinding(Finding, kw_only=True):
    """A finding about one slice. With none of its names set, that is the whole suite."""

    grader: str | None = None
    field: str | None = None
    category: str | None = None
    tag: str | None = None
    label: str | None = None

    def wording(self) -> str:
        """Says it from the figures, with the label."""
        raise NotImplementedError

    def sentence(self) -> str:
        return replace(self, label=self.label and WITHHELD_LABEL).wording()

    def text(self) -> str:
        return self.wording()

    def subject(self) -> str:
        """Words for the slice that open a sentence."""
        if self.label:
            by = f", by `{self.grader}`," if self.grader else ""
            return f"Recall of the label `{self.label}`{by}"
        if self.grader:
            score = f"The grader `{self.grader}`" if self.field is None else f"The field `{self.field}`"
            return f"{score} {self._cases()}".strip()
        if self.tag:
            return f"The tag `{self.tag}`"
        return f"`{self.category}`" if self.category else "The score"

    def location(self) -> str:
        """Words for the slice that follow a figure."""
        score = self.grader and f"on `{self.grader}`"
        if self.field is not None:
            score = f"on the field `{self.field}`"
        return " ".join(filter(None, (score, self._cases()))) or "overall"

    def _cases(self) -> str:
        if self.label:
            return f"for the label `{self.label}`"
        if self.tag:
            return f"under the tag `{self.tag}`"
        return f"in `{self.category}`" if self.category else ""


def names_of(name: SliceName) -> dict[str, Any]:
    """A slice's names, as the arguments of a SliceFinding."""
    return {key: value for key, value in name._asdict().items() if key != "steady"}


def _were_fixed(fixed: int) -> str:
    return f"{fixed:,} {singular_or_plural(fixed, 'was', 'were')} fixed" if fixed else "none was fixed"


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


class NoRegression(Finding):
    """The score rose, stayed the same, or fell by no more than the margin."""

    code = "no-regression"
    severity = "allow"

    score: float
    change: float
    cases: int

    def sentence(self) -> str:
        score = f"{percent(self.score)} on {counted(self.cases)}"
        if abs(self.change) < ROUNDING:
            return f"The score is unchanged at {score}."
        if abs(self.change) < 0.0005:
            return f"The score moved by less than 0.1 points, to {score}."
        if self.change > 0:
            return f"The score rose by {points(self.change)} to {score}."
        return f"The score fell by {points(self.change)} to {score}, which is within the margin."


class SameOutputs(Finding):
    """A file of outputs holds the baseline's own answers, so it may be stale."""

    code = "same-outputs"
    severity = "allow"

    score: float
    cases: int
    file: str

    def sentence(self) -> str:
        return (
            f"The score is {percent(self.score)} on {counted(self.cases)}, but `{self.file}` holds the same outputs "
            "as the baseline, so this says nothing about the change unless that file was written anew."
        )


class CasesBroke(SliceFinding):
    """More cases of a slice broke than a harmless change would break."""

    code = "cases-broke"
    severity = "block"

    baseline: float
    candidate: float
    cases: int
    broke: int
    fixed: int
    allowed: int
    p_value: float

    def wording(self) -> str:
        verb = "fell" if self.candidate < self.baseline else "went"
        return (
            f"{self.subject()} {verb} from {percent(self.baseline)} to {percent(self.candidate)}: "
            f"{self.broke:,} of {counted(self.cases)} broke and {_were_fixed(self.fixed)}, "
            f"where at most {self.allowed:,} may break."
        )


class SteadyCasesBroke(Finding):
    """Too many cases broke among those that had never moved in the baseline's history."""

    code = "steady-cases-broke"
    severity = "block"

    broke: int
    fixed: int
    cases: int
    p_value: float

    def sentence(self) -> str:
        return (
            f"{counted(self.broke)} broke that had always held. Of the {counted(self.cases)} that never moved in "
            f"earlier versions, {_were_fixed(self.fixed)}, and a harmless change seldom breaks so many."
        )


class ScoresShifted(SliceFinding):
    """Many cases of a slice got a little worse, or less reliable."""

    code = "scores-shifted"
    severity = "block"

    baseline: float
    candidate: float
    cases: int
    lower: int
    higher: int
    p_value: float

    def wording(self) -> str:
        return (
            f"{self.subject()} fell from {percent(self.baseline)} to {percent(self.candidate)}: "
            f"{self.lower:,} of {counted(self.cases)} score lower or pass less often, and {self.higher:,} do better."
        )


class LossesAddUp(SliceFinding):
    """The change makes things worse, and the total loss since the last accepted or better run is beyond the margin."""

    code = "losses-add-up"
    severity = "block"

    since: str  # a date
    commit: str | None
    reference: float
    candidate: float
    cases: int
    broke: int
    fixed: int

    def wording(self) -> str:
        commit = f" (`{self.commit[:7]}`)" if self.commit else ""
        counts = f", as {self.broke:,} broke and {_were_fixed(self.fixed)}" if self.broke else ""
        return (
            f"Small losses have added up, and this change adds to them. Since {self.since}{commit}, the score "
            f"{self.location()} has gone from {percent(self.reference)} to {percent(self.candidate)} "
            f"on {counted(self.cases)}{counts}."
        )


class TargetFailed(Finding):
    """The target gave no answer on any case."""

    code = "target-failed"
    severity = "block"

    def sentence(self) -> str:
        return "The target failed on every case."


class FormatChanged(Finding):
    """Most broken cases hold the right answer, in a format that a grader does not read."""

    code = "format-changed"
    severity = "block"

    graders: list[str]
    with_answer: int
    broken: int

    def sentence(self) -> str:
        graders = singular_or_plural(len(self.graders), "grader", "graders")
        return (
            f"The output's format changed and the {graders} {name_list(self.graders)} did not follow: "
            f"{self.with_answer:,} of {counted(self.broken, 'broken case')} have the right answer inside them. "
            "Give the grader a `field` or an `extract` pattern, or restore the format."
        )


class MostlyUnscored(Finding):
    """More than half of one side could not be scored."""

    code = "mostly-unscored"
    severity = "error"

    side: Literal["baseline", "candidate"]
    scored: int
    cases: int

    def sentence(self) -> str:
        side = " of the baseline" if self.side == "baseline" else ""
        if not self.scored:
            return f"No case{side} could be scored on all of its trials."
        return f"Only {self.scored:,} of {counted(self.cases)}{side} could be scored."


class UnscoredDecides(Finding):
    """The verdict depends on trials that could not be scored."""

    code = "unscored-decides"
    severity = "error"

    trials: int

    def sentence(self) -> str:
        them = singular_or_plural(self.trials, "it", "them")
        trials = counted(self.trials, "trial")
        return f"{trials} could not be scored, and the verdict depends on {them}. Run the check again."


class SomeUnscored(Finding):
    """Some trials could not be scored, and the verdict does not depend on them."""

    code = "some-unscored"
    severity = "warning"

    trials: int

    def sentence(self) -> str:
        either_way = singular_or_plural(self.trials, "it passes or fails", "they pass or fail")
        return f"{counted(self.trials, 'trial')} could not be scored; the verdict is the same whether {either_way}."
