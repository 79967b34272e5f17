"""The answer's number is the reference's, however either is written."""

import re
from collections import deque
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar, Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.errors import ConfigError
from evalfence.files.json_values import parse_json
from evalfence.graders.base import Rating, TrialView, Unreadable, quoted
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.names import as_text
from evalfence.records.trials import Case

_SYMBOLS = {
    "USD": "$",
    "CAD": "$",
    "AUD": "$",
    "EUR": "€",
    "GBP": "£",
    "JPY": "¥",
    "CNY": "¥",
    "INR": "₹",
    "CHF": "CHF",
}
_CURRENCY = rf"(?:[$€£¥₹]|(?<![A-Z])(?:{'|'.join(_SYMBOLS)})(?![A-Z]))"
_SCALES = {"thousand": 3, "k": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
# A dash after a word or a digit is a hyphen, as in "3-5 days".
_AMOUNT = re.compile(
    rf"""(?=[-\u2212\u2013\d.^$€£¥₹A-Z])  # only for speed
    (?: \^[{{(]?-?\d+ | \d{{4}}-\d\d-\d\d | \d+(?:/\d+){{2,}} | \d+(?::\d+)+ |  # powers, dates and times are no amounts
    (?P<sign>(?<![\w)])[-\u2212\u2013])? (?:(?P<before>{_CURRENCY})\ ?)? (?P<inner>(?<![\w)])[-\u2212])?
    (?: (?:(?P<whole>\d{{1,9}})\ )? (?P<over>\d{{1,9}})/(?P<under>[1-9]\d{{0,8}})(?![.,]?\d|/)
      | (?P<digits>[1-9]\d{{0,2}}(?:\ \d{{3}}(?!\d)){{1,6}}(?:[.,]\d+)?
          | \d+(?:[.,]\d+|['\u2019_\u00a0\u202f]\d{{3}}(?!\d))* | (?<![\w.])\.\d+)
        (?P<exponent>[eE][-+]?\d{{1,3}}(?!\w))? )
    (?P<scale>(?i:k|\ ?(?:thousand|million|billion|bn|trillion))\b)? (?:\ ?(?P<after>{_CURRENCY}))? )""",
    re.VERBOSE,
)
_LATEX_FRACTION = re.compile(r"(\d)?\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_LATEX_MARKS = {"{,}": ",", ",\\!": ",", "\\,": " ", "\\$": "$"}
_LONGEST_NUMBER = 100
_CANDIDATES = 1000


@dataclass(frozen=True)
class Amount:
    value: Decimal
    currency: str | None = None

    def __str__(self) -> str:
        return f"{self.value:f} {self.currency or ''}".strip()


def last_amount(value: Any, decimal: str) -> Amount | None:
    if type(value) in (int, float):
        return Amount(Decimal(str(value)))
    text = _LATEX_FRACTION.sub(lambda parts: f"{parts[1] or ''} {parts[2]}/{parts[3]}".lstrip(), as_text(value)).strip()
    for mark, plain in _LATEX_MARKS.items():
        text = text.replace(mark, plain)
    for match in reversed(deque(_AMOUNT.finditer(text), maxlen=_CANDIDATES)):
        if len(match[0]) > _LONGEST_NUMBER:
            return None  # an earlier number is not the answer either
        size = _size(match, decimal)
        if size is not None:
            if match["scale"]:
                size *= 10 ** _SCALES.get(match["scale"].strip().casefold(), 0)
            bracketed = text == f"({match[0]})"  # as accountants write a negative
            currency = match["before"] or match["after"]
            negative = match["sign"] or match["inner"] or bracketed
            return Amount(size.copy_negate() if negative else size, _SYMBOLS.get(currency, currency))
    return None


def _size(match: re.Match[str], decimal: str) -> Decimal | None:
    if match["over"]:
        return int(match["whole"] or 0) + Decimal(match["over"]) / Decimal(match["under"])
    digits = match["digits"] and _plain_digits(match["digits"], decimal)
    return Decimal(digits + (match["exponent"] or "")) if digits else None


def _plain_digits(digits: str, decimal: str) -> str | None:
    """The digits with no grouping and a decimal point, or None where they are no number.

    Only one mark before exactly three digits, as in 1.234, is ambiguous, and `decimal` settles that.
    """
    *parts, last = re.split(r"[.,]", re.sub(r"[^\d.,]", "", digits))
    marks = re.findall(r"[.,]", digits)
    if not marks:
        return last
    could_group = len(last) == 3 and 1 <= len(parts[0]) <= 3 and not parts[0].startswith("0")
    if marks.count(marks[-1]) > 1:
        grouped = could_group and len(set(marks)) == 1 and all(len(part) in (2, 3) for part in parts[1:])
        return "".join([*parts, last]) if grouped else None  # else a date, a version or a list
    if could_group and len(marks) == 1 and marks[0] != decimal:
        return "".join([*parts, last])
    return "".join(parts) + "." + last


class Number(ReferenceGrader):
    type: Literal["number"]
    tolerance: float = Field(0, ge=0)
    """How far the number may be from the reference."""
    relative_tolerance: float = Field(0, ge=0)
    """The same as a share of the reference: 0.01 is 1%."""
    decimal: Literal[".", ","] = "."
    """The decimal mark, where the text leaves it open, as in 1.234."""
    # Any working holds many numbers, so finding the right one there shows nothing.
    compares_text: ClassVar[bool] = False

    def _wanted(self, case: Case) -> list[Amount]:
        """The last number of each reference, so that a worked solution serves as one."""
        references = [each for each in self.references(case) if not isinstance(parse_json(each), dict)]
        amounts = [last_amount(reference, self.decimal) for reference in references]
        return [amount for amount in amounts if amount]

    def _is_close(self, found: Amount, wanted: Amount) -> bool:
        allowed = max(Decimal(str(self.tolerance)), Decimal(str(self.relative_tolerance)) * abs(wanted.value))
        if found.currency and wanted.currency and found.currency != wanted.currency:
            return False
        return abs(found.value - wanted.value) <= allowed

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        if not self._wanted(case):
            raise ConfigError(
                f"the `{self.title}` grader finds no number in {quoted(self.reference(case))}. "
                "Write one or, in an object, name it with `expected_field`."
            )

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        found = last_amount(trial.answer, self.decimal)
        if not found:
            raise Unreadable(f"there is no number in {quoted(trial.answer)}")
        wanted = self._wanted(trial.case)
        if any(self._is_close(found, each) for each in wanted):
            return Rating(1, f"the number is {found}")
        return Rating(0, f"expected {' or '.join(map(str, wanted))}, but the last number is {found}")
