"""The answer is neither too short nor too long."""

from math import inf
from typing import Literal, Self

from pydantic import Field, model_validator

from evalfence.clients.services import Services
from evalfence.graders.base import Grader, Rating, TrialView


class Length(Grader):
    type: Literal["length"]
    min_words: int | None = Field(None, ge=0)
    """The fewest words, counted between spaces."""
    max_words: int | None = Field(None, ge=0)
    """The most words."""
    min_characters: int | None = Field(None, ge=0)
    """The fewest characters, without the spaces at each end."""
    max_characters: int | None = Field(None, ge=0)
    """The most characters."""

    def _limits(self) -> dict[str, tuple[int, float]]:
        return {
            "words": (self.min_words or 0, inf if self.max_words is None else self.max_words),
            "characters": (self.min_characters or 0, inf if self.max_characters is None else self.max_characters),
        }

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        limits = self._limits().values()
        if all(limit == (0, inf) for limit in limits) or any(least > most for least, most in limits):
            raise ValueError("a `length` grader needs a limit, such as `max_words`, and no minimum above its maximum.")
        return self

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        counts = {"words": len(trial.text.split()), "characters": len(trial.text.strip())}
        for unit, (least, most) in self._limits().items():
            if counts[unit] < least:
                return Rating(0, f"has {counts[unit]:,} {unit}, under the minimum of {least:,}")
            if counts[unit] > most:
                return Rating(0, f"has {counts[unit]:,} {unit}, over the maximum of {most:,}")
        return Rating(1, f"has {counts['words']:,} words and {counts['characters']:,} characters")
