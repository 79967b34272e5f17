"""The answer holds some text."""

from typing import ClassVar, Literal

from evalfence.clients.services import Services
from evalfence.graders.base import Rating, TrialView, quoted
from evalfence.graders.lookalikes import is_lookalike
from evalfence.graders.reference import TextGrader


class Contains(TextGrader):
    unknown_key_advice: ClassVar[str] = "Put the text or a list in `value`, with `match: any` if one will do."
    type: Literal["contains"]
    match: Literal["all", "any"] | None = None
    """For a list: whether all of it must be there, or any one. By default all, and when negated, none may be."""

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        pieces = self.pieces(trial.case)
        found = self.found_in(trial.text, pieces)
        any_will_do = self.match == "any" or (self.match is None and self.negate)
        if len(found) == len(pieces) or (found and any_will_do):
            return Rating(1, f"contains {', '.join(map(quoted, found))}")
        text = self.folded(trial.text)
        lacking = []
        for piece in pieces:
            if piece not in found:
                remark = (
                    ", except inside a longer word or number" if self.folded(piece, is_lookalike(piece)) in text else ""
                )
                lacking.append(quoted(piece) + remark)
        return Rating(0, f"lacks {', '.join(lacking)}")
