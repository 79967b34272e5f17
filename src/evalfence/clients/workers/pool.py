"""Starts workers as callers need them, and hands them out."""

import asyncio
from collections.abc import Mapping, Sequence

from msgspec import Struct

from evalfence.clients.workers.function import Function
from evalfence.clients.workers.lease import Lease
from evalfence.clients.workers.read_log import ReadLog
from evalfence.clients.workers.worker import Worker
from evalfence.errors import ConfigError, TrialFailed

# A quick function frees a worker sooner than a new one could start.
_PATIENCE_SECONDS = 0.05
# Workers that each import the app for themselves may take this much memory between them.
_MOST_BYTES = 2 * 2**30


class _Waiter(Struct):
    turn: "asyncio.Future[Worker]"
    shares: bool
    lease: Lease | None
    since: float
    may_evict: bool = False


class WorkerPool:
    """Workers that can each run any of some functions. One more starts, at a time, while a caller waits.

    The first process imports the functions. If it can be forked, it becomes the parent: it runs no call, and each
    worker is a copy of it. A later start that fails only ends the growth, as the app may hold a lock or a port.
    """

    def __init__(self, program: str, env: Mapping[str, str]) -> None:
        self._program = program
        self._env = env
        self._functions: dict[str, Function] = {}
        # The functions share workers, so each is taken to have read what any has.
        self._reads: set[str] = set()
        self._read_logs: set[ReadLog] = set()
        self._parent: Worker | None = None
        self._workers: list[Worker] = []  # with those that are ending, which may hold what a new one needs
        self._waiters: list[_Waiter] = []
        self._growing: asyncio.Task[None] | None = None
        self._endings: dict[Worker, asyncio.Task[None]] = {}
        self._may_grow = True
        self._bytes_each = 0  # of a worker that made its own import

    def add(self, function: Function) -> None:
        """Has every new worker load the function."""
        if function.read_log:
            self._read_logs.add(function.read_log)
            function.read_log.note(self._reads)
        is_new_file = all(known.source != function.source for known in self._functions.values())
        self._functions[function.reference] = function
        if self._parent and is_new_file:  # new forks cost less than an import in each of these
            for worker in self._workers:
                self.retire(worker)

    async def take(self, shares: bool, lease: Lease | None = None) -> Worker:
        """A worker, until `give_back`. A caller that `shares` gets the one that other such callers have.

        A `lease` gets its own worker while that lasts, and otherwise one that no lease holds. A caller without one,
        such as a grader, may borrow a held worker, whose holder could be waiting for that caller's place in the pacer.
        """
        worker = self._free(shares, lease)
        if worker:
            return worker
        loop = asyncio.get_running_loop()
        waiter = _Waiter(loop.create_future(), shares, lease, loop.time())
        self._waiters.append(waiter)
        if self._growing is None or self._growing.done():
            self._growing = asyncio.create_task(self._grow())
        try:
            return await waiter.turn
        except asyncio.CancelledError:
            if not waiter.turn.cancelled() and not waiter.turn.exception():
                self.give_back(waiter.turn.result())
            raise

    def give_back(self, worker: Worker) -> None:
        worker.users -= 1
        if worker.is_retired:
            self.retire(worker)
        self._hand_out()

    def release(self, lease: Lease) -> None:
        """Lets another lease have this one's worker."""
        if lease.worker and lease.worker.holder is lease:
            lease.worker.holder = None
            self._hand_out()

    def retire(self, worker: Worker) -> None:
        """Gives the worker no more callers, and ends it once it has none."""
        worker.is_retired = True
        if not worker.users and worker not in self._endings:
            self._endings[worker] = asyncio.create_task(self._end(worker))

    async def close(self) -> None:
        if self._growing:
            self._growing.cancel()
            await asyncio.gather(self._growing, return_exceptions=True)
        running = [worker for worker in self._workers if worker not in self._endings]
        await asyncio.gather(*self._endings.values(), *(worker.end() for worker in running))
        await self._end_parent()

    def _free(self, shares: bool, lease: Lease | None, may_evict: bool = False) -> Worker | None:
        """Takes a worker that is free now, if there is one."""
        home = lease.home if lease else None
        usable = [home] if home else [worker for worker in self._workers if not worker.is_retired]
        if lease and not home and not may_evict:
            usable = [worker for worker in usable if not worker.holder]
        shared = [worker for worker in usable if shares and worker.is_shared and worker.users]
        choices = shared or [worker for worker in usable if not worker.users]
        if not choices:
            return None
        worker = choices[0]
        worker.users += 1
        worker.is_shared = shares
        if lease and not home:
            lease.move_to(worker)
        return worker

    def _hand_out(self) -> None:
        for waiter in self._waiters:
            if all(worker.users and not worker.is_shared for worker in self._workers):
                break
            worker = None if waiter.turn.done() else self._free(waiter.shares, waiter.lease, waiter.may_evict)
            if worker:
                waiter.turn.set_result(worker)
        self._waiters = [waiter for waiter in self._waiters if not waiter.turn.done()]

    async def _grow(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._waiters:
            for worker in self._workers:
                if worker.is_retired:  # it may have crashed while it was idle
                    self.retire(worker)
            if self._endings:
                await asyncio.wait(self._endings.values())
                continue
            homeless = [waiter for waiter in self._waiters if not (waiter.lease and waiter.lease.home)]
            overdue = [waiter for waiter in homeless if clock() - waiter.since >= _PATIENCE_SECONDS]
            if not self._workers or (overdue and self._has_room()):
                await self._add_worker()
            else:
                # A lease that lost its worker waits in the middle of a call, which the holders may be waiting for.
                for waiter in overdue:
                    waiter.may_evict = bool(waiter.lease and waiter.lease.is_lost)
                await asyncio.sleep(_PATIENCE_SECONDS)
            self._hand_out()

    def _has_room(self) -> bool:
        if self._parent:
            return self._may_grow
        self._bytes_each = self._bytes_each or max(worker.process.memory() for worker in self._workers)
        return self._may_grow and (len(self._workers) + 1) * self._bytes_each <= _MOST_BYTES

    async def _add_worker(self) -> None:
        is_alone = not self._workers
        try:
            self._workers.append(await self._new_worker())
        except (ConfigError, TrialFailed, OSError) as error:
            self._may_grow = False
            for waiter in self._waiters if is_alone else ():
                if not waiter.turn.done():
                    waiter.turn.set_exception(error)

    async def _new_worker(self) -> Worker:
        if self._parent and self._parent.loss:
            await self._end_parent()
        functions = list(self._functions.values())
        importer = self._parent or await Worker.start(functions[0], self._program, self._env, self._note_reads)
        try:
            for function in functions:
                await importer.load(function)
            fork = await importer.fork()
        except BaseException:
            if importer is not self._parent:
                await importer.end()
            raise
        self._parent = importer if fork else None
        return fork or importer

    async def _end(self, worker: Worker) -> None:
        await worker.end()
        self._workers.remove(worker)
        del self._endings[worker]

    async def _end_parent(self) -> None:
        if self._parent:
            await self._parent.end()
            self._parent = None

    def _note_reads(self, reads: Sequence[str]) -> None:
        self._reads.update(reads)
        for log in self._read_logs:
            log.note(reads)
