"""Reads the last quantity in a text: all of it, or none of it."""

import re
import unicodedata
from collections import deque
from decimal import Context, Decimal
from typing import Any

from msgspec import Struct

from evalfence.graders.notation import is_in_expression, plain_notation
from evalfence.records.names import as_text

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
_SCALE_WORDS = {
    "hundred": 2,
    "thousand": 3,
    "lakh": 5,
    "million": 6,
    "millionen": 6,
    "mio": 6,
    "mn": 6,
    "crore": 7,
    "billion": 9,
    "bn": 9,
    "mrd": 9,
    "trillion": 12,
    "quadrillion": 15,
}
# Away from a currency, these are as likely to be units.
_MONEY_SCALES = {"k": 3, "m": 6, "mm": 6, "mil": 6, "cr": 7, "b": 9, "t": 12, "tn": 12}
_SCALE_SIGNS = {"百": 2, "千": 3, "천": 3, "万": 4, "萬": 4, "만": 4, "亿": 8, "億": 8, "억": 8}
_SCALES = _SCALE_WORDS | _MONEY_SCALES | _SCALE_SIGNS
_DIGITS = r"""(?: [1-9]\d{0,2}(?:\ \d{3}(?!\d)){1,6}(?:[.,]\d+)?
    | \d+(?:[.,]\d+|['_]\d{3}(?!\d))* | (?<![\w.])\.\d+ )"""
_POWER = r"(?: [-+]?\d{1,3}(?![.,]?\d) | \{[-+]?\d{1,3}\} | \([-+]?\d{1,3}\) )"
# A dash after a word or a digit is a hyphen, as in "A-103". Chinese and Japanese put no space before a sign.
_SIGN = r"(?<![0-9A-Za-z\u00c0-\u052f)])-(?<!--)"
# In `$5 m$`, the dollar signs are LaTeX's.
_END_OF_MATH = r"[^$\n]{0,20}\$(?!\d)"
_AMOUNT = re.compile(
    rf"""(?=[-\d.^_$€£¥₹A-Z])  # only for speed
    (?: (?<=[^\W\d])(?<!\b[exyznπ])\^{_POWER} | (?<=[^\W\d_])_\{{?\d+  # a unit's power and an index are no amounts,
    | \d{{4}}-\d\d-\d\d | \d+(?:/\d+){{2,}} | \d+(?::\d+)+  # and nor are dates and times
    | (?P<sign>{_SIGN})? (?:(?P<before>{_CURRENCY})\ ?)? (?P<inner>{_SIGN})?
      (?:(?P<whole>\d{{1,9}})\ (?=\d{{1,9}}/\d))? (?P<digits>{_DIGITS})
      (?: [eE](?P<exponent>[-+]?\d{{1,3}})(?!\d)
        | (?:\*\*|\}})?\ ?[*xX]\ ?10\^(?P<tens>{_POWER})
        | \^(?P<power>{_POWER})
        | \ ?/\ ?(?P<under>-?{_DIGITS}) )?
      (?P<scale> [kKMB]\b | \ ?[{"".join(_SCALE_SIGNS)}]+
        | (?(before)(?i:\ ?(?:{"|".join(_MONEY_SCALES)}))(?![\w-]|{_END_OF_MATH})|(?!))
        | (?i:[ -]?(?:{"|".join(_SCALE_WORDS)})s?\b){{1,3}} )?
      (?:\ ?(?P<after>{_CURRENCY}))? )""",
    re.VERBOSE,
)
_SCALE = re.compile("|".join(sorted(_SCALES, key=len, reverse=True)))
_LONGEST_NUMBER = 100
_CANDIDATES = 1000
_EXACT = Context(prec=2 * _LONGEST_NUMBER, traps=[])
_ROUNDED = Context(traps=[])


class Amount(Struct, frozen=True):
    value: Decimal
    currency: str | None = None

    def __str__(self) -> str:
        style = "f" if abs(self.value.adjusted()) < _LONGEST_NUMBER else "e"
        return f"{self.value:{style}} {self.currency or ''}".strip()


def last_amount(value: Any, decimal: str) -> Amount | None:
    """The last amount. None if there is none, or if the last number is only a part of an expression."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Amount(Decimal(str(value)))
    text = plain_notation(as_text(value))
    for match in reversed(deque(_AMOUNT.finditer(text), maxlen=_CANDIDATES)):
        if len(match[0]) > _LONGEST_NUMBER:
            return None  # an earlier number is not the answer either
        number = _number(match["digits"] or "", decimal)
        if number is None:
            continue
        size = _size(number, match, decimal)
        if not size.is_finite() or is_in_expression(text, *match.span()):
            return None
        bracketed = text == f"({match[0]})"  # as accountants write a negative
        negative = match["sign"] or match["inner"] or bracketed
        currency = match["before"] or match["after"]
        return Amount(size.copy_negate() if negative else size, _SYMBOLS.get(currency, currency))
    return None


def _size(number: Decimal, match: re.Match[str], decimal: str) -> Decimal:
    """The number with its power, denominator and scale. It is not finite where those make no sense."""
    tens = int((match["exponent"] or match["tens"] or "0").strip("{}()"))
    for scale in _SCALE.findall((match["scale"] or "").lower()):
        tens += _SCALES[scale]
    if match["power"]:
        number = _EXACT.power(number, int(match["power"].strip("{}()")))
    if match["under"]:
        under = _number(match["under"], decimal) or Decimal(0)
        if match["under"].startswith("-"):
            under = under.copy_negate()
        over = _EXACT.fma(int(match["whole"] or 0), under, number)
        number = _ROUNDED.divide(over, under)
    return _EXACT.scaleb(number, tens)


def _number(digits: str, decimal: str) -> Decimal | None:
    """The value of digits with their grouping and decimal marks, or None where they are no number.

    Only one mark before exactly three digits, as in 1.234, is ambiguous, and `decimal` settles that.
    """
    *parts, last = re.split(r"[.,]", re.sub(r"[^\d.,]", "", digits))
    marks = re.findall(r"[.,]", digits)
    if not marks:
        return Decimal(last) if last else None
    could_group = len(last) == 3 and 1 <= len(parts[0]) <= 3 and unicodedata.digit(parts[0][0]) != 0
    ungrouped = Decimal("".join([*parts, last]))
    if marks.count(marks[-1]) > 1:
        grouped = could_group and len(set(marks)) == 1 and all(len(part) in (2, 3) for part in parts[1:])
        return ungrouped if grouped else None  # else a date, a version or a list
    if could_group and len(marks) == 1 and marks[0] != decimal:
        return ungrouped
    return Decimal("".join(parts) + "." + last)
