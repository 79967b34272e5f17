"""Limits on what one command may spend, over all of its runs."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from evalfence.errors import OverBudget, TrialFailed
from evalfence.records.run import Spend

T = TypeVar("T")

_REMEDY = "Part of the cases gives no verdict, so raise the limit to finish."


class Budget:
    def __init__(self, dollars: float | None = None, minutes: float | None = None) -> None:
        self._dollars, self._minutes = dollars, minutes
        self._start = time.monotonic()
        self._spent = Spend()
        self._under_way = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """Raises OverBudget if the time limit passes while the block runs."""
        left = None if self._minutes is None else self._start + 60 * self._minutes - time.monotonic()
        try:
            async with asyncio.timeout(left) as limit:
                yield
        except TimeoutError:
            if not limit.expired():
                raise
            raise OverBudget(f"The run stopped at its time limit of {self._minutes:g} minutes. {_REMEDY}") from None

    def paying(self, call: Callable[[], Awaitable[T]], cost_of: Callable[[T], float | None]) -> Awaitable[T]:
        """Makes a call, after holding it back while those under way could use up the money at the mean cost."""
        if self._dollars is None:
            return call()
        return self._paying_within(self._dollars, call, cost_of)

    async def _paying_within(
        self, dollars: float, call: Callable[[], Awaitable[T]], cost_of: Callable[[T], float | None]
    ) -> T:
        try:
            while not self._has_room(dollars):
                turn = asyncio.get_running_loop().create_future()
                self._waiting.append(turn)
                await turn
            self._under_way += 1
            self._wake_one()
            try:
                result = await call()
                self._spent.add(1, cost_of(result))
                return result
            except TrialFailed as failure:
                if failure.cost != 0:
                    self._spent.add(1, failure.cost)
                raise
            finally:
                self._under_way -= 1
        finally:
            self._wake_one()

    def add_overhead(self, cost: float | None) -> None:
        """Counts money that was spent beside the calls, such as on a control."""
        self._spent.add(0, cost)

    def _has_room(self, limit: float) -> bool:
        spent, calls = self._spent.cost, self._spent.calls
        if spent is None:
            raise OverBudget(
                "A limit on cost is set, but a call's cost is unknown. "
                "Give the model its `price`, or the app its `cost` path, or drop the limit."
            )
        if not calls:  # the first call goes alone, to show what one costs
            return not self._under_way
        fits = spent + (self._under_way + 1) * spent / calls <= limit * (1 + 1e-9)
        if not (fits or self._under_way):
            raise OverBudget(f"The run stopped at its cost limit of ${limit:g}, after {calls:,} calls. {_REMEDY}")
        return fits

    def _wake_one(self) -> None:
        while self._waiting:
            turn = self._waiting.popleft()
            if not turn.done():
                turn.set_result(None)
                return
