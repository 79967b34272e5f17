"""Runs a use case from code that is not async."""

import asyncio
import signal
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from evalfence.errors import CannotEvaluate

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Inside a running event loop, as in a notebook, the work gets a thread and a loop of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(lambda: wait_for(work)).result()
    result: list[T] = []

    # Returned through a list: asyncio.run() prints its task as it ends, and with it a result of any size.
    async def until_terminated() -> None:
        if threading.current_thread() is threading.main_thread() and (task := asyncio.current_task()):
            with suppress(NotImplementedError):  # Windows
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        result.append(await work)

    try:
        asyncio.run(until_terminated())
    except asyncio.CancelledError:
        raise CannotEvaluate("The run was terminated. Finished calls are cached, so it can be resumed.") from None
    return result[0]
