"""Turns what a function returned or raised into JSON."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any

# The errors by which the standard library, httpx, requests, urllib3, aiohttp and the model SDKs say that no reply came.
DISCONNECTIONS = {
    "APIConnectionError",
    "APITimeoutError",
    "ClientConnectionError",
    "ConnectTimeout",
    "ConnectionError",
    "NetworkError",
    "NewConnectionError",
    "RemoteProtocolError",
    "gaierror",
}
TIMEOUTS = {"APITimeoutError", "Timeout", "TimeoutError", "TimeoutException", "timeout"}


def causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            reason = getattr(error, "reason", None)  # where urllib keeps it
            error = reason if isinstance(reason, BaseException) else error.__cause__


def kinds_of(error: BaseException) -> set[str]:
    """The names of the classes that an error and its causes belong to, since their packages may not be installed."""
    return {kind.__name__ for cause in causes(error) for kind in type(cause).__mro__}


def http_status(error: BaseException) -> int | None:
    """The HTTP status behind an error, looked for where the common SDKs and HTTP clients keep it."""
    for cause in causes(error):
        for holder in (cause, getattr(cause, "response", None)):
            for name in ("status_code", "status", "http_status", "code"):
                status = getattr(holder, name, None)
                if isinstance(status, int) and 400 <= status < 600:
                    return int(status)
    return None


def describe(error: BaseException) -> dict[str, Any]:
    """The reply for an error: its type and message, the last line of the user's code, and what kind it is."""
    import traceback

    ours = str(Path(__file__).parent)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    own = [frame for frame in frames if frame.filename.startswith(sys.argv[-1]) and "-packages" not in frame.filename]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    message = str(error)
    if len(message) > 2000:  # at a space, since part of a secret would escape the scrubber
        message = message[:2000].rpartition(" ")[0]
    kinds = kinds_of(error)
    return {
        "error": f"{type(error).__name__}: {message}{place}",
        "status": http_status(error),
        "disconnected": bool(kinds & DISCONNECTIONS),
        "timed_out": bool(kinds & TIMEOUTS),
    }


def as_json(value: Any) -> Any:
    """A JSON form of a value that the json module does not know."""
    for method in ("model_dump", "tolist", "isoformat"):  # pydantic, NumPy, dates
        if hasattr(value, method):
            return getattr(value, method)()
    import dataclasses  # slow to import, and rarely needed

    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "__float__"):
        return float(value)
    if isinstance(value, Enum):
        return value.value
    raise TypeError(f"the function returned a {type(value).__name__}; return text or a JSON value")
