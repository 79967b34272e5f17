import asyncio
import random
from contextlib import suppress
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.clients.jobs import do_each
from evalfence.clients.models.pacing import Pacer, Unreachable
from evalfence.errors import CannotEvaluate, Transient, TrialFailed, Unscored
from tests.clients.models.simulation import Endpoint, drive, now, run, simulate


def failing(error, after=0.03):
    async def attempt():
        attempt.tries += 1
        await asyncio.sleep(after)
        raise error

    attempt.tries = 0
    return attempt


@pytest.mark.parametrize("latency", [0.2, 0.5, 20])
def test_300_calls_take_three_round_trips(latency):
    outcomes, seconds = run(Endpoint(latency), 300)
    assert outcomes == {"answered": 300}
    assert seconds < 3.5 * latency


@pytest.mark.parametrize("seed", range(5))
def test_uneven_latency_is_not_mistaken_for_a_queue(seed):
    endpoint = Endpoint(2, spread=0.8, seed=seed)
    run(endpoint, 1000)
    assert max(endpoint.loads) == 256


@pytest.mark.parametrize("spread", [0, 0.5])
def test_a_server_with_four_slots_is_kept_busy_and_not_flooded(spread):
    endpoint = Endpoint(1, spread, slots=4)
    _, seconds = run(endpoint, 300)
    assert max(endpoint.loads) <= 20
    assert median(endpoint.loads) <= 12
    assert seconds < 1.3 * 300 / 4


def test_calls_that_time_out_in_a_servers_queue_are_not_lost():
    assert run(Endpoint(60, 0.3, slots=1), 100)[0] == {"answered": 100}


def test_a_slow_judge_does_not_throttle_a_fast_target():
    async def main():
        pacer, target, judge = Pacer(), Endpoint(0.5), Endpoint(5)

        async def case():
            await pacer.call(target, "target")
            await pacer.call(judge, "judge")

        await asyncio.gather(*(case() for _ in range(500)))
        return now()

    assert simulate(main()) < 15


def test_an_explicit_concurrency_is_used_from_the_start_and_never_passed():
    endpoint = Endpoint(1, slots=4, faults=0.1)
    run(endpoint, 500, concurrency=40)
    assert endpoint.loads[:40] == list(range(1, 41))
    assert max(endpoint.loads) == 40


@pytest.mark.parametrize("concurrency", [1, 8, 32, 512])
def test_calls_that_rest_between_tries_leave_no_place_empty(concurrency):
    endpoint = Endpoint(0.2, faults=0.2)
    outcomes, _ = run(endpoint, 20 * concurrency + 100, concurrency)
    assert set(outcomes) == {"answered"}
    assert median(endpoint.loads) >= 0.9 * concurrency


@pytest.mark.parametrize(
    ("latency", "rate", "burst", "hint"),
    [
        (0.2, 20, 20, 1),
        (0.2, 20, 20, None),
        (0.05, 5, 5, 1),
        (1, 1, 60, 30),
        (3, 2, 10, None),
        (1, 0.1, 3, 10),
    ],
)
def test_a_rate_limit_is_ridden_closely(latency, rate, burst, hint):
    endpoint = Endpoint(latency, rate=rate, burst=burst, hint=hint)
    outcomes, seconds = run(endpoint, 300)
    assert outcomes == {"answered": 300}
    assert seconds < 1.15 * ((300 - burst) / rate + latency)
    assert endpoint.refusals <= 75


def test_a_refusal_pauses_every_call_and_leaves_no_crawl_behind():
    starts = []

    async def attempt():
        starts.append(now())
        if len(starts) == 1:
            raise Transient("limited", 20, rate_limited=True)
        await asyncio.sleep(0.5)

    _, seconds = run(attempt, 300)
    assert not [start for start in starts if 0.1 < start < 20]
    assert seconds < 35


def refusing_at_random(share, hint, seed, endpoint):
    chance = random.Random(seed)

    async def attempt():
        if chance.random() < share:
            await asyncio.sleep(0.03)
            raise Transient("busy", hint, rate_limited=True)
        await endpoint()

    return attempt


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("hint", [1, None])
@pytest.mark.parametrize(("share", "most"), [(0.1, 10), (0.2, 10), (0.4, 15), (0.6, 40)])
def test_refusals_at_random_do_not_stall_the_run(share, most, hint, seed):
    outcomes, seconds = run(refusing_at_random(share, hint, seed, Endpoint(0.5)), 600)
    assert outcomes == {"answered": 600}
    assert seconds < most


@pytest.mark.parametrize("share", [0.1, 0.4])
def test_refusals_at_random_do_not_keep_the_pace_of_a_limit_that_has_lifted(share):
    busy = refusing_at_random(share, None, 0, Endpoint(0.1))
    limited = Endpoint(0.1, rate=20)
    outcomes, seconds = run(lambda: limited() if now() < 5 else busy(), 2000)
    assert outcomes == {"answered": 2000}
    assert seconds < 50


