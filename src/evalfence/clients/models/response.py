"""An HTTP reply, and what its headers say about waiting."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from evalfence.errors import Transient

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = r"(\d{1,9}(?:\.\d{1,12})?)(ms|s|m|h)"
_ALLOWANCE_HEADERS = [
    [pattern.format(name) for name in ("limit", "remaining", "reset")]
    for pattern in ("x-ratelimit-{}-requests", "anthropic-ratelimit-requests-{}")
]


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]  # the letter case of a name makes no difference
    body: bytes
    latency: float  # seconds

    def transient(self, message: str) -> Transient:
        """The error that has this call tried again, when the server asks."""
        return Transient(message, self.retry_after(), rate_limited=self.status == 429)

    def retry_after(self) -> float | None:
        if milliseconds := seconds(self.headers.get("retry-after-ms", "")):
            return milliseconds / 1000
        return seconds(self.headers.get("retry-after", ""))

    def allowance(self) -> tuple[float, float] | None:
        """The requests that are left and how many come back each second, once most are spent."""
        for names in _ALLOWANCE_HEADERS:
            if names[0] in self.headers:
                limit, remaining, reset = (seconds(self.headers.get(name, "")) for name in names)
                if limit and reset and remaining is not None and remaining < limit / 4:
                    return remaining, (limit - remaining) / reset
        return None


def seconds(text: str) -> float | None:
    """Reads `1.5`, `6m0s`, or the time until an HTTP or RFC 3339 date."""
    if re.fullmatch(f"(?:{_DURATION_PART})+", text):
        return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_DURATION_PART, text))
    for read in (float, _until_iso_date, _until_http_date):
        try:
            value = read(text)
        except (ValueError, OverflowError):
            continue
        return value if 0 <= value < math.inf else None
    return None


def _until_iso_date(text: str) -> float:
    return datetime.fromisoformat(text).timestamp() - time.time()


def _until_http_date(text: str) -> float:
    from email.utils import parsedate_to_datetime

    return parsedate_to_datetime(text).timestamp() - time.time()
