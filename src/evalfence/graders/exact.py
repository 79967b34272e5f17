"""The answer equals the reference: as text, or as JSON field by field."""

from functools import cached_property
from typing import Any, Literal

from evalfence.clients.services import Services
from evalfence.files.json_values import MISSING, UntypedText, find_json, json_or_missing
from evalfence.graders.base import Rating, TrialView, Unreadable, quoted
from evalfence.graders.differences import Equality
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.names import as_text
from evalfence.records.trials import Case

_FIELDS_NAMED = 5


class Exact(ReferenceGrader):
    type: Literal["exact"]
    ignore_case: bool = False
    """Treat capitals and small letters alike."""
    ignore_extra: bool = False
    """Allow fields that the reference does not have."""
    ignore_order: bool = False
    """Let the items of each list come in any order. The reference is then never a choice of answers."""

    @cached_property
    def _equality(self) -> Equality:
        return Equality(self.ignore_case, self.ignore_extra, self.ignore_order, verbatim=self.verbatim)

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        found = trial.answer
        reference = self.reference(trial.case)
        is_choice = self._is_choice(found, trial.case)
        choices = reference if is_choice else [reference]
        for accepted in choices:
            problems = self._differences(found, accepted, trial.case)
            if not problems:
                return Rating(1, f"equals {quoted(accepted)}")
        if is_choice:
            return Rating(0, f"expected one of {quoted(reference)}, got {quoted(found)}")
        if isinstance(reference, dict) and json_or_missing(found) is MISSING:
            raise Unreadable("expected a JSON object, but the output is not JSON")
        more = f"; and {len(problems) - _FIELDS_NAMED} more" if len(problems) > _FIELDS_NAMED else ""
        return Rating(0, "; ".join(problems[:_FIELDS_NAMED]) + more)

    def check_fields(self, trial: TrialView) -> dict[str, bool]:
        reference = json_or_missing(self.reference(trial.case))
        if not isinstance(reference, dict):
            return {}
        return dict(self._equality.fields(json_or_missing(trial.answer), reference))

    def _is_choice(self, found: Any, case: Case) -> bool:
        """Whether the reference is a list of accepted answers, and not a list that the answer must equal."""
        return (
            isinstance(self.reference(case), list)
            and not self.ignore_order
            and self.expected_at_field(case) is MISSING
            and not isinstance(json_or_missing(found), list)
        )

    def _differences(self, found: Any, expected: Any, case: Case) -> list[str]:
        both_text = isinstance(found, str) and isinstance(expected, str)
        if both_text and self._equality.holds(found, expected):
            return []
        if isinstance(expected, str) and _is_structure(expected) and self.expected_at_field(case) is MISSING:
            expected = json_or_missing(expected)
        if not self.field:  # only a field of the output's JSON has a type
            found = _as_whole_output(found, expected)
        return list(self._equality.differences(found, expected))

    def overlooks_answer(self, trial: TrialView, readable: bool) -> bool:
        if readable and self.field:
            return False
        reference = self.reference(trial.case)
        if _is_structure(reference):
            embedded = find_json(trial.answer)
            if embedded is not MISSING and not self._differences(embedded, reference, trial.case):
                return True
        if isinstance(reference, list) and not self._is_choice(trial.answer, trial.case):
            return False  # some of a list's items are not the list
        return self.reference_is_in(trial.text if readable else as_text(trial.output.value), trial.case)


def _is_structure(value: Any) -> bool:
    return isinstance(json_or_missing(value), dict | list)


def _as_whole_output(found: Any, expected: Any) -> Any:
    """An output in the form that suits the reference: the reply 42 is both the number and the text."""
    if isinstance(found, str):
        holds_structure = isinstance(expected, dict | list) and _is_structure(found)
        return json_or_missing(found) if holds_structure else UntypedText(found)
    if isinstance(found, int | float) and isinstance(expected, str) and not isinstance(expected, UntypedText):
        return as_text(found)
    return found
