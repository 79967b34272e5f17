"""One case on both sides, as every report words it."""

from dataclasses import dataclass

from evalfence.records.names import as_text
from evalfence.records.trials import CaseRun, Trial


@dataclass(frozen=True)
class CaseView:
    before: CaseRun | None
    after: CaseRun
    fixed: bool = False

    @property
    def input(self) -> str:
        inputs = self.after.case.inputs
        return as_text(next(iter(inputs.values())) if len(inputs) == 1 else inputs)

    @property
    def expected(self) -> str | None:
        return None if self.after.case.expected is None else as_text(self.after.case.expected)

    @property
    def passed(self) -> str:
        return " → ".join(_passes(side) for side in (self.before, self.after) if side)

    @property
    def outputs(self) -> tuple[str | None, str]:
        """From the two trials that show the move most plainly."""
        before = output_text(_extreme(self.before, lowest=self.fixed)) if self.before else None
        return before, output_text(_extreme(self.after, lowest=not self.fixed))

    @property
    def reason(self) -> str:
        return _failure_reason(_extreme(self.before if self.fixed and self.before else self.after, lowest=True))


def _passes(entry: CaseRun) -> str:
    scores = entry.scores()
    if all(score in (0, 1) for score in scores):
        return f"{int(sum(scores))}/{len(scores)}"
    return f"{entry.score():.2f} over {len(scores)}"


def output_text(trial: Trial) -> str:
    return "(no output)" if trial.output is None else trial.output.text() or "(empty)"


def _failure_reason(trial: Trial) -> str:
    faults = (f"{grade.grader}: {grade.reason}" for grade in trial.grades if grade.counts and grade.score != 1)
    return trial.error or "; ".join(faults)


def _extreme(entry: CaseRun, lowest: bool) -> Trial:
    scored = [trial for trial in entry.trials if trial.score is not None] or entry.trials
    return (min if lowest else max)(scored, key=lambda trial: trial.score or 0)