def test_advice_from_headers_avoids_refusals():
    async def main():
        pacer, endpoint = Pacer(), Endpoint(0.2, rate=5, burst=100)

        async def attempt():
            await endpoint()
            if endpoint.allowance < 50:
                pacer.advise(endpoint.allowance, 5)

        await drive(pacer, attempt, 300)
        return endpoint.refusals

    assert simulate(main()) < 5


@pytest.mark.parametrize("latency", [0.01, 40])
def test_one_fault_in_five_loses_nothing(latency):
    assert run(Endpoint(latency, faults=0.2), 5000)[0] == {"answered": 5000}


@pytest.mark.parametrize("concurrency", [None, 1])
@pytest.mark.parametrize(
    ("error", "after"),
    [(Transient("500"), 0.1), (Unreachable("no connection"), 10), (Transient("503", 30), 0.1)],
)
def test_a_server_that_is_down_ends_the_run_soon(error, after, concurrency):
    outcomes, seconds = run(failing(error, after), 5000, concurrency)
    assert outcomes["CannotEvaluate"] > 4900
    assert seconds < 40


def test_an_outage_midway_leaves_the_rest_unscored():
    async def attempt():
        await asyncio.sleep(0.1)
        if now() > 0.5:
            raise Transient("500")

    outcomes, seconds = run(attempt, 5000)
    assert set(outcomes) == {"answered", "Unscored"}
    assert seconds < 40


def test_a_short_outage_loses_nothing():
    async def attempt():
        await asyncio.sleep(0.1)
        if 0.5 < now() < 8:
            raise Unreachable("restarting")

    assert run(attempt, 2000)[0] == {"answered": 2000}


@pytest.mark.parametrize("concurrency", [None, 1, 8, 32])
def test_many_failing_calls_ahead_of_the_others_are_no_outage(concurrency):
    pacer = Pacer(concurrency)
    answers = []

    async def call(attempt):
        with suppress(Unscored):
            answers.append(await pacer.call(attempt))

    attempts = [failing(Transient("503"), after=0.001)] * 150 + [Endpoint(0.01)] * 300
    simulate(do_each(attempts, call, concurrency, lambda: None))
    assert len(answers) == 300


def test_calls_that_always_fail_do_not_condemn_the_endpoint():
    async def main():
        pacer = Pacer()
        attempts = Endpoint(), failing(Transient("500")), Endpoint()
        return [await drive(pacer, attempt, 20) for attempt in attempts]

    assert simulate(main()) == [{"answered": 20}, {"Unscored": 20}, {"answered": 20}]


@pytest.mark.parametrize(("hint", "least", "most"), [(1, 120, 150), (None, 120, 150), (3600, 0, 5)])
def test_endless_refusals_end(hint, least, most):
    outcomes, seconds = run(failing(Transient("429", hint, rate_limited=True)), 100)
    assert set(outcomes) <= {"CannotEvaluate", "Unscored"}
    assert least <= seconds < most


@pytest.mark.parametrize(("after", "tries"), [(0.1, 10), (300, 3)])
def test_a_call_gets_ten_tries_or_three_slow_ones(after, tries):
    attempt = failing(Transient("broken"), after)
    with pytest.raises(Unscored, match=rf"broken \(tried {tries} times\)"):
        simulate(Pacer().call(attempt))
    assert attempt.tries == tries


def test_a_fatal_error_stops_queued_calls_unsent():
    attempt = failing(CannotEvaluate("bad key"))
    assert run(attempt, 2000)[0] == {"CannotEvaluate": 2000}
    assert attempt.tries == 16


def test_a_retired_model_does_not_stop_another_on_the_same_endpoint():
    async def main():
        pacer = Pacer()
        with pytest.raises(CannotEvaluate):
            await pacer.call(failing(CannotEvaluate("no such model")), "old")
        return await drive(pacer, Endpoint(), 20)

    assert simulate(main()) == {"answered": 20}


def test_a_failed_trial_is_not_retried_and_stops_nothing():
    attempt = failing(TrialFailed("too big"))
    assert run(attempt, 100)[0] == {"TrialFailed": 100}
    assert attempt.tries == 100


@given(st.lists(st.sampled_from([0, 0.25, 0.5, 1, 1.5, 2]), max_size=20))
def test_cancelled_calls_give_their_places_back(deadlines):
    async def main():
        pacer, endpoint = Pacer(3), Endpoint(0.5)
        calls = [asyncio.wait_for(pacer.call(Endpoint(0.5, faults=0.3)), limit) for limit in deadlines]
        await asyncio.gather(*calls, return_exceptions=True)
        await drive(pacer, endpoint, 10)
        return max(endpoint.loads)

    assert simulate(main()) == 3
