"""How replies are read. Those in a provider's own format are first checked against its SDK's types."""

import pytest
from anthropic.types import Message
from openai.types import CreateEmbeddingResponse
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import chat, messages, responses
from evalfence.errors import CannotEvaluate, TrialFailed, Unscored
from evalfence.records.trials import ToolCall
from tests.clients.models.calls import APIS, ask, in_turn, settings_for, using_client
from tests.support.model_server import Answer, chat_reply, embeddings_reply, messages_reply, responses_reply

WIRES = {
    "chat": (chat_reply, ChatCompletion),
    "responses": (responses_reply, Response),
    "messages": (messages_reply, Message),
}


def read(server, api, answer=None, official=True, **changes):
    write, sdk_type = WIRES[api]
    body = write("served", answer or Answer("text")) | changes
    if official:
        sdk_type.model_validate(body)
    server.reply = lambda _: (200, body)
    return ask(server, api=api, price={"input": 2, "output": 10, "cached_input": 1})


def choices(reason="stop", **message):
    return [{"index": 0, "finish_reason": reason, "message": {"role": "assistant"} | message}]


def item(part, **fields):
    return {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    } | fields


def said(text):
    return {"type": "output_text", "text": text, "annotations": []}


@pytest.mark.parametrize("api", APIS)
def test_text_calls_tokens_and_cost_are_read(server, api):
    output = read(server, api, Answer(" café\n", [("weather", {"city": "Oslo"})]))
    assert (output.value, output.finish, output.model, output.reasoning) == (
        " café\n",
        "stop",
        "served",
        None,
    )
    assert output.tool_calls == (ToolCall("weather", {"city": "Oslo"}),)
    assert (output.input_tokens, output.output_tokens) == (20, 10)
    assert output.cost == pytest.approx(140e-6)
    assert output.latency > 0


@pytest.mark.parametrize(
    ("api", "changes", "value", "finish"),
    [
        ("chat", {"choices": choices("length", content=None)}, "", "length"),
        ("chat", {"choices": choices(refusal="No.")}, "No.", "refusal"),
        (
            "responses",
            {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
            "text",
            "length",
        ),
        ("responses", {"output": [item({"type": "refusal", "refusal": "No."})]}, "No.", "refusal"),
        ("messages", {"stop_reason": "max_tokens"}, "text", "length"),
        ("messages", {"stop_reason": "model_context_window_exceeded"}, "text", "length"),
    ],
)
def test_truncation_and_refusal_are_told_from_an_answer(server, api, changes, value, finish):
    output = read(server, api, **changes)
    assert (output.value, output.finish) == (value, finish)


@pytest.mark.parametrize(
    ("message", "value", "reasoning"),
    [
        ({"content": "yes", "reasoning": "hm"}, "yes", "hm"),
        ({"content": "yes", "reasoning_content": "hm"}, "yes", "hm"),
        ({"content": '\n<think signature="s">\nhm\n</think>\n\nyes'}, "yes", "hm"),
        ({"content": "hm\n</think>\n\nyes"}, "yes", "hm"),
        ({"content": "<think>hm, yes"}, "", "hm, yes"),
        ({"content": '{"quote": "a </think> b"}'}, '{"quote": "a </think> b"}', None),
        ({"content": "Write <think>\n</think>\n"}, "Write <think>\n</think>\n", None),
        ({"content": [{"type": "thinking"}, {"type": "text", "text": "yes"}]}, "yes", None),
        ({"content": "half \ud83d"}, "half ?", None),
    ],
)
def test_compatible_servers_reasoning_is_kept_out_of_the_answer(server, message, value, reasoning):
    output = read(server, "chat", official=False, choices=choices(None, **message))
    assert (output.value, output.reasoning) == (value, reasoning)


def test_reasoning_and_commentary_items_are_not_the_answer(server):
    thought = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "hm"}]}
    output = read(server, "responses", output=[thought, item(said("wait"), phase="commentary"), item(said("yes"))])
    assert (output.value, output.reasoning) == ("yes", "hm\n\nwait")


def test_anthropics_thinking_is_apart_and_its_cached_tokens_are_added(server):
    blocks = [
        {"type": "thinking", "thinking": "hm", "signature": "s"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "ye"},
        {"type": "text", "text": "s"},
    ]
    usage = {
        "input_tokens": 5,
        "output_tokens": 1,
        "cache_read_input_tokens": 100,
        "cache_creation_input_tokens": 10,
    }
    output = read(server, "messages", content=blocks, usage=usage)
    assert (output.value, output.reasoning, output.input_tokens) == ("yes", "hm", 115)
    assert output.cost == pytest.approx((15 * 2 + 100 + 10) / 1e6)


def test_thinking_that_only_the_total_counts_is_output(server):
    output = read(server, "chat", usage={"prompt_tokens": 35, "completion_tokens": 12, "total_tokens": 109})
    assert output.output_tokens == 74


@pytest.mark.parametrize("api", APIS)
def test_missing_usage_is_unknown(server, api):
    output = read(server, api, official=False, usage=None)
    assert (output.input_tokens, output.output_tokens, output.cost) == (None, None, None)


def test_a_reported_cost_is_used(server):
    server.reply = lambda _: (200, chat_reply("m", Answer("text")) | {"usage": {"cost": 0.25}})
    assert ask(server, model="openrouter/a/b").cost == 0.25


@pytest.mark.parametrize(
    ("given", "arguments"),
    [('{"a": ', '{"a": '), ({"a": 1}, {"a": 1}), ("", {}), ('{"a": NaN}', '{"a": NaN}')],
)
def test_odd_tool_arguments_are_kept(server, given, arguments):
    calls = [{"function": {"name": "f", "arguments": given}}]
    output = read(server, "chat", official=False, choices=choices(tool_calls=calls))
    assert output.tool_calls == (ToolCall("f", arguments),)


