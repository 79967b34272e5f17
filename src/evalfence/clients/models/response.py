"""An HTTP reply, and what its headers say about waiting."""

import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from msgspec import Struct, field

from evalfence.errors import Transient

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = r"(\d{1,9}(?:\.\d{1,12})?)(ms|s|m|h)"
_ALLOWANCE_HEADERS = ("x-ratelimit-{figure}-{unit}", "anthropic-ratelimit-{unit}-{figure}")
# For each unit and provider, the names of its limit, of what is left of that, and of when it resets.
_ALLOWANCES = [
    (unit, [pattern.format(figure=figure, unit=unit) for figure in ("limit", "remaining", "reset")])
    for unit in ("requests", "input-tokens", "output-tokens", "tokens")
    for pattern in _ALLOWANCE_HEADERS
]


class Response(Struct):
    status: int
    headers: Mapping[str, str]  # the letter case of a name makes no difference
    body: bytes
    latency: float  # seconds
    arrivals: Sequence[tuple[int, float]] = ()  # each chunk's size, and the seconds from the request to its arrival
    cookies: Mapping[str, str] = field(default_factory=dict)  # those that it sets; blank for one that it deletes

    def chunks(self) -> Iterator[tuple[bytes, float]]:
        """The body as it arrived, with each chunk's time."""
        start = 0
        for size, elapsed in self.arrivals:
            yield self.body[start : start + size], elapsed
            start += size

    def transient(self, message: str) -> Transient:
        """The error that has this call tried again, when the server asks."""
        return Transient(message, self.retry_after(), rate_limited=self.status == 429)

    def retry_after(self) -> float | None:
        if milliseconds := seconds(self.headers.get("retry-after-ms", "")):
            return milliseconds / 1000
        return seconds(self.headers.get("retry-after", ""))

    def allowance(self, usage: Mapping[str, float]) -> tuple[float, float] | None:
        """The calls that are left and how many come back each second, by the slowest limit that is mostly spent.

        `usage` is what one call takes of each unit that the headers count in, such as `requests` and `tokens`.
        """
        allowances = []
        for unit, names in _ALLOWANCES:
            if names[0] in self.headers and usage.get(unit):
                limit, remaining, reset = (seconds(self.headers.get(name, "")) for name in names)
                if limit and reset and remaining is not None and remaining < limit / 4:
                    allowances.append((remaining / usage[unit], (limit - remaining) / reset / usage[unit]))
        return min(allowances, key=lambda allowance: allowance[1], default=None)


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
