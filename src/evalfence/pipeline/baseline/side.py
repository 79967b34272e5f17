"""The base's app in its checkout, kept for the whole check so that its cases can be run again."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from msgspec import Struct

from evalfence.clients.services import Services
from evalfence.clients.workers.lease import Lease
from evalfence.pipeline.baseline.tree import BaseTree
from evalfence.pipeline.session import Options, open_app
from evalfence.records.run import Bill, Run
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Output
from evalfence.suite.load import Suite
from evalfence.targets.base import Target
from evalfence.targets.model import ModelTarget


class BaseSide(Struct, frozen=True):
    """A checkout in which `setup` has run, with its suite and the options for running there."""

    tree: BaseTree
    suite: Suite
    options: Options

    @asynccontextmanager
    async def target(self) -> AsyncIterator[Target]:
        """The base's target, for the change's runner to call."""
        async with AsyncExitStack() as stack:
            yield _CheckoutTarget(self.suite, replace(self.options, is_set_up=True), stack)


@asynccontextmanager
async def open_baseline_target(
    baseline: Run | None, side: BaseSide | None, suite: Suite
) -> AsyncIterator[Target | None]:
    """What can give more of the baseline's answers: the app in its checkout, or the model of its stored requests."""
    if side:
        async with side.target() as target:
            yield target
    else:
        yield ModelTarget.replaying(baseline.target, suite.project) if baseline else None


class _CheckoutTarget(Target):
    """Calls a suite's target with its own processes and variables, whoever asks. They start at the first call."""

    def __init__(self, suite: Suite, options: Options, stack: AsyncExitStack) -> None:
        self.info = suite.target.info
        self.read_log = suite.target.read_log
        self.batched = suite.target.batched
        self._suite = suite
        self._options = options
        self._stack = stack
        self._services: Services | None = None
        self._starting = asyncio.Lock()

    def expect(self, entries: Sequence[CaseRun]) -> None:
        self._suite.target.expect(entries)

    @asynccontextmanager
    async def lease(self, services: Services) -> AsyncIterator[Lease | None]:
        async with self._suite.target.lease(await self._own_services()) as lease:
            yield lease

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        return await self._suite.target.call(entry, trial, await self._own_services())

    async def _own_services(self) -> Services:
        async with self._starting:
            if self._services is None:
                # The runner that asks has the bill.
                self._services = await self._stack.enter_async_context(open_app(self._suite, self._options, Bill()))
        return self._services
