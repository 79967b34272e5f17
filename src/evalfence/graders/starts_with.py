"""The answer begins with some text."""

from typing import Literal

from evalfence.graders.base import Answer, Result, quoted
from evalfence.graders.reference import TextGrader, stands_in
from evalfence.services import Services


class StartsWith(TextGrader):
    type: Literal["starts_with"]

    async def check(self, answer: Answer, services: Services) -> Result:
        text, pieces = answer.text.lstrip(), self.pieces(answer.case)
        for piece in pieces:
            if stands_in(self.folded(piece), self.folded(text), at_start=True):
                return Result(1, f"starts with {quoted(piece)}")
        return Result(0, f"starts with {quoted(text, 40)}, not {' or '.join(map(quoted, pieces))}")
