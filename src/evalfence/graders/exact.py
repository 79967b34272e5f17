"""The answer equals the reference: as text, or as JSON field by field."""

from collections.abc import Iterator
from typing import Any, Literal
from unicodedata import normalize

from evalfence.clients.services import Services
from evalfence.files.json_values import MISSING, parse_json
from evalfence.graders.base import Answer, Result, Unreadable, quoted
from evalfence.graders.reference import ReferenceGrader

_FIELDS_NAMED = 5


class Exact(ReferenceGrader):
    type: Literal["exact"]
    ignore_case: bool = False
    """Treat capitals and small letters alike."""
    ignore_extra: bool = False
    """Allow fields that the reference does not have."""

    async def check(self, answer: Answer, services: Services) -> Result:
        found, reference = answer.value, self.reference(answer.case)
        # A list is a choice of answers, unless the output is a list too or the list stands in an expected object.
        is_choice = isinstance(reference, list) and self.mirrored_part(answer.case) is MISSING
        whole = not is_choice or isinstance(parse_json(found), list)
        for accepted in [reference] if whole else reference:
            if not (problems := list(differences(found, accepted, self.ignore_case, self.ignore_extra))):
                return Result(1, f"equals {quoted(accepted)}")
        if not whole:
            return Result(0, f"expected one of {quoted(reference)}, got {quoted(found)}")
        if isinstance(reference, dict) and parse_json(found) is MISSING:
            raise Unreadable("expected a JSON object, but the output is not JSON")
        more = f"; and {len(problems) - _FIELDS_NAMED} more" if len(problems) > _FIELDS_NAMED else ""
        return Result(0, "; ".join(problems[:_FIELDS_NAMED]) + more)


def differences(found: Any, expected: Any, ignore_case: bool, ignore_extra: bool, path: str = "") -> Iterator[str]:
    """Text is read as JSON where the other side is no text, since a spreadsheet's cell can hold nothing else."""
    where = f"{path}: " if path else ""
    if isinstance(found, str) and isinstance(expected, str):
        if _plain(found, ignore_case) == _plain(expected, ignore_case):
            return
        if path or not isinstance(parse_json(expected), dict | list):
            yield f"{where}expected {quoted(expected)}, got {quoted(found)}"
            return
    left, right = _as_value(found, expected, path), _as_value(expected, found, "")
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


def _as_value(value: Any, other: Any, path: str) -> Any:
    """Inside an output's JSON (where there is a path) "12" is text, and not the number 12."""
    if not isinstance(value, str) or path:
        return value
    parsed = parse_json(value.lower() if isinstance(other, bool) else value)
    return value if parsed is MISSING else parsed
