"""The answer holds some text."""

from typing import Literal

from evalfence.graders.base import Answer, Result, quoted
from evalfence.graders.reference import TextGrader, stands_in
from evalfence.services import Services


class Contains(TextGrader):
    type: Literal["contains"]
    match: Literal["all", "any"] | None = None
    """For a list: whether all of it must be there, or any one. By default all, and when negated, none may be."""

    async def check(self, answer: Answer, services: Services) -> Result:
        text, pieces = self.folded(answer.text), self.pieces(answer.case)
        found = [piece for piece in pieces if stands_in(self.folded(piece), text)]
        any_will_do = self.match == "any" or (self.match is None and self.negate)
        if len(found) == len(pieces) or (found and any_will_do):
            return Result(1, f"contains {', '.join(map(quoted, found))}")
        return Result(0, f"lacks {', '.join(quoted(piece) for piece in pieces if piece not in found)}")
