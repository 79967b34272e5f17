"""Tells a failure that our own load caused from one that is the target's, by trying the call again alone."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from msgspec import Struct

from evalfence.errors import Transient, TrialFailed

T = TypeVar("T")

# After this many answers in a row, a limit rises by one, so that one chance timeout does not slow a whole run.
_ANSWERS_A_STEP = 25
# Room for calls that take longer than the ones that were measured.
_MARGIN = 2
# What a program says when another copy of it holds a lock, a port or the memory.
_CONTENTION = re.compile(
    r"\block(ed|file)?\b|already (in use|running|accessed)|resource (temporarily unavailable|busy)"
    r"|out of memory|too many (connections|clients|open files)",
    re.IGNORECASE,
)


class Strain(Exception):
    """A failure that other calls in flight may have caused, such as a timeout. It counts only once it is confirmed."""


class StrainedTrial(TrialFailed, Strain):
    """A strain that fails the trial, once it is confirmed."""


class StrainedCall(Transient, Strain):
    """A strain that is tried again like any transient fault, once it is confirmed."""


def crash(message: str) -> TrialFailed:
    """The failure for a crash of the user's code."""
    return StrainedTrial(message) if _CONTENTION.search(message) else TrialFailed(message)


class _Suspect(Struct, eq=False):
    """A call that failed while others were in flight."""

    attempt: Callable[[], Awaitable[Any]]
    waited: float  # seconds until it failed
    outcome: "asyncio.Future[Any] | None" = None


class Load:
    """Runs the calls to one program or server, and no more at once than it has shown that it can take.

    While a call is being confirmed, no other starts. If it fails again, the next are confirmed in groups of 2, 4, 8
    and so on: a backend that merely queues would answer one of a group, so a group with no answer counts whole.
    """

    def __init__(self) -> None:
        self._limit: int | None = None
        self._running = 0
        self._most_running = 0  # since the limit was last lowered
        self._started = 0
        self._answers = 0
        self._answers_in_a_row = 0
        self._last_answer = 0.0
        self._working_seconds = 0.0  # that the answers took, with no moment counted twice
        self._backlog_ends = 0.0  # a server may work on through the calls that we gave up on
        self._suspects: deque[_Suspect] = deque()
        self._group_size = 1
        self._confirming = asyncio.Lock()
        self._changed = asyncio.Event()

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """The attempt's result. A `Strain` is raised only where our other calls did not cause it."""
        clock = asyncio.get_running_loop().time
        while True:
            while self._suspects or (self._limit and self._running >= self._limit):
                await self._changed.wait()
            began = clock()
            began_alone = not self._running
            number = self._started + 1
            try:
                return await self._send(attempt)
            except Strain:
                if began_alone and self._started == number:
                    raise
            suspect = _Suspect(attempt, clock() - began)
            await self._confirm(suspect)
            if suspect.outcome:
                result: T = suspect.outcome.result()
                return result

    async def _send(self, attempt: Callable[[], Awaitable[T]]) -> T:
        clock = asyncio.get_running_loop().time
        began = clock()
        self._started += 1
        self._running += 1
        self._most_running = max(self._most_running, self._running)
        try:
            result = await attempt()
        except Strain:
            self._note_strain(clock())
            raise
        finally:
            self._running -= 1
            self._wake()
        self._note_answer(began, clock())
        return result

    def _note_answer(self, began: float, now: float) -> None:
        self._answers += 1
        self._working_seconds += now - max(began, self._last_answer)
        self._last_answer = now
        self._answers_in_a_row += 1
        if self._limit and self._answers_in_a_row % _ANSWERS_A_STEP == 0:
            self._limit += 1

    def _note_strain(self, now: float) -> None:
        self._answers_in_a_row = 0
        if self._answers:
            seconds_an_answer = self._working_seconds / self._answers
            self._backlog_ends = max(self._backlog_ends, now) + seconds_an_answer

    async def _confirm(self, suspect: _Suspect) -> None:
        """Gives the suspect its outcome, or leaves it none where it is to be sent again under a lower limit."""
        self._suspects.append(suspect)
        try:
            async with self._confirming:
                while suspect in self._suspects:
                    await self._try_next_group()
        finally:
            if suspect in self._suspects:  # it was cancelled
                self._suspects.remove(suspect)
            self._wake()

    async def _try_next_group(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._running:
            await self._changed.wait()
        await asyncio.sleep(self._backlog_ends - clock())
        group = list(self._suspects)[: self._group_size]
        began = clock()
        tries = [asyncio.create_task(self._send(suspect.attempt)) for suspect in group]
        await asyncio.gather(*tries, return_exceptions=True)
        all_failed = all(isinstance(done.exception(), Strain) for done in tries)
        for suspect, done in zip(group, tries, strict=True):
            if all_failed or not isinstance(done.exception(), Strain):
                suspect.outcome = done
        if all_failed:
            self._suspects = deque(suspect for suspect in self._suspects if not suspect.outcome)
            self._group_size *= 2
        else:
            self._lower_limit(group[0].waited, clock() - began)
            self._suspects.clear()
            self._group_size = 1

    def _lower_limit(self, waited: float, took_alone: float) -> None:
        """Halves the load at least, and leaves no more calls than could be answered in turn before one fails."""
        answered_in_turn = int(waited / (_MARGIN * max(took_alone, 0.001)))
        self._limit = max(1, min(self._most_running // 2, answered_in_turn))
        self._most_running = 0

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()
