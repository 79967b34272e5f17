"""The queue in front of one endpoint: who goes when, what is tried again, and when to give up."""

import asyncio
import contextlib
import heapq
import itertools
import random
from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from typing import TypeVar

from evalfence.clients.jobs import note_failed_try
from evalfence.clients.load import Load
from evalfence.clients.models.limits import Ramp, Rate, Sent, Window
from evalfence.errors import CannotEvaluate, Transient, Unscored

T = TypeVar("T")

# The waits between a call's tries: ten tries in under 20 s. One fault in five loses one call in ten million.
BACKOFF = (0.1, 0.2, 0.4, 0.8, 1.6, 4.0, 4.0, 4.0, 4.0)
SLOW_FAILURES = 60.0  # a call whose failed tries took this long gets only three
OUTAGE = 12.0  # seconds of nothing but failures, after which the endpoint is down
OUTAGE_CALLS = 8  # fewer failing calls than this may be at fault themselves
PATIENCE = 130.0  # with nothing but refusals: twice the minute that most limits are counted in

# Set by a task whose calls finish work that has begun, as a judge's do. They go ahead of the rest.
finishing = ContextVar("finishing", default=False)
_HEAD_START = 2**48


class Unreachable(Transient):
    """No connection could be made, which is never the fault of one call."""


class Pacer:
    """Runs attempts within the endpoint's limits, oldest call first, and retries them on `Transient`."""

    def __init__(self, concurrency: int | None = None, ramp: Ramp | None = None) -> None:
        self._window = Window(concurrency, ramp or Ramp())
        self._rate = Rate()
        self._load = Load()
        self._tickets = itertools.count()
        self._tries = itertools.count()
        self._ruled_out: dict[Hashable, CannotEvaluate] = {}  # by kind: a retired model says nothing of another
        self._queue: list[tuple[int, asyncio.Future[int | None]]] = []
        self._calls = 0  # waiting, in flight or between tries
        self._in_flight = 0
        self._next_send = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._ever_answered = False
        self._failing_since: float | None = None  # None when the latest try got through
        self._failing_calls = 0
        self._suspicion: Transient | None = None  # an outage, unless a try in flight gets through
        self._halt: CannotEvaluate | Unscored | None = None
        self._halt_ends = 0.0
        self._stopping = asyncio.Event()

    async def call(self, attempt: Callable[[], Awaitable[T]], kind: Hashable = None) -> T:
        """Calls of one `kind`, such as those to one model, have their latencies compared."""
        self._calls += 1
        try:
            return await self._retry(attempt, kind)
        finally:
            self._calls -= 1
            if not self._calls:
                self._failing_since = None  # time without calls is no part of an outage

    async def _retry(self, attempt: Callable[[], Awaitable[T]], kind: Hashable) -> T:
        clock = asyncio.get_running_loop().time
        ticket = next(self._tickets) - (_HEAD_START if finishing.get() else 0)
        failures = refusals = 0
        wasted = 0.0
        while True:
            ahead = await self._turn(ticket)
            sent = Sent(clock(), ahead, kind, next(self._tries))
            self._rate.sent(sent)
            try:
                fatal = self._ruled_out.get(kind)
                if fatal:
                    raise type(fatal)(*fatal.args)
                result = await self._load.run(attempt)
            except Transient as error:
                note_failed_try.get()()
                now = clock()
                self._failed(error, sent, now, first=not (failures or refusals))
                if error.rate_limited:
                    refusals += 1
                    if self._rate.refused(sent, now, error.retry_after):
                        continue
                else:
                    failures += 1
                    wasted += now - sent.at
                    if failures > len(BACKOFF) or (failures >= 3 and wasted > SLOW_FAILURES):
                        raise Unscored(f"{error} (tried {failures} times)") from None
                    wasted += error.retry_after or 0
                wait = max(error.retry_after or 0, BACKOFF[max(0, failures - 1)] * random.uniform(0.75, 1))
            except CannotEvaluate as error:
                self._ruled_out[kind] = error
                raise
            except Exception:
                note_failed_try.get()()
                self._got_through()
                raise
            else:
                self._got_through()
                self._window.answered(sent, clock())
                self._rate.answered(sent)
                return result
            finally:
                self._release()
            await self._rest(wait)

    def advise(self, remaining: float, per_second: float) -> None:
        """Takes the server's word on how many calls are left, and how fast they come back."""
        if remaining <= self._window.size:
            self._rate.set_pace(per_second)

    async def _rest(self, seconds: float) -> None:
        if not self._halted():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._stopping.wait()

    async def _turn(self, ticket: int) -> int:
        """Waits for a place in flight, and returns how many tries are ahead."""
        if not self._halted():
            turn: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()
            heapq.heappush(self._queue, (ticket, turn))
            self._admit()
            try:
                ahead = await turn
            except asyncio.CancelledError:
                if not turn.cancelled() and turn.result() is not None:
                    self._release()
                raise
            if ahead is not None:
                if not self._halted():
                    return ahead
                self._release()
        assert self._halt is not None
        raise type(self._halt)(*self._halt.args)

    def _admit(self) -> None:
        loop = asyncio.get_running_loop()
        while self._queue and self._in_flight < self._window.size and not (self._timer or self._suspicion):
            now = loop.time()
            due = max(self._next_send, self._rate.paused_until)
            if now < due:
                self._timer = loop.call_at(due, self._wake)
                return
            turn = heapq.heappop(self._queue)[1]
            if turn.cancelled():
                continue
            turn.set_result(self._in_flight)
            self._in_flight += 1
            gap = 1 / self._rate.per_second if self._rate.per_second else self._window.gap
            # Timers fire late, so a few milliseconds may be caught up.
            self._next_send = max(due, now - 0.004) + gap

    def _wake(self) -> None:
        self._timer = None
        self._admit()

    def _release(self) -> None:
        self._in_flight -= 1
        if self._suspicion and not self._in_flight:
            self._give_up(self._suspicion)
        self._admit()

    def _got_through(self) -> None:
        self._ever_answered = True
        self._forget_failures()

    def _forget_failures(self) -> None:
        self._failing_since = None
        self._failing_calls = 0
        self._suspicion = None

    def _failed(self, error: Transient, sent: Sent, now: float, first: bool) -> None:
        if self._failing_since is None:
            self._failing_since = now
        failing_for = now - self._failing_since
        self._failing_calls += first
        if (error.retry_after or 0) > PATIENCE:
            raise Unscored(f"{error} (asked to wait {error.retry_after:.0f} s)") from None
        if error.rate_limited:
            if failing_for > PATIENCE:
                self._suspicion = error
            return
        self._window.failed(sent, now)
        enough = max(OUTAGE_CALLS, 2 * self._window.size if self._ever_answered else 0)
        if failing_for > OUTAGE and (self._failing_calls >= enough or isinstance(error, Unreachable)):
            self._suspicion = error

    def _give_up(self, error: Transient) -> None:
        # What was answered before an outage may still settle the verdict, so the rest is only unscored.
        failure = Unscored if self._ever_answered else CannotEvaluate
        self._halt = failure(f"{error} (no call gets through, so the server seems to be down)")
        self._halt_ends = asyncio.get_running_loop().time() + OUTAGE
        self._forget_failures()
        for _, turn in self._queue:
            if not turn.cancelled():
                turn.set_result(None)
        self._queue.clear()
        self._stopping.set()
        self._stopping.clear()

    def _halted(self) -> bool:
        return self._halt is not None and asyncio.get_running_loop().time() < self._halt_ends
