"""Does many jobs side by side, with no more of them under way than is of use."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Enough to fill every pacer; a task for each of 300,000 trials would only take memory.
_UNDER_WAY = 1024
# Where the concurrency is given, fewer fill the pacers for as long as no try fails. More would slow each call.
_UNDER_WAY_A_PLACE = 4
_LEAST_UNDER_WAY = 64

# A pacer calls this for each try that fails.
note_failed_try: ContextVar[Callable[[], None]] = ContextVar("note_failed_try", default=lambda: None)


async def do_each(
    jobs: Iterable[T], do: Callable[[T], Awaitable[None]], concurrency: int | None, note_done: Callable[[], None]
) -> None:
    """Does the jobs, starting them in order. The first one that raises ends the rest.

    More start once a try fails. Otherwise a run of failing cases would hold every place, and with no other call
    to get through, would pass for an outage or for a mistake in the settings.
    """
    waiting = deque(jobs)
    at_first = max(_LEAST_UNDER_WAY, _UNDER_WAY_A_PLACE * concurrency) if concurrency else _UNDER_WAY
    failed_or_drained = asyncio.Event()

    async def work() -> None:
        note_failed_try.set(failed_or_drained.set)
        while waiting:
            await do(waiting.popleft())
            note_done()
        failed_or_drained.set()

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(at_first, len(waiting))):
                group.create_task(work())
            if len(waiting) > at_first:
                await failed_or_drained.wait()
                for _ in range(min(_UNDER_WAY - at_first, len(waiting))):
                    group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
