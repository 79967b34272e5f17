"""Calls the user's functions in workers: side by side where that is safe, and otherwise one call to a worker."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from msgspec import Struct, field

from evalfence.clients.load import StrainedCall, StrainedTrial, crash
from evalfence.clients.models.limits import Ramp
from evalfence.clients.models.pacing import Pacer
from evalfence.clients.workers.function import Function, Interpreter
from evalfence.clients.workers.lease import Lease
from evalfence.clients.workers.pool import WorkerPool
from evalfence.clients.workers.worker import Message, Worker
from evalfence.errors import SessionLost, Transient, TrialFailed

PROCESSES = 16
# The first calls show whether the app's backend queues them. If it does not, the rest go at once.
_SIDE_BY_SIDE = Ramp(first=32, growth=32, most=1024)
# A worker that takes longer to answer, after a call has timed out, is stuck.
_SIGN_OF_LIFE_SECONDS = 1
# A function keeps blocking its worker if this many of its latest calls did. One may be a lazy import.
_BLOCKING_CALLS = 3
_LATEST_CALLS = 5
_LOST = "the process that had the earlier turns has ended, or is needed for another case"


class _Disturbed(Exception):
    """A call is to be sent again, as it never started or another may have ended its worker."""


class Loaded(Struct):
    """What is known of a function that has been imported."""

    side_by_side: bool
    takes_result: bool
    blocked: deque[bool] = field(default_factory=lambda: deque(maxlen=_LATEST_CALLS))


class Caller:
    """Calls the functions of one pool.

    An async function shares a worker until it crashes, freezes or keeps blocking it. From then on each of its calls
    has a worker to itself, which shows whose the fault is.
    """

    def __init__(self, pool: WorkerPool, concurrency: int | None) -> None:
        self._pool = pool
        self._shared_pacer = Pacer(concurrency, _SIDE_BY_SIDE)
        self._pacer = Pacer(concurrency or PROCESSES)
        self._leases = asyncio.Semaphore(concurrency or PROCESSES)
        self._loads: dict[Function, asyncio.Task[Loaded]] = {}

    async def load(self, function: Function) -> Loaded:
        """Imports the function, once. Raises ConfigError if that fails."""
        if function not in self._loads:
            self._loads[function] = asyncio.create_task(self._load(function))
        return await asyncio.shield(self._loads[function])

    @asynccontextmanager
    async def lease(self, function: Function) -> AsyncIterator[Lease]:
        """A lease for the calls of one trial. Its worker is waited for here, where the wait holds up no other call."""
        loaded = await self.load(function)
        lease = Lease(shares=loaded.side_by_side)
        if lease.shares:
            yield lease
            return
        async with self._leases:
            try:
                self._pool.give_back(await self._pool.take(shares=False, lease=lease))
                yield lease
            finally:
                self._pool.release(lease)

    async def call(
        self, function: Function, arguments: Mapping[str, Any], lease: Lease | None = None
    ) -> tuple[Any, float]:
        """The value that the function returned, and the seconds that it took.

        Raises SessionLost where the trial must start again under a new lease.
        """
        loaded = await self.load(function)
        request = {"do": "call", "function": function.reference, **arguments}
        while True:
            if lease and lease.shares and not loaded.side_by_side:
                raise SessionLost(_LOST)
            pacer = self._shared_pacer if loaded.side_by_side else self._pacer
            attempt = partial(self._try, function, loaded, request, lease, loaded.side_by_side)
            try:
                return await pacer.call(attempt, function.reference)
            except _Disturbed:
                continue

    async def close(self) -> None:
        for load in self._loads.values():
            load.cancel()
        await asyncio.gather(*self._loads.values(), return_exceptions=True)
        await self._pool.close()

    async def _load(self, function: Function) -> Loaded:
        self._pool.add(function)
        worker = await self._pool.take(shares=True)
        try:
            reply = await worker.load(function)
        finally:
            self._pool.give_back(worker)
        return Loaded(reply["is_async"] and not function.isolate, reply["takes_result"])

    async def _try(
        self, function: Function, loaded: Loaded, request: Message, lease: Lease | None, shares: bool
    ) -> tuple[Any, float]:
        if shares and not loaded.side_by_side:
            raise _Disturbed
        if lease and lease.is_lost and not lease.is_at_fault:  # otherwise this try shows whether the fault lasts
            raise SessionLost(_LOST)
        worker = await self._pool.take(shares, lease)
        try:
            if lease and lease.has_moved and not lease.is_at_fault:
                raise SessionLost(_LOST)
            if worker.loss or (shares and not loaded.side_by_side):
                raise _Disturbed
            await worker.load(function)
            reply = await self._reply(worker, request, function.timeout)
            if "blocking" in reply and loaded.side_by_side:
                await self._note_blocking(worker, loaded, reply)
        except TrialFailed:
            if shares and worker.loss:
                loaded.side_by_side = False
                if worker.lost_calls > 1:
                    raise _Disturbed from None
            if lease:
                lease.is_at_fault = True
            raise
        finally:
            self._pool.give_back(worker)
        result = _result(reply, lease)
        if not shares:
            await asyncio.sleep(0)  # the worker's next call goes out first, so that it runs while this one is graded
        return result

    async def _reply(self, worker: Worker, request: Message, seconds: float) -> Message:
        try:
            async with asyncio.timeout(seconds):
                return await worker.ask(request)
        except TimeoutError:
            failure = StrainedTrial(f"no answer within the `timeout` of {seconds:g} s")
        # The call cannot be stopped but with its worker, whose other calls may finish first.
        self._pool.retire(worker)
        if worker.users > 1 and not await _withdraw_calls(worker):
            worker.lose(failure)
        raise failure

    async def _note_blocking(self, worker: Worker, loaded: Loaded, reply: Message) -> None:
        """Stops sharing a worker where separate ones would get more calls done."""
        loaded.blocked.append(reply["blocking"] * PROCESSES > reply.get("latency", 0))
        if sum(loaded.blocked) >= _BLOCKING_CALLS:
            loaded.side_by_side = False
            await _withdraw_calls(worker)


async def _withdraw_calls(worker: Worker) -> bool:
    """Has the worker give back the calls that it has not started, and says whether it answered."""
    try:
        async with asyncio.timeout(_SIGN_OF_LIFE_SECONDS):
            await worker.ask({"do": "withdraw"})
    except (TimeoutError, TrialFailed):
        return False
    return True


def _result(reply: Message, lease: Lease | None) -> tuple[Any, float]:
    if "withdrawn" in reply:
        raise _Disturbed
    if lease and lease.has_moved:  # even an error may be for want of the earlier turns
        raise SessionLost(_LOST)
    if "error" in reply:
        raise _failure(reply)
    if lease:
        lease.has_answers = True
    return reply["value"], reply["latency"]


def _failure(reply: Message) -> Exception:
    """What an exception in the user's code means for the trial."""
    message = reply["error"]
    status = reply["status"] or 0
    if status == 429 or status >= 500:
        return Transient(message, rate_limited=status == 429)
    if reply["timed_out"]:
        return StrainedCall(message) if reply["disconnected"] else StrainedTrial(message)
    if reply["disconnected"]:
        return Transient(message)
    return crash(message)


