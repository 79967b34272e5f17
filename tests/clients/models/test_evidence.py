"""Whether an error is one case's or the run's."""

import pytest

from evalfence.errors import TrialFailed
from tests.clients.models.calls import HELLO, ask, in_turn, settings_for, using_client
from tests.support.model_server import Answer, chat_reply, error, last_text
from tests.support.workspace import numbered

EMPTY = (200, chat_reply("m", Answer()) | {"usage": None})


@pytest.fixture
def suite(workspace, server):
    workspace.cases(numbered(20))
    workspace.prompted(server, "case {{ n }}")
    return workspace


def on_case(number, reply):
    return lambda body: reply(body) if last_text(body) == f"case {number}" else "right"


def unsuccessful(run):
    trials = {entry["case"]["id"]: entry["trials"][0] for entry in run["cases"]}
    return {name: trial for name, trial in trials.items() if trial.get("score") != 1}


@pytest.mark.parametrize("status", [400, 403, 404, 422, 500])
@pytest.mark.parametrize("concurrency", [1, 16])
@pytest.mark.parametrize("number", [0, 19])
def test_an_error_that_one_request_gets_again_fails_that_case(suite, server, status, concurrency, number):
    server.reply = on_case(number, lambda _: error(status, "odd", "Words that no list has."))
    [(name, trial)] = unsuccessful(suite.record("--trials", "1", "--concurrency", concurrency)).items()
    assert (name, trial["score"]) == (f"c{number}", 0)
    assert "Words that no list has." in trial["error"]
    assert len(server.requests) <= 23


@pytest.mark.parametrize(
    ("reply", "score"), [(error(500, "x", "Internal error"), 0), (EMPTY, 0), (error(503, "x", "Busy"), None)]
)
def test_a_vague_fault_fails_a_case_that_always_gets_it_unless_the_server_is_busy(suite, server, reply, score):
    server.reply = on_case(3, lambda _: reply)
    assert unsuccessful(suite.record("--trials", "1"))["c3"].get("score") == score


@pytest.mark.parametrize(("words", "failed"), [("the grammar has no next token", ["c3"]), ("Internal error", [])])
def test_a_500_that_only_one_request_gets_is_not_tried_until_it_passes(suite, server, words, failed):
    server.reply = on_case(3, in_turn(*[error(500, "x", words)] * 3, "right"))
    assert list(unsuccessful(suite.record("--trials", "1"))) == failed


def test_a_500_that_any_request_may_get_fails_none(suite, server):
    fault = error(500, "x", "CUDA out of memory")
    replies = {f"case {n}": in_turn(*[fault] * (n % 8), "right") for n in range(20)}
    server.reply = lambda body: replies[last_text(body)](body)
    # One at a time, so that the case with one fault has had it before another has had two.
    assert not unsuccessful(suite.record("--trials", "1", "--concurrency", "1"))


def test_an_error_that_does_not_come_again_is_forgiven(server):
    server.reply = in_turn(error(400, "odd"), "fine")
    assert ask(server).value == "fine"


def test_the_only_case_that_is_sent_is_named_with_the_providers_words(suite, server):
    server.reply = lambda _: "right"
    suite.record()
    suite.cases([*numbered(19), {"id": "c19", "n": 99, "expected": "right", "category": "all", "critical": True}])
    server.reply = on_case(99, lambda _: error(400, "odd", "Words that no list has."))
    assert suite.check()["verdict"] == "block"
    assert "c19" in suite.read("comment.md")
    assert "Words that no list has." in suite.read("comment.md")


@pytest.mark.parametrize("answered", [0, 100])
@pytest.mark.parametrize("concurrency", [1, 4])
def test_what_every_request_gets_stops_the_run_at_once(suite, server, answered, concurrency):
    server.reply = in_turn(*["right"] * answered, error(400, "odd", "This account is closed."))
    suite.cases(numbered(500))
    done = suite.call("run", "--concurrency", concurrency)
    assert done.code == 3
    assert "This account is closed." in done.printed
    if concurrency == 1:  # with more, calls go on for as long as the control takes
        assert len(server.requests) <= answered + 4


def test_a_prompt_that_gets_every_request_rejected_stops_the_run(suite, server):
    server.reply = lambda _: "right"
    suite.record()
    suite.write("prompt.md", "new case {{ n }}")
    server.reply = lambda body: error(400, "odd") if "new" in last_text(body) else "right"
    assert suite.check()["verdict"] == "error"


@pytest.mark.parametrize("concurrency", [1, 16])
def test_many_rejected_cases_ahead_of_the_others_fail_by_themselves(suite, server, concurrency):
    suite.cases(case | {"id": f"c{case['n']:02}"} for case in numbered(80))  # a shard runs in the order of ids
    rejected = {f"case {n}" for n in range(70)}
    server.reply = lambda body: error(400, "odd") if last_text(body) in rejected else "right"
    assert len(unsuccessful(suite.record_failing("--trials", "1", "--concurrency", concurrency))) == 70


def test_an_account_that_closes_on_the_last_cases_fails_none_of_them(suite, server):
    server.reply = in_turn(*["right"] * 17, error(400, "odd", "This account is closed."))
    assert suite.call("run", "--trials", "1").code == 3


def test_replies_that_are_no_answer_count_against_the_cost_limit(suite, server):
    filtered = chat_reply("m", Answer("Blocked."))
    filtered["choices"][0]["finish_reason"] = "content_filter"
    server.reply = lambda _: (200, filtered)
    suite.prompted(server, "case {{ n }}", target={"price": {"input": 0, "output": 100_000}})
    assert "cost limit" in suite.call("run", "--max-cost", "3").printed
    assert len(server.requests) == 3


def test_a_refused_key_is_never_blamed_on_a_case(suite, server):
    server.reply = on_case(3, lambda _: error(401, "invalid_api_key", "Incorrect API key."))
    done = suite.call("run", "--trials", "1")
    assert done.code == 3
    assert "Incorrect API key." in done.printed


def test_a_control_is_on_the_bill(suite, server):
    server.reply = on_case(19, in_turn(error(400, "odd"), "right"))
    suite.prompted(server, "case {{ n }}", target={"price": {"input": 0, "output": 100_000}})
    run = suite.record("--trials", "1", "--concurrency", "1")
    assert run["bill"]["target"] == {"calls": 21, "cost": pytest.approx(21)}


def test_a_server_that_rejects_by_chance_fails_only_the_request_that_it_always_rejects(server):
    lost = error(404, "DeploymentNotFound")
    settings = settings_for(server)

    async def three_calls(client):
        # Each second reply is the control's.
        server.reply = in_turn(lost, "OK", "first")
        await client.complete(settings, HELLO)
        server.reply = in_turn(lost, "OK", lost, lost, "second")
        assert (await client.complete(settings, HELLO)).value == "second"
        server.reply = in_turn(lost, "OK", lost)
        await client.complete(settings, HELLO)

    with pytest.raises(TrialFailed, match="DeploymentNotFound"):
        using_client(three_calls)
    assert len(server.requests) == 3 + 5 + 9


@pytest.mark.parametrize("status", [500, 503])
def test_a_filter_that_is_down_fails_no_case(suite, server, status):
    server.reply = in_turn(*["right"] * 18, error(status, "content_filter_error", "The filter is unavailable."))
    assert {trial.get("score") for trial in unsuccessful(suite.record("--trials", "1")).values()} == {None}
