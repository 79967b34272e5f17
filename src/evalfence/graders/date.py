"""The answer's date is the reference's, however either is written."""

import re
from collections import deque
from contextlib import suppress
from datetime import date
from typing import Any, ClassVar, Literal

from evalfence.clients.services import Services
from evalfence.errors import ConfigError
from evalfence.files.json_values import json_or_missing
from evalfence.graders.base import Rating, TrialView, Unreadable, quoted
from evalfence.graders.lookalikes import fold_lookalikes
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.names import as_text
from evalfence.records.trials import Case

_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"""
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# dateutil fills in what a text leaves out, so it is given only whole dates.
_DATE = re.compile(
    rf"""(?<![\dA-Za-z])(?<!\d[./])
    (?: (?P<year_first> \d{{4}}(?P<mark>[-/.])\d\d?(?P=mark)\d\d? | \d{{4}}年\d\d?月\d\d?
                      | ^(?:19|20)\d{{6}}$ | \d{{4}}[- ]{_MONTH}[- ]{_DAY} )
      | (?P<numeric> \d\d?(?P<gap>[-/]|\.\ ?)\d\d?(?P=gap)(?:\d{{4}}|\d\d) )
      | {_DAY}\.?(?:\ of\ |[-/ ])?{_MONTH},?[-/ ]?\d{{4}} | \d\d?-{_MONTH}-\d\d
      | {_MONTH}[-/ ](?:the\ )?{_DAY}(?:,\ ?|[-/ ])\d{{4}} )
    (?!\d|[./]\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_SET_ORDER = "Set `order` to `day_first` or `month_first`"


class Date(ReferenceGrader):
    type: Literal["date"]
    order: Literal["day_first", "month_first"] | None = None
    """How to read a date such as 01/02/2024. Without it, such a date is never guessed."""
    compares_text: ClassVar[bool] = False

    def _readings(self, value: Any) -> list[date]:
        """The days that the last date in a value could mean: none, one, or two where it is ambiguous."""
        from dateutil.parser import parse

        text = " ".join(fold_lookalikes(as_text(value)).replace("*", "").split())
        last = deque(_DATE.finditer(text), maxlen=1)
        if not last:
            return []
        match = last[0]
        written = re.sub(r"[年月]", "-", match[0]).replace("the ", "")
        if not match["numeric"]:
            with suppress(ValueError):
                return [parse(written, yearfirst=bool(match["year_first"])).date()]
            return []
        first, second, year = re.findall(r"\d+", written)
        by_order = {"day_first": (first, second), "month_first": (second, first)}
        readings = set()
        for order, (day, month) in by_order.items():
            with suppress(ValueError):
                reading = parse(f"{month}/{day}/{year}").date()
                # dateutil swaps the two where the month is over 12.
                if self.order in (None, order) and (reading.day, reading.month) == (int(day), int(month)):
                    readings.add(reading)
        return sorted(readings)

    def _wanted(self, case: Case) -> list[date]:
        wanted = []
        for reference in self.references(case) or [""]:
            readings = [] if isinstance(json_or_missing(reference), dict) else self._readings(reference)
            if not readings:
                raise ConfigError(
                    f"the `{self.title}` grader finds no date in {quoted(reference)}. Write one such as 2024-01-31. "
                    "If the date is one part of `expected`, name that part in `expected_field`."
                )
            if len(readings) > 1:
                raise ConfigError(
                    f"{quoted(reference)} could be {_either(readings)}. {_SET_ORDER} on the `{self.title}` grader."
                )
            wanted += readings
        return wanted

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        self._wanted(case)

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        readings = self._readings(trial.answer)
        if not readings:
            raise Unreadable(f"there is no date in {quoted(trial.answer)}")
        wanted = self._wanted(trial.case)
        if not set(readings) & set(wanted):
            return Rating(0, f"expected {_either(wanted)}, but the last date is {_either(readings)}")
        if len(readings) > 1:
            raise Unreadable(f"the last date could be {_either(readings)}. {_SET_ORDER}")
        return Rating(1, f"the date is {readings[0]}")


def _either(days: list[date]) -> str:
    return " or ".join(map(str, days))
