"""Graders that compare the answer with their `value`, or else with the case's `expected`."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from evalfence.errors import ConfigError
from evalfence.files.json_values import MISSING, JsonPath, json_or_missing, picker
from evalfence.files.yaml import as_typed
from evalfence.graders.base import Grader, TrialView
from evalfence.graders.boundaries import stands_in
from evalfence.graders.lookalikes import comparable, is_lookalike
from evalfence.records.names import as_text, variable_name
from evalfence.records.run import GraderInfo
from evalfence.records.trials import Case

LONGEST_LABEL = 60


class ReferenceGrader(Grader):
    value: Annotated[Any, BeforeValidator(as_typed)] = None
    """What to compare with. By default, the case's `expected`."""
    expected_field: JsonPath | None = None
    """The part of an `expected` object to compare with. By default, the part that `field` names, if it has one."""
    # Whether the reference is text that could be a classifier's label, or stand inside a longer output.
    compares_text: ClassVar[bool] = True

    def reference(self, case: Case) -> Any:
        if self.value is not None:
            return self.value
        if self.expected_field:
            part = picker(self.expected_field)(json_or_missing(case.expected))
            return None if part is MISSING else part
        part = self.expected_at_field(case)
        return case.expected if part is MISSING else part

    def expected_at_field(self, case: Case) -> Any:
        """The part of `expected` at `field`, where `expected` is the whole right output. Otherwise MISSING."""
        if self.field and self.value is None and not self.expected_field:
            document = json_or_missing(case.expected)
            return picker(self.field)(document) if isinstance(document, dict) else MISSING
        return MISSING

    def expected_label(self, case: Case) -> str | None:
        """The case's right answer, if it could be a classifier's label."""
        if self.value is not None:
            return None
        reference = self.reference(case)
        label = as_text(reference).strip() if isinstance(reference, str | int) else ""
        return label if 0 < len(label) <= LONGEST_LABEL else None

    def references(self, case: Case) -> list[Any]:
        reference = self.reference(case)
        return reference if isinstance(reference, list) else [reference]

    def validate_case(self, case: Case) -> None:
        for name in re.findall(r"\{\{\s*(\w+)\s*\}\}", as_text(self.value or "")):
            if variable_name(name) in {"expected", *map(variable_name, case.inputs)}:
                raise ConfigError(
                    f"the `{self.title}` grader's `value` is not a template, so `{{{{ {name} }}}}` is never filled. "
                    "Put the text in the case's `expected` or its own `graders`. To look for the braces, use `regex`."
                )
        # A field of `expected` may be null, which is a value; `expected` itself may not.
        absent = self.reference(case) is None if self.expected_field else case.expected is None
        if self.value is None and absent:
            raise ConfigError(
                f"the `{self.title}` grader has nothing to compare with. "
                "Give the case an `expected`, or the grader a `value`."
            )

    def overlooks_answer(self, trial: TrialView, readable: bool) -> bool:
        """Whether a failed output holds the right answer in a format that this grader does not read.

        An answer that was read and is wrong says nothing of the format, whatever else the output holds.
        """
        return not readable and self.reference_is_in(as_text(trial.output.value), trial.case)

    def reference_is_in(self, text: str, case: Case) -> bool:
        """Whether a right answer stands somewhere in the text, as whole words."""
        for reference in self.references(case):
            written = as_text(reference).strip()
            ignore_case = len(written) > 1  # the option A is not the word "a"
            answer = comparable(written, ignore_case=ignore_case, verbatim=False)
            if answer and stands_in(answer, comparable(text, ignore_case=ignore_case, verbatim=False), True):
                return True
        return False

    def info(self) -> GraderInfo:
        # One check of the case's `expected` can replace another, as `contains` can replace `exact`.
        checks_expected = self.value is None and not self.negate
        return GraderInfo(self.title, "expected" if checks_expected else self.type)


class TextGrader(ReferenceGrader):
    """Looks for pieces of text in the answer."""

    ignore_case: bool = True
    """Treat capitals and small letters alike."""
    whole_words: bool | None = None
    """Match whole words only. By default a `value` matches anywhere, and `expected` from the start of a word."""

    def folded(self, text: str, verbatim: bool = False) -> str:
        return comparable(text, ignore_case=self.ignore_case, verbatim=verbatim or self.verbatim)

    def found_in(self, text: str, pieces: list[str], at_start: bool = False) -> list[str]:
        """The pieces that the text holds. One that is itself a look-alike, such as an em dash, is not folded."""
        whole_words = self.whole_words if self.value is None else bool(self.whole_words)
        folded = self.folded(text)
        found = []
        for piece in pieces:
            verbatim = is_lookalike(piece)
            searched = self.folded(text, verbatim) if verbatim else folded
            if at_start:
                searched = searched.lstrip()
            if stands_in(self.folded(piece, verbatim), searched, whole_words, at_start):
                found.append(piece)
        return found

    def pieces(self, case: Case) -> list[str]:
        return [as_text(reference).strip() for reference in self.references(case)]

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        pieces = self.pieces(case)
        if not (pieces and all(pieces)):
            raise ConfigError(
                f"the `{self.title}` grader would look for empty text, which every output has. Fill it in."
            )
