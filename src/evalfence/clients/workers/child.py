"""Runs in the user's interpreter, so it needs only the standard library of Python 3.9.

Arguments: the file, then folders for the import path. It reads one JSON request a line and writes one reply.
Where it traces, a line with the new `reads` may come before any reply.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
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


class Fields(dict):  # type: ignore[type-arg]  # plain, so that it subclasses alike on every version
    """A case's fields. The letter case of a spreadsheet's header makes no difference."""

    def __missing__(self, name: Any) -> Any:
        for key, value in self.items():
            if isinstance(name, str) and key.casefold() == name.casefold():
                return value
        raise KeyError(name)

    def get(self, name: Any, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


def load(file: Path) -> Any:
    top = file.parent
    while (top / "__init__.py").exists():
        top = top.parent
    if top != file.parent:  # part of a package, so its relative imports must work
        sys.path.insert(0, str(top))
        return importlib.import_module(".".join(file.relative_to(top).with_suffix("").parts))
    sys.path.insert(0, str(top))
    name = f"_user_{file.stem}" if file.stem in sys.modules else file.stem
    return import_file(name, file)


def import_file(name: str, file: Path) -> Any:
    spec = importlib.util.spec_from_file_location(name, file)
    if not (spec and spec.loader):
        raise ImportError(f"{file.name} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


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

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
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


def installed_copies(checkout: Path) -> Iterator[Path]:
    """The files that pip has copied from this checkout."""
    from importlib.metadata import distributions
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    for package in distributions():
        origin = urlsplit(json.loads(package.read_text("direct_url.json") or "{}").get("url", ""))
        if origin.scheme == "file" and Path(url2pathname(origin.path)).resolve().is_relative_to(checkout):
            yield from (Path(str(file.locate())) for file in package.files or () if "__editable__" not in file.name)


def start_tracing(root: str) -> Callable[[], list[str]]:
    """Returns a function that gives what has been read since it was last called."""
    # By its path, since this folder is not on the import path and the user's may have a module of that name.
    tracer = import_file("_evalfence_tracer", Path(__file__).with_name("tracer.py"))
    modules = [file for file in installed_copies(Path(root)) if file.suffix == ".py"]
    news: Callable[[], list[str]] = tracer.Tracer(root, modules).news
    return news


class Caller:
    def __init__(self, module: Any) -> None:
        self._module = module
        self._loop: Any = None

    def reply(self, request: dict[str, Any]) -> str:
        function = getattr(self._module, request["function"], None)
        if not callable(function):
            return json.dumps({"missing": [name for name, item in vars(self._module).items() if callable(item)]})
        if "fields" not in request:  # it is only looked for
            return "{}"
        try:
            start = time.perf_counter()
            value = function(*request["arguments"], Fields(request["fields"]))
            if isinstance(value, Awaitable):
                value = self._wait(value)
            reply = {"value": value, "latency": time.perf_counter() - start}
            return json.dumps(reply, default=as_json, allow_nan=False)
        except BaseException as error:  # sys.exit() in one case must not end the worker
            return json.dumps(describe(error))

    def _wait(self, awaitable: Awaitable[Any]) -> Any:
        if self._loop is None:  # one loop for all cases, since async clients bind to the first
            import asyncio

            self._loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self._loop)
        return self._loop.run_until_complete(awaitable)


def main() -> None:
    # The pipes move aside, so that a stray print or input() cannot touch them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = [*sys.argv[2:], *(entry for entry in sys.path if Path(entry) != Path(__file__).parent)]
    new_reads = start_tracing(sys.argv[-1]) if os.environ.pop("EVALFENCE_TRACE", "") else list

    def send(reply: str) -> None:
        reads = new_reads()
        if reads:
            print(json.dumps({"reads": reads}), file=replies)
        print(reply, file=replies)

    try:
        caller = Caller(load(Path(sys.argv[1])))
    except BaseException as error:
        send(json.dumps(describe(error)))
        return
    send("{}")
    for line in requests:
        send(caller.reply(json.loads(line)))


if __name__ == "__main__":
    main()
