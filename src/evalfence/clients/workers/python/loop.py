"""Runs async calls side by side on one event loop, and times each without the time that others blocked it."""

# asyncio has no public hook around a callback.
# ruff: noqa: SLF001

from __future__ import annotations

import asyncio
import json
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from time import perf_counter
from typing import IO, Any

from .replies import describe

Message = dict[str, Any]

BLOCK_SECONDS = 0.02  # a callback that runs longer has blocked the loop
IDLE_SECONDS = 0.002  # a longer gap between callbacks shows that no call was ready to go on
MOST_TURNS = 20  # of a busy loop, before the next call starts all the same
THREADS = 256  # asyncio's own few would make a queue of the calls that use `to_thread`


class Timing:
    """The time of one call, with that of the tasks that it starts."""

    def __init__(self, blocked_seen: float) -> None:
        self.blocking = 0.0  # seconds for which it blocked the loop
        self.held = 0.0  # seconds for which others did, just before it went on
        self.blocked_seen = blocked_seen


current: ContextVar[Timing | None] = ContextVar("timing", default=None)


class Stopwatch:
    """Times every callback of a loop, and charges it to the call in whose context it runs."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.blocked = 0.0  # seconds in all
        self._blocked_when_idle = 0.0
        self._step_began = 0.0
        self._last_end = perf_counter()
        plain_run = asyncio.Handle._run

        def run(handle: Any) -> None:
            if handle._loop is loop:
                self._time(plain_run, handle)
            else:
                plain_run(handle)

        asyncio.Handle._run = run  # type: ignore[method-assign, assignment]

    def step_blocking(self) -> float:
        """The seconds for which the running callback has blocked the loop so far."""
        took = perf_counter() - self._step_began
        return took if took > BLOCK_SECONDS else 0

    def _time(self, run: Callable[[Any], None], handle: Any) -> None:
        self._step_began = perf_counter()
        if self._step_began - self._last_end > IDLE_SECONDS:
            self._blocked_when_idle = self.blocked
        timing = handle._context.get(current)
        if timing:
            timing.held += self.blocked - max(timing.blocked_seen, self._blocked_when_idle)
        run(handle)
        self._last_end = perf_counter()
        blocking = self.step_blocking()
        self.blocked += blocking
        if timing:
            timing.blocking += blocking
            timing.blocked_seen = self.blocked


class Loop:
    """One loop for all calls, since async clients bind to the first. It takes over the reading of requests."""

    def __init__(self, requests: IO[bytes]) -> None:
        self._loop = standard_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(THREADS))
        asyncio.set_event_loop(self._loop)
        self._stopwatch = Stopwatch(self._loop)
        self._tasks: dict[Timing, asyncio.Task[None]] = {}  # the loop itself holds them only weakly
        self._calls: deque[Message] = deque()
        self._urgent: deque[Message | None] = deque()
        self._is_waiting = False
        threading.Thread(target=self._read, args=(requests,), daemon=True).start()

    def start(self, awaitable: Awaitable[Any], seconds: float, answer: Callable[[Message], None]) -> None:
        """Starts to await what a function gave after `seconds`. Its reply goes to `answer`."""
        timing = Timing(self._stopwatch.blocked)

        async def run() -> None:
            reply = await outcome(awaitable, seconds, timing)
            del self._tasks[timing]
            # In the step that returned the value, since the next call to run may change it.
            answer({**reply, "blocking": timing.blocking + self._stopwatch.step_blocking()})

        token = current.set(timing)
        self._tasks[timing] = self._loop.create_task(run())
        current.reset(token)

    def next_request(self) -> Message | None:
        """Runs the loop until there is a request. Calls under way go first, so that new ones do not slow them."""
        for _ in range(MOST_TURNS):
            began = perf_counter()
            self._loop.stop()  # before `run_forever`, this makes it take one turn
            self._loop.run_forever()
            if perf_counter() - began < IDLE_SECONDS:
                break
        self._is_waiting = True
        while not (self._urgent or self._calls):
            self._loop.run_forever()
        self._is_waiting = False
        return (self._urgent or self._calls).popleft()

    def take_waiting_calls(self) -> list[Message]:
        return [self._calls.popleft() for _ in range(len(self._calls))]

    def _read(self, requests: IO[bytes]) -> None:
        for line in requests:
            request = json.loads(line)
            if request["do"] == "call":
                self._calls.append(request)
            else:
                self._urgent.append(request)
            self._wake()
        self._urgent.append(None)
        self._wake()

    def _wake(self) -> None:
        if self._is_waiting:
            self._loop.call_soon_threadsafe(self._loop.stop)


async def outcome(awaitable: Awaitable[Any], seconds: float, timing: Timing) -> Message:
    timing.held = 0  # a wait for its start is outside its time
    began = perf_counter()
    try:
        value = await awaitable
    except BaseException as error:  # sys.exit() in one case must not end the worker
        return describe(error)
    return {"value": value, "latency": max(0, seconds + perf_counter() - began - timing.held)}


def standard_loop() -> asyncio.AbstractEventLoop:
    """A loop of asyncio's own, even where the app prefers uvloop, whose callbacks cannot be timed."""
    if sys.version_info < (3, 10):  # noqa: UP036 (there, a lock that was made on import is bound to a loop)
        with suppress(RuntimeError):
            return asyncio.get_event_loop()
    loop: asyncio.AbstractEventLoop = getattr(asyncio, "ProactorEventLoop", asyncio.SelectorEventLoop)()
    return loop
