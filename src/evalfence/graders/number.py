"""The answer's number is the reference's, however either is written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from evalfence.errors import ConfigError
from evalfence.graders.base import Answer, Result, Unreadable, quoted
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.names import as_text
from evalfence.records.trials import Case
from evalfence.services import Services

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
# A dash after a word or a digit is a hyphen, as in "3-5 days". A plain space groups digits only before a decimal comma.
_AMOUNT = re.compile(
    rf"""(?P<sign>(?<![\w)])[-\u2212\u2013])? (?:(?P<before>{_CURRENCY})\ ?)? (?P<inner>(?<![\w)])[-\u2212])?
    (?P<digits>\d{{1,3}}(?:\ \d{{3}}){{1,6}},\d{{1,2}}(?!\d) | \d+(?:[.,]\d+|['\u2019_\u00a0\u202f]\d{{3}}(?!\d))* | (?<![\w.])\.\d+)
    (?P<exponent>[eE][-+]?\d{{1,3}}(?!\w))? (?:\ ?(?P<after>{_CURRENCY}))?""",
    re.VERBOSE,
)
_LONGEST_NUMBER = 100


@dataclass(frozen=True)
class Amount:
    value: Decimal
    currency: str | None = None

    def __str__(self) -> str:
        return f"{self.value:f} {self.currency or ''}".strip()


def amounts(value: Any, decimal: str) -> Iterator[Amount]:
    if type(value) in (int, float):
        yield Amount(Decimal(str(value)))
        return
    text = as_text(value).strip()
    for match in _AMOUNT.finditer(text):
        if len(match["digits"]) > _LONGEST_NUMBER or (digits := _plain(match["digits"], decimal)) is None:
            continue
        bracketed = text == f"({match[0]})"  # as accountants write a negative
        number = Decimal(
            ("-" if match["sign"] or match["inner"] or bracketed else "") + digits + (match["exponent"] or "")
        )
        currency = match["before"] or match["after"]
        yield Amount(number, _SYMBOLS.get(currency, currency))


def _plain(digits: str, decimal: str) -> str | None:
    """Only one mark before exactly three digits, as in 1.234, is ambiguous, and `decimal` settles that."""
    *parts, last = re.split(r"[.,]", re.sub(r"[^\d.,]", "", digits))
    marks = re.findall(r"[.,]", digits)
    if not marks:
        return last
    could_group = len(last) == 3 and 1 <= len(parts[0]) <= 3 and not parts[0].startswith("0")
    if marks.count(marks[-1]) > 1:
        grouped = could_group and len(set(marks)) == 1 and all(len(part) in (2, 3) for part in parts[1:])
        return "".join([*parts, last]) if grouped else None  # else a date, a version or a list
    return "".join(parts) + ("" if could_group and len(marks) == 1 and marks[0] != decimal else ".") + last


class Number(ReferenceGrader):
    type: Literal["number"]
    tolerance: float = Field(0, ge=0)
    """How far the number may be from the reference."""
    relative_tolerance: float = Field(0, ge=0)
    """The same as a share of the reference: 0.01 is 1%."""
    decimal: Literal[".", ","] = "."
    """The decimal mark, where the text leaves it open, as in 1.234."""

    def _wanted(self, case: Case) -> list[Amount]:
        """The last number of each, so that a worked solution serves as a reference."""
        return [found for reference in self.references(case) for found in list(amounts(reference, self.decimal))[-1:]]

    def _is_close(self, found: Amount, wanted: Amount) -> bool:
        allowed = max(Decimal(str(self.tolerance)), Decimal(str(self.relative_tolerance)) * abs(wanted.value))
        return abs(found.value - wanted.value) <= allowed and len({found.currency, wanted.currency} - {None}) < 2

    def check_case(self, case: Case) -> None:
        super().check_case(case)
        if not self._wanted(case):
            raise ConfigError(
                f"the `{self.title}` grader finds no number in {quoted(self.reference(case))}. Write one."
            )

    def holds_answer(self, text: str, case: Case) -> bool:
        return False  # any working holds many numbers, so finding the right one there shows nothing

    def wanted_label(self, case: Case) -> str | None:
        return None

    async def check(self, answer: Answer, services: Services) -> Result:
        if not (found := list(amounts(answer.value, self.decimal))):
            raise Unreadable(f"there is no number in {quoted(answer.value)}")
        wanted = self._wanted(answer.case)
        if any(self._is_close(found[-1], each) for each in wanted):
            return Result(1, f"the number is {found[-1]}")
        which = f" (the last of {len(found):,} numbers)" if len(found) > 1 else ""
        return Result(0, f"expected {' or '.join(map(str, wanted))}, got {found[-1]}{which}")
