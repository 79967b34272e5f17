"""The answer begins with some text."""

from typing import Literal

from evalfence.clients.services import Services
from evalfence.graders.base import Answer, Result, quoted
from evalfence.graders.reference import TextGrader


class StartsWith(TextGrader):
    type: Literal["starts_with"]

    async def check(self, answer: Answer, services: Services) -> Result:
        text, pieces = answer.text.lstrip(), self.pieces(answer.case)
        if found := self.found_in(text, answer.case, at_start=True):
            return Result(1, f"starts with {quoted(found[0])}")
        return Result(0, f"starts with {quoted(text, 40)}, not {' or '.join(map(quoted, pieces))}")