@pytest.mark.parametrize(
    ("api", "changes", "cause"),
    [
        ("chat", {"error": {"code": 502, "message": "upstream"}}, "upstream"),
        ("chat", {"choices": choices("error", content="half")}, "ended with `error`"),
        ("chat", {"choices": [choices()[0] | {"error": {"message": "lost"}}]}, "lost"),
        ("chat", {"choices": []}, "not in the format"),
        ("chat", {"choices": choices(content=5)}, "not in the format"),
        ("responses", {"status": "failed", "error": {"code": "server_error", "message": "oops"}}, "oops"),
        ("chat", {"choices": choices(None, content=None), "usage": {"completion_tokens": 0}}, "no text and no tokens"),
        ("responses", {"status": "queued"}, "queued"),
        ("messages", {"stop_reason": "pause_turn"}, "pause_turn"),
    ],
)
def test_a_failure_inside_a_200_is_never_an_answer(server, api, changes, cause):
    with pytest.raises(Unscored, match=cause):
        read(server, api, official=False, **changes)


@pytest.mark.parametrize(
    ("api", "changes", "words"),
    [
        ("chat", {"choices": choices("content_filter", content="Blocked by policy.")}, "content_filter.*by policy"),
        ("chat", {"choices": choices("function_call_filter: MALFORMED_FUNCTION_CALL")}, "MALFORMED_FUNCTION_CALL"),
        ("chat", {"choices": choices("guardrail_intervened", content="Sorry.")}, "guardrail_intervened"),
        ("chat", {"choices": choices("RECITATION", content="It was the")}, "RECITATION"),
        ("responses", {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "content_filter"),
        ("responses", {"status": "incomplete", "incomplete_details": {"reason": "steered"}}, "steered"),
        ("messages", {"stop_reason": "refusal", "stop_details": {"explanation": "Unsafe."}}, "refusal.*Unsafe"),
        ("messages", {"stop_reason": "schema_enforcement_failed"}, "schema_enforcement_failed"),
        ("messages", {"stop_reason": "yet_to_be_invented"}, "yet_to_be_invented"),
    ],
)
def test_a_filtered_or_unknown_finish_fails_the_trial_and_is_paid_for(server, api, changes, words):
    with pytest.raises(TrialFailed, match=words) as raised:
        read(server, api, official=False, **changes)
    assert len(server.requests) == 1
    assert raised.value.cost == pytest.approx(140e-6)


@pytest.mark.parametrize(("reason", "finish"), [("eos", "stop"), ("STOP", "stop"), ("MAX_TOKENS", "length")])
def test_other_servers_words_for_a_finish_are_known(server, reason, finish):
    assert read(server, "chat", official=False, choices=choices(reason, content="yes")).finish == finish


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("usage", [None, {"completion_tokens": 0, "output_tokens": 0}])
def test_an_empty_reply_is_tried_again_only_if_it_has_no_tokens(server, api, usage):
    empty = WIRES[api][0]("m", Answer())
    server.reply = in_turn((200, empty | {"usage": usage}), "fine", (200, empty), "fine")
    assert [ask(server, api=api).value, ask(server, api=api).value] == ["fine", ""]


@pytest.mark.parametrize(
    ("name", "value", "reasoning"),
    [
        ("bedrock/openai.gpt-oss-20b-1:0", "yes", "hm\n\nso"),
        ("openai/m", "<reasoning>hm</reasoning><reasoning>so</reasoning>yes", None),
    ],
)
def test_reasoning_tags_are_reasoning_only_from_gpt_oss_on_bedrock(server, name, value, reasoning):
    server.reply = lambda _: "<reasoning>hm</reasoning><reasoning>so</reasoning>yes"
    output = ask(server, model=name)
    assert (output.value, output.reasoning) == (value, reasoning)


def test_what_changes_the_price_is_read():
    model = ModelSettings(model="openai/m")
    tier = {"service_tier": "flex"}
    assert chat.read(chat_reply("m", Answer()) | tier, model).billing.service_tier == "flex"
    assert responses.read(responses_reply("m", Answer()) | tier, model).billing.service_tier == "flex"
    body = messages_reply("m", Answer())
    by_lifetime = {"ephemeral_1h_input_tokens": 7, "ephemeral_5m_input_tokens": 2}
    body["usage"] |= {"cache_creation_input_tokens": 9, "cache_creation": by_lifetime, "speed": "fast"}
    Message.model_validate(body)
    billing = messages.read(body, model).billing
    assert (billing.cache_write_tokens, billing.hour_cache_write_tokens, billing.speed) == (9, 7, "fast")


def embed(server, **settings):
    return using_client(lambda client: client.embed(settings_for(server, **settings), ["a", "b"]))


def test_vectors_come_in_the_order_of_the_texts(server):
    body = embeddings_reply("m", [[1, 0], [0, 1]])
    body["data"].reverse()
    CreateEmbeddingResponse.model_validate(body)
    server.reply = lambda _: (200, body)
    assert embed(server, price={"input": 1, "output": 0}) == ([[1, 0], [0, 1]], pytest.approx(20e-6))
    assert server.requests == [{"model": "m", "input": ["a", "b"]}]


@pytest.mark.parametrize("vectors", [[[1]], [[1], []], [[1], [1, 2]], [[1], [float("nan")]]])
def test_unusable_vectors_are_unscored(server, vectors):
    server.reply = lambda _: vectors
    with pytest.raises(Unscored, match="usable vector"):
        embed(server)


def test_anthropic_has_no_embeddings(server):
    with pytest.raises(CannotEvaluate, match="no embeddings"):
        embed(server, model="anthropic/m")
