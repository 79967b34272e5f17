"""The answer matches a regular expression."""

from typing import Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.graders.base import Answer, Grader, Result, quoted
from evalfence.graders.timed_regex import Pattern, first_match


class Regex(Grader):
    type: Literal["regex"]
    pattern: Pattern = Field(min_length=1)
    """Searched for anywhere in the answer. Start it with `(?i)` to ignore case."""

    async def check(self, answer: Answer, services: Services) -> Result:
        if (found := first_match(self.pattern, answer.text)) is None:
            return Result(0, f"nothing matches {quoted(self.pattern)}")
        return Result(1, f"{quoted(found)} matches {quoted(self.pattern)}")
