"""The answer begins with some text."""

from typing import Literal

from evalfence.clients.services import Services
from evalfence.graders.base import Rating, TrialView, quoted
from evalfence.graders.reference import TextGrader


class StartsWith(TextGrader):
    type: Literal["starts_with"]

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        text = trial.text.lstrip()
        pieces = self.pieces(trial.case)
        found = self.found_in(text, pieces, at_start=True)
        if found:
            return Rating(1, f"starts with {quoted(found[0])}")
        wanted = " or ".join(map(quoted, pieces))
        return Rating(0, f"starts with {quoted(text, 40)}, not {wanted}")

    def overlooks_answer(self, trial: TrialView, readable: bool) -> bool:
        if readable and not self.field:
            return self.reference_is_in(trial.text, trial.case)
        return super().overlooks_answer(trial, readable)
