import random

import pytest

from evalfence.clients.models import transport
from tests.faults.suite import BAD, CASES, CHECK, GOOD, RUN, answer, is_judge, scores, write_suite
from tests.support.model_server import CUT_OFF, DROP, STALL, error, last_text

FAULTS = [
    *(error(500, "server_error"), (502, "<html>Bad gateway"), error(429, "busy", headers={"retry-after-ms": 1})),
    *((200, ""), (200, '{"output": [{"type": "mess'), (200, b"\xff" * 9), (200, {}), (200, "x" * 2**17)),
    *(DROP, CUT_OFF, STALL),
]


@pytest.fixture
def stormy(suite, model, monkeypatch):
    """Each request has its own seeded run of luck, so the order of arrival makes no difference.

    Its trials share that luck, so it ends before any one of them could get the faults that count as its own.
    """
    monkeypatch.setattr(transport, "MAX_BODY", 2**16)

    def set_up(prompt, seed, share):
        faults = random.Random(seed).sample(FAULTS, 5)
        luck = {}

        def reply(body):
            chance = random.Random(f"{seed}{last_text(body)}")
            tries = [chance.choice(faults) if chance.random() < share else answer(body) for _ in range(7)]
            return next(luck.setdefault(body.raw, iter(tries)), answer(body))

        write_suite(suite, model, prompt, timeout=0.25)
        model.reply = reply
        return suite

    return set_up


@pytest.mark.parametrize(("seed", "share"), list(enumerate([0.1, 0.3, 0.3, 0.5])))
@pytest.mark.parametrize(("prompt", "right"), [(GOOD, "allow"), (BAD, "block")])
def test_a_check_in_a_storm_gives_the_right_verdict_or_none(stormy, model, prompt, right, seed, share):
    suite = stormy(prompt, seed, share)
    assert suite.check()["verdict"] in (right, "error")
    model.reply = answer
    write_suite(suite, model, prompt)
    assert suite.check()["verdict"] == right  # so no fault was cached


@pytest.mark.parametrize(("seed", "share"), list(enumerate([0.1, 0.3, 0.5, 0.5], 4)))
def test_a_run_in_a_storm_stores_true_scores_or_keeps_the_old_baseline(stormy, seed, share):
    suite = stormy(GOOD, seed, share)
    old, done = suite.read("baseline.json"), suite.call(*RUN)
    if done.code == 0:
        assert scores(suite.json("baseline.json")) <= {1, None}
    else:
        assert (done.code, suite.read("baseline.json")) == (3, old)
    assert "Traceback" not in done.printed


@pytest.mark.parametrize("judge", [False, True])
@pytest.mark.parametrize("command", [("run",), CHECK])
def test_an_outage_leaves_the_stored_run_as_it_was(suite, model, command, judge):
    model.reply = lambda body: error(500, "down") if is_judge(body) == judge else answer(body)
    old = suite.read("baseline.json")
    suite.write("stored.json", old)
    assert (suite.call(*command, "--out", "stored.json").code, suite.read("stored.json")) == (3, old)


@pytest.mark.parametrize("judge", [False, True])
@pytest.mark.parametrize("refusal", [error(401, "invalid_api_key"), error(429, "insufficient_quota")])
def test_a_bad_key_or_an_empty_account_stops_at_once_and_quietly(suite, model, refusal, judge):
    write_suite(suite, model, GOOD, cases=300)
    model.reply = lambda body: refusal if is_judge(body) == judge else answer(body)
    process = suite.spawn(*RUN, "--concurrency", "8", text=True)
    progress, complaint, *advice = process.communicate()[0].splitlines()
    assert (process.returncode, progress) == (3, "Running cases: 900 to do")
    assert refusal[1]["error"]["code"] in complaint
    assert len(advice) <= 1
    assert len(model.requests) <= 50


def test_judging_keeps_up_with_generation_on_one_endpoint(suite, model):
    suite.record("--trials", "1", "--concurrency", "1")
    order = [is_judge(body) for body in model.requests]
    assert order.count(True) == CASES
    assert order[:CASES].count(True) >= CASES // 2 - 2
