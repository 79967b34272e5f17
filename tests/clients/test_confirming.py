"""How long confirming takes, on a clock that jumps."""

import asyncio
import random

import pytest

from evalfence.clients.load import StrainedTrial
from evalfence.clients.models.pacing import Pacer
from evalfence.errors import TrialFailed
from tests.clients.models.simulation import now, simulate

TIMEOUT = 120


def failed_and_seconds(serve, cases):
    """Runs each case on a server that finishes its work even when the caller has gone."""

    async def attempt(case):
        try:
            await asyncio.wait_for(asyncio.shield(serve(case)), TIMEOUT)
        except TimeoutError:
            raise StrainedTrial("timed out") from None

    async def main():
        pacer = Pacer(16)
        calls = [pacer.call(lambda case=case: attempt(case)) for case in range(cases)]
        results = await asyncio.gather(*calls, return_exceptions=True)
        assert all(result is None or isinstance(result, TrialFailed) for result in results)
        return {case for case, result in enumerate(results) if result}, now()

    return simulate(main())


@pytest.mark.parametrize("slots", [1, 2, 4])
@pytest.mark.parametrize("seconds", [10, 25, 50, 90])
def test_a_backend_that_queues_fails_no_case_and_is_kept_busy(slots, seconds):
    free = asyncio.Semaphore(slots)
    lengths = random.Random(0)

    async def serve(_):
        async with free:
            await asyncio.sleep(seconds * lengths.uniform(0.75, 1.25))

    failed, took = failed_and_seconds(serve, 100)
    assert failed == set()
    assert took < 1.5 * 100 * seconds


@pytest.mark.parametrize("hanging", [range(1), range(0, 100, 10), range(30, 70), range(100)], ids=len)
def test_real_hangs_fail_and_do_not_take_a_timeout_each(hanging):
    async def serve(case):
        await asyncio.sleep(10**6 if case in hanging else 2)

    failed, took = failed_and_seconds(serve, 100)
    assert failed == set(hanging)
    assert took < TIMEOUT * (6 + len(hanging) / 7)


def test_one_chance_timeout_does_not_slow_the_rest_to_a_crawl():
    stalls = [10**6]

    async def serve(_):
        await asyncio.sleep(stalls.pop() if stalls else 2)

    failed, took = failed_and_seconds(serve, 5000)
    assert failed == set()
    assert took < 1.5 * 5000 * 2 / 16
