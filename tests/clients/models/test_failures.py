import asyncio
import contextlib
import gzip
import json
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalfence.clients.models import pacing, transport
from evalfence.clients.models.endpoint import Endpoint
from evalfence.clients.models.failures import Rejected, failure
from evalfence.clients.models.response import Response, seconds
from evalfence.errors import CannotEvaluate, Transient, TrialFailed, Unscored
from tests.clients.models.calls import APIS, HELLO, ask, in_turn, settings_for, using_client
from tests.support.model_server import CUT_OFF, DROP, INPUT_TOKENS, OUTPUT_TOKENS, STALL, Answer, chat_reply, error

SOON = {"retry-after-ms": 1}


def passed_on(status, raw):
    """Another provider's error, as OpenRouter wraps it."""
    return status, {"error": {"code": status, "message": "Provider returned error", "metadata": {"raw": raw}}}


def gemini_429(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.001s"}]
    return 429, [{"error": {"code": 429, "message": "Check your quota and billing.", "details": details}}]


@pytest.mark.parametrize(
    "fault",
    [
        DROP,
        CUT_OFF,
        STALL,
        error(500, "server_error"),
        error(529, "overloaded_error"),
        error(408, "timeout"),
        error(429, "rate_limit_exceeded", headers=SOON),
        error(402, "busy", headers=SOON),
        error(400, "odd", headers={"x-should-retry": "true"}),
        gemini_429("RequestsPerMinute"),
        (502, "<html><title>Bad Gateway</title></html>"),
        (200, "<html>Sign in</html>"),
        (200, b'{"choices": [{"mess'),
        (200, b"\xff\xfe\x00"),
        (200, "[" * 100_000),
        (200, b'{"choices": [{"message": {"content": "Invalid tool call, as your credit balance is too low'),
        (200, "plain", {"content-encoding": "gzip"}),
    ],
)
def test_a_passing_fault_is_retried(server, fault):
    server.reply = in_turn(fault, "fine")
    assert ask(server, timeout=2 if fault is STALL else 60).value == "fine"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(401, "invalid_api_key"), "No key was sent"),
        (error(404, "model_not_found"), "model's name"),
        (error(400, "unsupported_parameter", "No `temperature` here"), "No `temperature` here"),
        (error(429, "insufficient_quota"), "out of credit"),
        (error(429, "project_spend_limit_exceeded"), "out of credit"),
        ((429, {"error": {"details": {"error_code": "org_spend_limit_reached"}}}), "out of credit"),
        (error(402, "pay"), "out of credit"),
        (error(400, "invalid_request_error", "Your credit balance is too low to access the API."), "out of credit"),
        (error(400, "invalid_request_error", "You have reached your specified API usage limits."), "out of credit"),
        (error(422, "budget_exceeded"), "out of credit"),
        (gemini_429("RequestsPerDay"), "out of credit"),
        ((200, {"error": {"code": 402, "message": "pay"}}), "out of credit"),
        ((307, "", {"location": "/v2/chat/completions"}), "Redirects are not followed"),
    ],
)
def test_a_fatal_reply_stops_the_calls_behind_it(server, reply, advice):
    server.reply = lambda _: reply

    def many(client):
        model = settings_for(server)
        calls = (client.complete(model, HELLO) for _ in range(20))
        return asyncio.gather(*calls, return_exceptions=True)

    errors = using_client(many, concurrency=1)
    assert all(isinstance(raised, CannotEvaluate) and advice in str(raised) for raised in errors)
    # Where it might be one request's own, the call that was next goes out, and then the control.
    assert len(server.requests) == (1 if advice in ("out of credit", "No key was sent") else 3)