class Callers:
    """The callers of one command. A target has its own, and graders share them."""

    def __init__(self, env: Mapping[str, str], interpreter: Interpreter, concurrency: int | None = None) -> None:
        self._env = env
        self._interpreter = interpreter
        self._concurrency = concurrency
        self._by_place: dict[object, Caller] = {}
        self._by_function: dict[Function, Caller] = {}

    def of(self, function: Function, is_grader: bool = False) -> Caller:
        if function not in self._by_function:
            self._by_function[function] = self._choose(function, is_grader)
        return self._by_function[function]

    def _choose(self, function: Function, is_grader: bool) -> Caller:
        """The caller that has the function's file already, or else the graders' own, or else a new one."""
        program = self._interpreter.command(function)
        kind = (function.project.folder, function.language, program, function.isolate, bool(function.read_log))
        file = function.project.folder / (function.file or function.source)
        places = [(kind, file)]
        if is_grader:
            # Python files in different folders may each import a `helpers` of their own.
            places.append((kind, file.parent if function.language == "python" else function.project.folder))
        known = [self._by_place[place] for place in places if place in self._by_place]
        caller = known[0] if known else Caller(WorkerPool(program, self._env), self._concurrency)
        for place in places[:1] if known else places:
            self._by_place[place] = caller
        return caller

    async def close(self) -> None:
        for caller in set(self._by_place.values()):
            await caller.close()
