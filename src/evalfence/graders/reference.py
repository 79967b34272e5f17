"""Graders that compare the answer with their `value`, or else with the case's `expected`."""

import re
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import BeforeValidator

from evalfence.errors import ConfigError
from evalfence.files.json_values import MISSING, JsonPath, parse_json, picker
from evalfence.files.templates import variable_name
from evalfence.files.yaml import as_typed
from evalfence.graders.base import LONGEST_LABEL, Grader
from evalfence.graders.boundaries import stands_in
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
        return case.expected if (part := self.mirrored_part(case)) is MISSING else part

    def mirrored_part(self, case: Case) -> Any:
        """Where `expected` is the whole right output, its part at `field`. Otherwise MISSING."""
        if self.field and self.value is None and not self.expected_field:
            document = parse_json(case.expected)
            return picker(self.field)(document) if isinstance(document, dict) else MISSING
        return MISSING

    def wanted_label(self, case: Case) -> str | None:
        reference = None if self.value is not None or self.negate else self.reference(case)
        label = as_text(reference).strip() if isinstance(reference, str | int) else ""
        return label if 0 < len(label) <= LONGEST_LABEL else None

    def references(self, case: Case) -> list[Any]:
        reference = self.reference(case)
        return reference if isinstance(reference, list) else [reference]

    def check_case(self, case: Case) -> None:
        for name in re.findall(r"\{\{\s*(\w+)\s*\}\}", as_text(self.value)):
            if variable_name(name) in {"expected", *map(variable_name, case.inputs)}:
                raise ConfigError(
                    f"the `{self.title}` grader's `value` is no template, so `{{{{ {name} }}}}` is never filled. "
                    "Put the text in the case's `expected` or its own `graders`. To look for the braces, use `regex`."
                )
        # A field of `expected` may be null, which is a value; `expected` itself may not.
        absent = self.reference(case) is None if self.expected_field else case.expected is None
        if self.value is None and absent:
            raise ConfigError(
                f"the `{self.title}` grader has nothing to compare with. "
                "Give the case an `expected`, or the grader a `value`."
            )

    def holds_answer(self, text: str, case: Case) -> bool:
        answers = (as_text(reference).strip().casefold() for reference in self.references(case))
        folded = text.casefold()
        return any(answer and stands_in(answer, folded, whole_words=True) for answer in answers)

    def info(self) -> GraderInfo:
        return GraderInfo(self.title, "expected" if self.value is None and not self.negate else self.type)


class TextGrader(ReferenceGrader):
    """Looks for pieces of text, so an empty one would pass anything."""

    ignore_case: bool = True
    """Treat capitals and small letters alike."""
    whole_words: bool | None = None
    """Match whole words only. By default a `value` matches anywhere, and `expected` from the start of a word."""

    def folded(self, text: str) -> str:
        return normalize("NFC", text.casefold() if self.ignore_case else text)

    def found_in(self, text: str, case: Case, at_start: bool = False) -> list[str]:
        whole_words = self.whole_words if self.value is None else bool(self.whole_words)
        folded = self.folded(text)
        return [piece for piece in self.pieces(case) if stands_in(self.folded(piece), folded, whole_words, at_start)]

    def pieces(self, case: Case) -> list[str]:
        return [as_text(reference).strip() for reference in self.references(case)]

    def check_case(self, case: Case) -> None:
        super().check_case(case)
        if not (pieces := self.pieces(case)) or not all(pieces):
            raise ConfigError(
                f"the `{self.title}` grader would look for empty text, which every output has. Fill it in."
            )
