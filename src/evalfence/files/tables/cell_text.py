"""A spreadsheet's number or date as its cell shows it."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_SECTIONS = re.compile(r'((?:"[^"]*"|\\.|[^;])*);?')
_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\[\]]*\]'
_NUMBER_PARTS = re.compile(rf"{_LITERAL}|[#0][#0,]*(?:\.[#0]*)?|.")
_DATE_PARTS = re.compile(rf"{_LITERAL}|am/pm|y+|m+|d+|h+|s+|.", re.IGNORECASE)
# These follow the reader's regional settings, so the file does not say how they look.
_REGIONAL = re.compile(r"mm-dd-yy$|m/d/yy h:mm$|\[\$-(F[48]00|x-sys)", re.IGNORECASE)
_ROUNDING = Context(prec=600, rounding=ROUND_HALF_UP)
_NO_DATE = date(1900, 1, 1)  # stands in where a cell holds only a time
_MAX_FORMAT = 255  # Excel's own limit


def cell_text(value: object, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if isinstance(value, bool):
        return str(value).upper()
    sections = _SECTIONS.findall(number_format[:_MAX_FORMAT])
    if isinstance(value, int | float):
        return _number(value, sections)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in sections[0].lower() else "")
    if isinstance(value, time):
        value = datetime.combine(_NO_DATE, value)
    return _date_and_time(value, sections[0]) if isinstance(value, datetime) else str(value)


def _literal(part: str) -> str:
    """The text that a part of a format prints as it stands: a character, a quoted text or a currency."""
    if len(part) == 1:
        return part
    if part.startswith("[$"):  # a currency, as in [$€-407]
        return part[2:-1].partition("-")[0]
    if part.startswith('"'):
        return part[1:-1]
    return part[1] if part.startswith("\\") else ""


def _number(value: float, sections: list[str]) -> str:
    plain = f"{value:.15g}"  # Excel keeps 15 digits, which hides the error in 0.1 + 0.2
    number = Decimal(plain)
    signed_by_format = value < 0 and any(sections[1:2])
    parts = _NUMBER_PARTS.findall(sections[1] if signed_by_format else sections[0])
    places = [part for part in parts if part[0] in "#0"]
    if len(places) != 1 or "?" in parts or places[0].endswith(",") or not number.is_finite():
        return format(number, "f") if isinstance(value, float) and 1e-9 < abs(value) < 1e21 else str(value)
    whole, _, fraction = places[0].partition(".")
    rounded = _ROUNDING.quantize(abs(number) * 100 ** parts.count("%"), Decimal(10) ** -len(fraction))
    digits, _, decimals = format(rounded, ",f" if "," in whole else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    numeral = digits.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")
    sign = "-" if value < 0 and rounded and not signed_by_format else ""
    return sign + "".join(numeral if part == places[0] else _literal(part) for part in parts).strip()


def _date_and_time(value: datetime, pattern: str) -> str:
    if _REGIONAL.match(pattern):
        if value.date() == _NO_DATE:
            return value.time().isoformat()
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    parts = _DATE_PARTS.findall(pattern)
    codes = [part.lower() for part in parts]
    texts = [_literal(part) for part in parts]
    fields = [index for index, code in enumerate(codes) if code[0] in "ymdhs"]
    letters = [" ", *(codes[index][0] for index in fields), " "]
    for index, before, after in zip(fields, letters, letters[2:], strict=False):
        # `m` is the minute after an hour or before a second, and otherwise the month.
        is_minute = before == "h" or after == "s"
        texts[index] = _date_field(value, codes[index], is_minute, twelve_hour="am/pm" in codes)
    for index, code in enumerate(codes):
        if code == "am/pm":
            texts[index] = "PM" if value.hour >= 12 else "AM"
    return "".join(texts).strip()


def _date_field(value: datetime, code: str, is_minute: bool, twelve_hour: bool) -> str:
    """One field of a date's format, such as `yyyy` or `mmm`."""
    letter, width = code[0], len(code)
    if letter == "y":
        return str(value.year) if width > 2 else f"{value.year % 100:02}"
    if letter in "md" and width > 2:
        name = calendar.month_name[value.month] if letter == "m" else calendar.day_name[value.weekday()]
        return name[:3] if width == 3 else name
    numbers = {
        "m": value.minute if is_minute else value.month,
        "d": value.day,
        "h": (value.hour % 12 or 12) if twelve_hour else value.hour,
        "s": value.second,
    }
    return str(numbers[letter]).zfill(width)
