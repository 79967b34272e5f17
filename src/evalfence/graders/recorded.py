"""The score that the tool which produced the output gave it."""

from typing import Literal

from evalfence.clients.services import Services
from evalfence.errors import Unscored, suggest
from evalfence.graders.base import Answer, Grader, Result


class Recorded(Grader):
    type: Literal["recorded"]
    score: str | None = None
    """One scorer or metric, by name. By default promptfoo's pass or fail, or the lowest of Inspect's scores."""

    def default_name(self) -> str:
        return self.score or self.type

    async def check(self, answer: Answer, services: Services) -> Result:
        recorded = answer.output.recorded
        if not (grades := [g for g in recorded if (g.grader == self.score if self.score else g.counts)]):
            hint = suggest(self.score, (grade.grader for grade in recorded)) if self.score else ""
            raise Unscored(f"no `{self.score or 'score'}` was recorded with this output. {hint}".strip())
        # A 0 stands beside an unscored grade, which could not have been lower.
        lowest = min(grades, key=lambda grade: (grade.score != 0, grade.score is not None, grade.score or 0))
        if lowest.score is None:
            raise Unscored(lowest.reason)
        return Result(lowest.score, f"{lowest.grader} = {lowest.score:g}: {lowest.reason}".removesuffix(": "))
