"""The answer equals the reference: as text, or as JSON field by field."""

from collections.abc import Iterator
from typing import Any, Literal
from unicodedata import normalize

from evalfence.clients.services import Services
from evalfence.files.json_values import MISSING, parse_json
from evalfence.graders.base import Rating, TrialView, Unreadable, quoted
from evalfence.graders.reference import ReferenceGrader

_FIELDS_NAMED = 5


class Exact(ReferenceGrader):
    type: Literal["exact"]
    ignore_case: bool = False
    """Treat capitals and small letters alike."""
    ignore_extra: bool = False
    """Allow fields that the reference does not have."""

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        found = trial.answer
        reference = self.reference(trial.case)
        # A list is a choice of answers, unless the output is a list too or the list stands in an expected object.
        is_choice = (
            isinstance(reference, list)
            and self.expected_at_field(trial.case) is MISSING
            and not isinstance(parse_json(found), list)
        )
        choices = reference if is_choice else [reference]
        for accepted in choices:
            problems = list(differences(found, accepted, self.ignore_case, self.ignore_extra))
            if not problems:
                return Rating(1, f"equals {quoted(accepted)}")
        if is_choice:
            return Rating(0, f"expected one of {quoted(reference)}, got {quoted(found)}")
        if isinstance(reference, dict) and parse_json(found) is MISSING:
            raise Unreadable("expected a JSON object, but the output is not JSON")
        more = f"; and {len(problems) - _FIELDS_NAMED} more" if len(problems) > _FIELDS_NAMED else ""
        return Rating(0, "; ".join(problems[:_FIELDS_NAMED]) + more)


def differences(found: Any, expected: Any, ignore_case: bool, ignore_extra: bool, path: str = "") -> Iterator[str]:
    """Describes each place where two values differ.

    Text is read as JSON where the other side is no text, since a spreadsheet's cell can hold nothing else.
    """
    where = f"{path}: " if path else ""
    if isinstance(found, str) and isinstance(expected, str):
        if _plain(found, ignore_case) == _plain(expected, ignore_case):
            return
        if path or not isinstance(parse_json(expected), dict | list):
            yield f"{where}expected {quoted(expected)}, got {quoted(found)}"
            return
    # Inside an output's JSON, "12" is text and not the number 12.
    left = found if path else _parsed(found, expected)
    right = _parsed(expected, found)
    if isinstance(left, dict) and isinstance(right, dict):
        prefix = f"{path}." if path else ""
        for key, value in right.items():
            if key in left:
                yield from differences(left[key], value, ignore_case, ignore_extra, prefix + key)
            else:
                yield f"{prefix}{key}: missing"
        yield from (f"{prefix}{key}: not expected" for key in left if key not in right and not ignore_extra)
    elif isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
        for index, (item, wanted) in enumerate(zip(left, right, strict=True)):
            yield from differences(item, wanted, ignore_case, ignore_extra, f"{path}[{index}]")
    elif left != right or isinstance(left, bool) != isinstance(right, bool):
        yield f"{where}expected {quoted(expected)}, got {quoted(found)}"


def _plain(text: str, ignore_case: bool) -> str:
    text = normalize("NFC", text.strip().replace("\r\n", "\n"))
    return text.casefold() if ignore_case else text


def _parsed(value: Any, other: Any) -> Any:
    """The JSON value that a text holds, if any. Against a bool, `True` and `TRUE` count too."""
    if not isinstance(value, str):
        return value
    parsed = parse_json(value.lower() if isinstance(other, bool) else value)
    return value if parsed is MISSING else parsed
