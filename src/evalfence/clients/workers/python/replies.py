"""Turns what a function returned or raised into JSON."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Set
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
# Classes whose text says all that they hold: the standard library's, and pydantic's.
READ_AS_TEXT = {"AnyUrl", "PurePath", "SecretStr", "UUID", "Url", "timedelta"}
TIMEOUTS = {"APITimeoutError", "Timeout", "TimeoutError", "TimeoutException", "timeout"}
ROOT = sys.argv[-1]  # the project's, read before the app can change the arguments


def is_the_projects(file: str) -> bool:
    """Whether the file is the user's own code, and neither an installed package's nor this worker's."""
    return file.startswith(ROOT) and "-packages" not in file and not file.startswith(str(Path(__file__).parent))


def class_names(value: object) -> set[str]:
    """The names of the classes that a value belongs to, since their packages may not be installed."""
    return {kind.__name__ for kind in type(value).__mro__}


def causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            reason = getattr(error, "reason", None)  # where urllib keeps it
            error = reason if isinstance(reason, BaseException) else error.__cause__


def http_status(error: BaseException) -> int | None:
    """The HTTP status behind an error, looked for where the common SDKs and HTTP clients keep it."""
    for cause in causes(error):
        for holder in (cause, getattr(cause, "response", None)):
            for name in ("status_code", "status", "http_status", "code"):
                status = getattr(holder, name, None)
                if isinstance(status, int) and 400 <= status < 600:
                    return int(status)
    return None


def describe(error: Any) -> dict[str, Any]:
    """The reply for an error: its type and message, the last line of the user's code, and what kind it is."""
    import traceback

    while "BaseExceptionGroup" in class_names(error):  # a task group wraps the error that ended it
        error = error.exceptions[0]
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_the_projects(frame.filename)]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    message = str(error)
    if len(message) > 2000:  # at a space, since part of a secret would escape the scrubber
        message = message[:2000].rpartition(" ")[0]
    kinds = {name for cause in causes(error) for name in class_names(cause)}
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
    if hasattr(value, "__attrs_attrs__"):
        return {field.name: getattr(value, field.name) for field in value.__attrs_attrs__}
    if hasattr(value, "__fields_set__"):  # pydantic 1
        return value.dict()
    if hasattr(value, "__float__"):
        return float(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=str)  # its own order differs from run to run
    if class_names(value) & READ_AS_TEXT:
        return str(value)
    is_stream = isinstance(value, (Iterator, AsyncIterator))
    remedy = "read it to its end, and return the text" if is_stream else "return text or a JSON value"
    raise TypeError(f"the function returned a value of type `{type(value).__name__}`; {remedy}")


ENCODER = json.JSONEncoder(default=as_json)


def encode(reply: dict[str, Any]) -> str:
    """The reply as JSON. A NaN inside a value is let through, as pandas puts one in each empty cell."""
    value = reply.get("value")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"the function returned {value}; return text or a JSON value")
    return ENCODER.encode(reply)
