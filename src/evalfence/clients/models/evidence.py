"""Tells an error that is one request's own from one that every request gets, by trying both."""

import asyncio
import itertools
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from typing import TypeVar

from evalfence.clients.models.failures import Rejected, ServerFault
from evalfence.clients.models.pacing import finishing
from evalfence.errors import CannotEvaluate, Transient, TrialFailed, Unscored

T = TypeVar("T")
R = TypeVar("R")

# Turns the error of one try into what that try raises.
Blame = Callable[[Exception], Exception]

# With one fault in five, one call in two million gets this many and then fails its last try too.
_FAULTS_BEYOND_CHANCE = 8
# A check may send only the few cases that changed, so fewer rejected requests than this can each be at fault.
_EVERY_REQUEST = 5


class Evidence:
    """What one model, with one set of settings, has answered and rejected.

    An error is a request's own if the model then answers another request, and gives this one an error again.
    An answer to an earlier request proves nothing, since a key or an account can run out at any time.
    Where no later request has been answered, a control is sent: the same settings, with a harmless message.
    The control lacks the prompt, so the run also stops where every real request is rejected.
    """

    def __init__(self) -> None:
        self._moments = itertools.count(1)
        self._working_at = 0  # when the latest request that was answered began
        self._down_at = 0  # when a control last got no answer
        self._outage = ""
        self._one_control = asyncio.Lock()
        self._ever_answered = False
        self._rejects_by_chance = False  # a request that got a 4xx was then answered
        self._undecided = 0  # calls that are neither answered nor rejected
        self._decided = asyncio.Event()  # one has been answered, or none is undecided
        self._rejected: set[int] = set()
        self._requests_by_fault: dict[str, set[int]] = defaultdict(set)

    async def call(
        self, send: Callable[[R, Blame], Awaitable[T]], request: R, send_control: Callable[[Blame], Awaitable[None]]
    ) -> T:
        """Sends a request. Raises TrialFailed for an error of its own, and CannotEvaluate for everyone's."""
        try:
            return await self._send_first(send, request)
        except Rejected as rejection:
            self._rejected.add(hash(repr(request)))
            await self._see_model_working(send_control)
            if rejection.advice and await self._all_are_rejected():
                raise _blame_settings(rejection) from None
            was_4xx = bool(rejection.advice)
        result = await self._send_again(send, request)
        self._rejects_by_chance |= was_4xx
        return result

    async def _send_first(self, send: Callable[[R, Blame], Awaitable[T]], request: R) -> T:
        """Sends a request, and raises Rejected also for faults of the server's that are beyond chance."""
        began = next(self._moments)
        faults: Counter[str] = Counter()

        def suspect_repeats(error: Exception) -> Exception:
            if isinstance(error, ServerFault) and self._is_beyond_chance(request, error, faults):
                return Rejected(str(error))
            return error

        self._undecided += 1
        if not self._ever_answered:
            self._decided.clear()
        try:
            result = await send(request, suspect_repeats)
            self._ever_answered = True
            self._working_at = max(self._working_at, began)
            return result
        finally:
            self._undecided -= 1
            if self._ever_answered or not self._undecided:
                self._decided.set()

    async def _send_again(self, send: Callable[[R, Blame], Awaitable[T]], request: R) -> T:
        """Sends a rejected request again. Where rejections have come by chance, a second one proves nothing."""
        rejections = itertools.count(2)

        def blame_request(error: Exception) -> Exception:
            if isinstance(error, Rejected) and self._rejects_by_chance and next(rejections) < _FAULTS_BEYOND_CHANCE:
                return Transient(str(error))
            return TrialFailed(str(error)) if isinstance(error, Rejected | ServerFault) else error

        return await send(request, blame_request)

    async def _all_are_rejected(self) -> bool:
        """Waits until a call is answered or none is left, and says whether the model rejects every request."""
        await self._decided.wait()
        return not self._ever_answered and len(self._rejected) >= _EVERY_REQUEST

    def _is_beyond_chance(self, request: object, fault: ServerFault, faults: Counter[str]) -> bool:
        """Notes a request's fault, and says whether it has had too many, or twice one that no other request had."""
        faults[fault.cause] += 1
        if fault.cause:
            self._requests_by_fault[fault.cause].add(hash(repr(request)))
            if faults[fault.cause] > 1 and len(self._requests_by_fault[fault.cause]) == 1:
                return True
        return faults.total() >= _FAULTS_BEYOND_CHANCE

    async def _see_model_working(self, send_control: Callable[[Blame], Awaitable[None]]) -> None:
        """Returns once a request that began after now has been answered. Those that wait share one control."""
        rejected_at = next(self._moments)
        async with self._one_control:
            if self._working_at > rejected_at:
                return
            if self._down_at > rejected_at:
                raise Unscored(self._outage)
            began = next(self._moments)
            ahead_of_queue = finishing.set(True)
            try:
                await send_control(_blame_settings)
            except TrialFailed:
                pass  # the model was reached, and what it wrote does not matter
            except Unscored as outage:
                self._down_at = next(self._moments)
                self._outage = str(outage)
                raise
            finally:
                finishing.reset(ahead_of_queue)
            self._working_at = max(self._working_at, began)


def _blame_settings(error: Exception) -> Exception:
    return CannotEvaluate(f"{error}\n{error.advice}") if isinstance(error, Rejected) else error
