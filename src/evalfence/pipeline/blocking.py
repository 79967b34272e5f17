"""Runs a use case from code that is not async, and stops it on a signal."""

import asyncio
import signal
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from evalfence.errors import CannotEvaluate
from evalfence.pipeline.signals import handling

T = TypeVar("T")

_GRACE_SECONDS = 2


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Runs the work to its end. Inside a running event loop, as in a notebook, it gets a thread of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(lambda: wait_for(work)).result()
    result: list[T] = []

    # Returned through a list: asyncio.run() prints its task as it ends, and with it a result of any size.
    async def keep_result() -> None:
        task = asyncio.current_task()
        if task and threading.current_thread() is threading.main_thread():
            stopper.guard(task)
        result.append(await work)

    with _Stopper() as stopper:
        try:
            asyncio.run(keep_result())
        except asyncio.CancelledError:
            if not stopper.received:
                raise
    if stopper.received == signal.SIGINT:
        raise KeyboardInterrupt
    if stopper.received:
        raise CannotEvaluate("The run was terminated. Finished model calls are cached, so it can be resumed.")
    return result[0]


class _Stopper(ExitStack):
    """Cancels the work at its next `await`. Code that never awaits is broken into after a time of grace."""

    received: int | None = None

    def guard(self, task: asyncio.Task[None]) -> None:
        self._task = task
        self.enter_context(handling(self._cancel, signal.SIGINT, signal.SIGTERM))

    def _cancel(self, number: int, _: object) -> None:
        first = not self.received
        self.received = number
        if first and not self._task.done():
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
            if sys.platform != "win32":
                self.enter_context(handling(self._force, signal.SIGALRM))
                self.callback(signal.setitimer, signal.ITIMER_REAL, 0)
                signal.setitimer(signal.ITIMER_REAL, _GRACE_SECONDS, _GRACE_SECONDS)

    def _force(self, *_: object) -> None:
        loop = self._task.get_loop()
        if loop.is_running():
            for task in asyncio.all_tasks(loop):
                task.cancel()
            if asyncio.current_task(loop):
                raise asyncio.CancelledError
            loop.call_soon_threadsafe(self._task.cancel)  # which wakes the loop