@pytest.mark.parametrize(
    "reply",
    [
        (413, "<html></html>"),
        error(400, "context_length_exceeded"),
        error(400, "invalid_request_error", "prompt is too long: 300000 tokens"),
        error(400, "exceed_context_size_error"),
        error(429, "rate_limit_exceeded", "Request too large for m on tokens per min"),
        passed_on(400, json.dumps({"error": {"code": "context_length_exceeded", "message": "Too many."}})),
        passed_on(502, "prompt is too long"),
    ],
)
def test_a_request_that_is_too_big_fails_its_own_trial(server, reply):
    server.reply = lambda _: reply
    with pytest.raises(TrialFailed, match="too big"):
        ask(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "content_filter"),
        error(400, "invalid_prompt"),
        error(400, "invalid_request_error", "Output blocked by content filtering policy"),
        (200, {"status": "failed", "error": {"code": "bio_policy", "message": "Not this."}}),
        (403, {"error": {"code": 403, "message": "flagged", "metadata": {"flagged_input": "x"}}}),
    ],
)
def test_a_filters_message_is_never_the_answer(server, reply):
    server.reply = in_turn(reply, "fine")
    with pytest.raises(TrialFailed, match="filter stopped it"):
        ask(server)


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "tool_use_failed"),
        (400, {"error": {"message": "Adjust your prompt.", "failed_generation": "{"}}),
        (500, {"error": "error parsing tool call: raw='{]', err=invalid character"}),
        error(500, "api_error", "XML syntax error on line 3: unexpected EOF"),
        error(500, "server_error", "Failed to parse input at pos 12: <tool>"),
        error(500, "server_error", "Failed to parse tool call arguments as JSON"),
        error(500, "server_error", "The model produced output that does not match the expected format"),
        error(500, "model_error", "The model produced invalid content."),
        error(500, "InternalServerError", "Unexpected token 200012 while expecting start token 200006"),
        error(424, "model_error", "Model produced invalid sequence as part of ToolUse."),
        passed_on(502, json.dumps({"error": {"code": "json_validate_failed", "message": "No."}})),
    ],
)
def test_malformed_output_is_not_tried_until_it_passes(server, reply):
    server.reply = in_turn(reply, "fine")
    with pytest.raises(TrialFailed, match="output is malformed"):
        ask(server)


@pytest.mark.parametrize(
    "raw", ["No such voice.", '{"error": {"message": "No such voice."}}', {"message": "No such voice."}]
)
def test_the_cause_that_openrouter_passes_on_is_quoted(server, raw):
    server.reply = lambda _: passed_on(400, raw)
    with pytest.raises(CannotEvaluate, match="Provider returned error: No such voice"):
        ask(server)


def test_a_server_can_forbid_a_retry(server):
    server.reply = lambda _: error(500, "final", headers={"x-should-retry": "false"})
    with pytest.raises(Unscored, match="final"):
        ask(server)
    assert len(server.requests) == 1


def test_a_huge_reply_is_dropped_even_when_compressed(server):
    body = gzip.compress(bytes(transport.MAX_BODY + 1), 1)
    server.reply = lambda _: (200, body, {"content-encoding": "gzip"})
    with pytest.raises(Unscored, match="over 32 MB"):
        ask(server)


