"""The score that the tool which produced the output gave it."""

from typing import Literal

from evalfence.clients.services import Services
from evalfence.errors import Unscored, suggest
from evalfence.graders.base import Grader, Rating, TrialView
from evalfence.records.trials import Grade


class Recorded(Grader):
    type: Literal["recorded"]
    score: str | None = None
    """One scorer or metric, by name. By default promptfoo's pass or fail, or the lowest of Inspect's scores."""

    def default_name(self) -> str:
        return self.score or self.type

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        recorded = trial.output.recorded
        if self.score:
            grades = [grade for grade in recorded if grade.grader == self.score]
        else:
            grades = [grade for grade in recorded if grade.counts]
        if not grades:
            hint = suggest(self.score, (grade.grader for grade in recorded)) if self.score else ""
            raise Unscored(f"no `{self.score or 'score'}` was recorded with this output. {hint}".strip())
        lowest = min(grades, key=_lowest_first)
        if lowest.score is None:
            raise Unscored(lowest.reason)
        return Rating(lowest.score, f"{lowest.grader} = {lowest.score:g}: {lowest.reason}".removesuffix(": "))


def _lowest_first(grade: Grade) -> float:
    """Orders grades: a 0, then an unscored one, which could have been anything above 0, then the rest."""
    if grade.score is None:
        return 0
    return -1 if grade.score == 0 else grade.score
