"""Graders that compare the answer with their `value`, or else with the case's `expected`."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from evalfence.errors import ConfigError
from evalfence.files.yaml import as_typed
from evalfence.graders.base import LONGEST_LABEL, Grader
from evalfence.json_values import MISSING, JsonPath, parse_json, picker
from evalfence.records.names import as_text
from evalfence.records.run import GraderInfo
from evalfence.records.trials import Case


class ReferenceGrader(Grader):
    value: Annotated[Any, BeforeValidator(as_typed)] = None
    """What to compare with. By default, the case's `expected`."""
    expected_field: JsonPath | None = None
    """The part of an `expected` object to compare with. By default, the part that `field` names, if it has one."""

    def reference(self, case: Case) -> Any:
        if self.value is not None:
            return self.value
        if self.expected_field:
            return None if (part := picker(self.expected_field)(parse_json(case.expected))) is MISSING else part
        if self.field and isinstance(document := parse_json(case.expected), dict):
            return case.expected if (part := picker(self.field)(document)) is MISSING else part
        return case.expected

    def wanted_label(self, case: Case) -> str | None:
        reference = None if self.value is not None or self.negate else self.reference(case)
        label = as_text(reference).strip() if isinstance(reference, str | int) else ""
        return label if 0 < len(label) <= LONGEST_LABEL else None

    def references(self, case: Case) -> list[Any]:
        reference = self.reference(case)
        return reference if isinstance(reference, list) else [reference]

    def check_case(self, case: Case) -> None:
        # A field of `expected` may be null, which is a value; `expected` itself may not.
        absent = self.reference(case) is None if self.expected_field else case.expected is None
        if self.value is None and absent:
            raise ConfigError(
                f"the `{self.title}` grader has nothing to compare with. "
                "Give the case an `expected`, or the grader a `value`."
            )

    def holds_answer(self, text: str, case: Case) -> bool:
        answers = (as_text(reference).strip().casefold() for reference in self.references(case))
        return any(answer and stands_in(answer, text.casefold(), whole_words=True) for answer in answers)

    def info(self) -> GraderInfo:
        return GraderInfo(self.title, "expected" if self.value is None and not self.negate else self.type)


class TextGrader(ReferenceGrader):
    """Looks for pieces of text, so an empty one would pass anything."""

    ignore_case: bool = True
    """Treat capitals and small letters alike."""

    def folded(self, text: str) -> str:
        return text.casefold() if self.ignore_case else text

    def pieces(self, case: Case) -> list[str]:
        return [as_text(reference).strip() for reference in self.references(case)]

    def check_case(self, case: Case) -> None:
        super().check_case(case)
        if not (pieces := self.pieces(case)) or not all(pieces):
            raise ConfigError(
                f"the `{self.title}` grader would look for empty text, which every output has. Fill it in."
            )


_NUMBER_BEFORE = re.compile(r"(\d[.,]?|(^|[\s(:=$€£])[-.])\Z")
_NUMBER_AFTER = re.compile(r"\d|,\d{3}(?!\d)|\.\d*[1-9]")


def stands_in(piece: str, text: str, whole_words: bool = False, at_start: bool = False) -> bool:
    """A number counts only whole: 18 is not in 180, 18.5 or -18."""
    start = text.find(piece)
    while start == 0 or (start > 0 and not at_start):
        end = start + len(piece)
        before, after = text[max(0, start - 2) : start], text[end : end + 24]
        within_number = (piece[0].isdigit() and _NUMBER_BEFORE.search(before)) or (
            piece[-1].isdigit() and _NUMBER_AFTER.match(after.lstrip("0") if _is_decimal(piece) else after)
        )
        if not within_number and not (whole_words and (before[-1:].isalnum() or after[:1].isalnum())):
            return True
        start = text.find(piece, start + 1)
    return False


def _is_decimal(piece: str) -> bool:
    """12.5 is the same number as 12.50."""
    return piece.rstrip("0123456789").endswith(".") and piece.count(".") == 1
