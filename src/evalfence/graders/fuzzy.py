"""The answer is the reference, but for a few characters."""

import re
import unicodedata
from typing import Any, Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.errors import ConfigError
from evalfence.graders.base import Rating, TrialView, quoted
from evalfence.graders.lookalikes import comparable, fold_lookalikes
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.names import as_text
from evalfence.records.trials import Case

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?")
_GROUPING_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


class Fuzzy(ReferenceGrader):
    type: Literal["fuzzy"]
    threshold: float = Field(0.9, gt=0, le=1)
    """The lowest similarity that passes: 1 less the edits needed, as a share of the longer text."""
    ignore_case: bool = True
    """Treat capitals and small letters alike."""
    ignore_order: bool = False
    """Let the words come in any order."""

    def _words(self, value: Any) -> str:
        """The words of a value, without punctuation."""
        text = comparable(as_text(value), ignore_case=self.ignore_case, verbatim=self.verbatim)
        text = _GROUPING_COMMA.sub("", text)
        punctuation = {ord(character): " " for character in set(text) if unicodedata.category(character)[0] == "P"}
        words = text.translate(punctuation).split()
        return " ".join(sorted(words) if self.ignore_order else words)

    def _numbers(self, value: Any) -> list[str]:
        numbers = _NUMBER.findall(_GROUPING_COMMA.sub("", fold_lookalikes(as_text(value))))
        return sorted(numbers) if self.ignore_order else numbers

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        references = self.references(case)
        if not references or not all(map(self._words, references)):
            raise ConfigError(f"the `{self.title}` grader cannot compare with text that has no words. Fill it in.")

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        from rapidfuzz.distance.Levenshtein import normalized_similarity

        references = self.references(trial.case)
        # One wrong digit is a small edit, and another invoice.
        numbers = self._numbers(trial.answer)
        candidates = [as_text(reference) for reference in references if self._numbers(reference) == numbers]
        if not candidates:
            return Rating(0, f"the numbers in {quoted(trial.answer)} are not those in {quoted(references[0])}")
        words = self._words(trial.answer)
        similarity, nearest = max((normalized_similarity(words, self._words(text)), text) for text in candidates)
        reason = f"similarity {similarity:.2f} to {quoted(nearest)}, against a threshold of {self.threshold:g}"
        return Rating(similarity >= self.threshold - 1e-9, reason)