def test_a_port_where_nothing_listens_stops_the_run(server, monkeypatch):
    monkeypatch.setattr(pacing, "OUTAGE", 0.002)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(CannotEvaluate, match="cannot be reached: Connection refused"):
            ask(server, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


@pytest.mark.parametrize("padding", [0, 390])
@pytest.mark.parametrize("status", [401, 500])
def test_a_key_that_the_server_repeats_is_hidden(server, status, padding):
    server.reply = lambda body: error(status, "bad", "x" * padding + body.headers["authorization"][7:])
    with pytest.raises((CannotEvaluate, Unscored), match=r"\*\*\*") as raised:
        ask(server, env={"KEY": "sk-secret-12345"}, api_key_env="KEY")
    assert "sk-" not in str(raised.value)


def test_waiting_and_failed_tries_count_as_neither_latency_nor_timeout(server, monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(transport, "time", SimpleNamespace(monotonic=lambda: clock.now))
    replies = in_turn(error(429, "wait", headers={"retry-after": 2.1}), "fine")

    def reply_in_a_minute(body):
        clock.now += 60
        return replies(body)

    server.reply = reply_in_a_minute
    assert ask(server, timeout=2).latency == 60


def test_fetch_shows_every_reply_to_its_reader_and_keeps_no_cookies(server):
    server.reply = in_turn((503, "", {"set-cookie": "a=b"}), (418, "tea", {"X-Kind": "green"}))

    def read(response):
        if response.status == 503:
            raise response.transient("busy")
        return response.status, response.headers["x-kind"], response.body

    result = using_client(lambda client: client.fetch("PUT", f"{server.origin}/a?b=1", {"x": "y"}, b"z", 5, read))
    assert result == (418, "green", b"tea")
    sent = server.requests[1]
    assert (sent.method, sent.path, sent.raw, sent.headers["x"]) == ("PUT", "/a?b=1", b"z", "y")
    assert "cookie" not in sent.headers


def test_fetch_names_no_more_of_a_url_than_its_origin(server):
    server.reply = lambda _: DROP
    url = f"http://me:secret@127.0.0.1:{server.server_port}/secret?key=secret"
    with pytest.raises(Unscored, match=f"{server.origin} dropped the connection") as raised:
        using_client(lambda client: client.fetch("POST", url, {}, b"", 5, str))
    assert "secret" not in str(raised.value)


def test_a_client_without_calls_imports_nothing_slow():
    code = (
        "import sys; from tests.clients.models.calls import using_client; import asyncio;"
        "using_client(lambda client: asyncio.sleep(0)); print({'aiohttp', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1.5", 1.5), ("6m0s", 360), ("20ms", 0.02), ("-1", None), ("nan", None), ("inf", None), ("", None)],
)
def test_waits_are_read(text, expected):
    assert seconds(text) == expected


@pytest.mark.parametrize("write", [format_datetime, datetime.isoformat])
def test_a_date_is_the_wait_until_then(write):
    assert seconds(write(datetime.now(UTC) + timedelta(hours=1))) == pytest.approx(3600, abs=60)


@pytest.mark.parametrize(("remaining", "allowance"), [("10", (10, 5)), ("200", None), ("-1", None)])
def test_headers_give_the_rate_once_most_of_the_allowance_is_spent(remaining, allowance):
    values = {"limit": "310", "remaining": remaining, "reset": "1m0s"}
    headers = {f"x-ratelimit-{name}-requests": value for name, value in values.items()}
    assert Response(200, headers, b"", 0).allowance({"requests": 1}) == allowance


@pytest.mark.parametrize("pattern", ["x-ratelimit-{}-tokens", "anthropic-ratelimit-output-tokens-{}"])
def test_a_limit_on_tokens_sets_the_pace_in_calls(server, monkeypatch, pattern):
    per_call = OUTPUT_TOKENS if "output" in pattern else INPUT_TOKENS + OUTPUT_TOKENS
    figures = {"limit": 122 * per_call, "remaining": 2 * per_call, "reset": "1m0s"}
    headers = {pattern.format(name): value for name, value in figures.items()}
    headers |= {
        "x-ratelimit-limit-requests": 1000,
        "x-ratelimit-remaining-requests": 9,
        "x-ratelimit-reset-requests": 1,
    }
    server.reply = lambda _: (200, chat_reply("m", Answer("fine")), headers)
    advice = []
    monkeypatch.setattr(pacing.Pacer, "advise", lambda _, *allowance: advice.append(allowance))

    async def twice(client):
        model = settings_for(server)
        await client.complete(model, HELLO)
        await client.complete(model, HELLO)

    using_client(twice)
    assert advice[-1] == pytest.approx((2, 2))


KEYS = "error message code type details choices content output usage text tool_calls function model metadata raw cause"
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.sampled_from(APIS), ANY_JSON)
def test_no_reply_crashes_the_client(server, api, body):
    server.reply = in_turn((200, body), "fine")
    with contextlib.suppress(CannotEvaluate, TrialFailed):
        assert isinstance(ask(server, api=api).value, str)


@given(st.integers(200, 599), ANY_JSON, st.text())
def test_any_error_is_classified(status, body, hint):
    response = Response(status, {"retry-after": hint}, b"", 0)
    raised = failure("m", Endpoint("", "chat", None, (), {}), response, body)
    assert isinstance(raised, Transient | CannotEvaluate | TrialFailed | Rejected)
