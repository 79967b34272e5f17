"""One case on both sides, as every report words it."""

from dataclasses import dataclass

from evalfence.records.names import as_text
from evalfence.records.trials import CaseRun, Trial
from evalfence.report.document import CaseBlock, Field, Name, Text


@dataclass(frozen=True)
class CaseView:
    before: CaseRun | None
    after: CaseRun
    fixed: bool = False
    past: str | None = None  # as in `Moved`

    @property
    def input(self) -> str:
        inputs = self.after.case.inputs
        if len(inputs) == 1:
            return as_text(*inputs.values())
        return as_text(inputs)

    @property
    def expected(self) -> str | None:
        return None if self.after.case.expected is None else as_text(self.after.case.expected)

    @property
    def passed(self) -> str:
        return " → ".join(_passes(side) for side in (self.before, self.after) if side)

    @property
    def outputs(self) -> tuple[str | None, str]:
        """The output on each side, from the two trials that show the move most plainly."""
        before = output_text(_extreme(self.before, lowest=self.fixed)) if self.before else None
        return before, output_text(_extreme(self.after, lowest=not self.fixed))

    @property
    def reason(self) -> str:
        """Why the worse side failed."""
        worse = self.before if self.fixed and self.before else self.after
        return _extreme(worse, lowest=True).failure_reason()

    @property
    def remarks(self) -> list[str]:
        """What sets this case apart. Every format shows these beside its name."""
        remarks = ["critical"] if self.after.case.critical else []
        if self.past == "flips":
            remarks.append("known to flip")
        elif self.past == "held":
            remarks.append("had never passed" if self.fixed else "had always held")
        return remarks

    def block(self, with_category: bool, with_text: bool) -> CaseBlock:
        case = self.after.case
        category: list[Text] = [Name(case.category)] if with_category else []
        tags = [*category, *self.remarks, f"passed {self.passed}"]
        return CaseBlock(case.id, tags, self._fields() if with_text else [], case.where)

    def _fields(self) -> list[Field]:
        before, after = self.outputs
        fields = [Field("input", self.input)] if self.after.case.inputs else []
        if self.expected is not None:
            fields.append(Field("expected", self.expected))
        return [*fields, Field("output", after, before), Field("why", self.reason, limit=300)]


def _passes(entry: CaseRun) -> str:
    scores = entry.scores()
    if all(score in (0, 1) for score in scores):
        return f"{int(sum(scores))}/{len(scores)}"
    return f"{entry.score():.2f} over {len(scores)}"


def output_text(trial: Trial) -> str:
    return "(no output)" if trial.output is None else trial.output.text() or "(empty)"


def _extreme(entry: CaseRun, lowest: bool) -> Trial:
    scored = [trial for trial in entry.trials if trial.score is not None] or entry.trials
    pick = min if lowest else max
    return pick(scored, key=lambda trial: trial.score or 0)
