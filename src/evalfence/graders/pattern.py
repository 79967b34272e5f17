"""The answer matches a regular expression."""

from typing import Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.graders.base import Grader, Rating, TrialView, quoted
from evalfence.graders.lookalikes import folded_for_pattern
from evalfence.graders.timed_regex import Pattern, first_match


class Regex(Grader):
    type: Literal["regex"]
    pattern: Pattern = Field(min_length=1)
    """Searched for anywhere in the answer. Start it with `(?i)` to ignore case."""

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        if self.verbatim:
            found = first_match(self.pattern, trial.text)
        else:
            found = first_match(*folded_for_pattern(self.pattern, trial.text))
        if found is None:
            return Rating(0, f"nothing matches {quoted(self.pattern)}")
        return Rating(1, f"{quoted(found)} matches {quoted(self.pattern)}")
