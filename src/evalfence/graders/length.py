"""The answer is neither too short nor too long."""

from math import inf
from typing import Literal, Self

from pydantic import Field, model_validator

from evalfence.clients.services import Services
from evalfence.graders.base import Answer, Grader, Result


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
        limits = {"words": (self.min_words, self.max_words), "characters": (self.min_characters, self.max_characters)}
        return {unit: (least or 0, inf if most is None else most) for unit, (least, most) in limits.items()}

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        limits = self._limits().values()
        if all(limit == (0, inf) for limit in limits) or any(least > most for least, most in limits):
            raise ValueError("a `length` grader needs a limit, such as `max_words`, and no minimum above its maximum.")
        return self

    async def check(self, answer: Answer, services: Services) -> Result:
        counts = {"words": len(answer.text.split()), "characters": len(answer.text.strip())}
        for unit, (least, most) in self._limits().items():
            if counts[unit] < least:
                return Result(0, f"has {counts[unit]:,} {unit}, under the minimum of {least:,}")
            if counts[unit] > most:
                return Result(0, f"has {counts[unit]:,} {unit}, over the maximum of {most:,}")
        return Result(1, f"has {counts['words']:,} words and {counts['characters']:,} characters")
