"""Simulated endpoints on a clock that jumps, so that hours of pacing take no time."""

import asyncio
import random
import selectors
from collections import Counter

from evalfence.clients.jobs import do_each
from evalfence.clients.models.pacing import Pacer
from evalfence.errors import Transient


class _JumpingSelector(selectors.SelectSelector):
    now = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "every task is waiting for another"
        self.now += timeout + 1e-7
        return []


def simulate(coroutine):
    random.seed(0)
    selector = _JumpingSelector()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(coroutine)


def now():
    return asyncio.get_running_loop().time() - 1000


class Endpoint:
    """`rate` refills an allowance of `burst`; `spread` is the deviation of the latency's logarithm."""

    def __init__(self, latency=0.5, spread=0, slots=10**6, rate=0, burst=None, hint=1, faults=0, timeout=300, seed=0):
        self.latency, self.spread, self.faults, self.timeout = latency, spread, faults, timeout
        self.rate, self.burst, self.hint = rate, burst or rate, hint
        self.slots = asyncio.Semaphore(slots)
        self.random = random.Random(seed)
        self.allowance, self.filled_at = self.burst, 0
        self.refusals = self.in_flight = 0
        self.loads = []  # the calls in flight as each arrived

    async def __call__(self):
        self.in_flight += 1
        self.loads.append(self.in_flight)
        try:
            async with asyncio.timeout(self.timeout):
                await self.serve()
        except TimeoutError:
            raise Transient("timed out") from None
        finally:
            self.in_flight -= 1

    async def serve(self):
        if self.rate:
            self.allowance = min(self.burst, self.allowance + (now() - self.filled_at) * self.rate)
            self.filled_at = now()
            if self.allowance < 1:
                self.refusals += 1
                await asyncio.sleep(0.03)
                raise Transient("limited", self.hint, rate_limited=True)
            self.allowance -= 1
        if self.random.random() < self.faults:
            await asyncio.sleep(0.03)
            raise Transient("fault")
        async with self.slots:
            await asyncio.sleep(self.latency * self.random.lognormvariate(0, self.spread))


async def drive(pacer, attempt, calls, concurrency=None):
    """Keeps as many calls under way as the runner does, and counts how they end."""
    outcomes = Counter()

    async def call(_):
        try:
            await pacer.call(attempt)
            outcomes["answered"] += 1
        except Exception as error:
            outcomes[type(error).__name__] += 1

    await do_each(range(calls), call, concurrency, lambda: None)
    return outcomes


def run(attempt, calls, concurrency=None):
    """The outcomes, and the simulated seconds that they took."""

    async def main():
        return await drive(Pacer(concurrency), attempt, calls, concurrency), now()

    return simulate(main())
