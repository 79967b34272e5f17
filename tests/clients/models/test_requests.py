"""What is sent, checked against the official SDKs' request types."""

import copy
from collections.abc import Iterator

import pytest
from anthropic import transform_schema
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from evalfence.clients.models.request import Request, check_messages
from tests.clients.models.calls import APIS, ask

SDK_TYPES = {
    "chat": TypeAdapter(CompletionCreateParamsNonStreaming),
    "responses": TypeAdapter(ResponseCreateParamsNonStreaming),
    "messages": TypeAdapter(MessageCreateParamsNonStreaming),
}
SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
TOOL = {"name": "weather", "description": "The forecast", "parameters": SCHEMA}
CONVERSATION = [
    {"role": "system", "content": "Be brief."},
    {"role": "developer", "content": [{"type": "text", "text": "Use tools."}]},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "Où?"},
            {"type": "file", "media_type": "image/png", "name": "a.png", "data": "SU1H"},
            {"type": "file", "media_type": "application/pdf", "name": "a.pdf", "data": "UERG"},
        ],
    },
    {
        "role": "assistant",
        "tool_calls": [
            {"id": "a", "name": "weather", "arguments": {"city": "Oslo"}},
            {"id": "b", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Rome"}'}},
        ],
    },
    {"role": "tool", "tool_call_id": "a", "content": "rain"},
    {"role": "tool", "tool_call_id": "b", "content": "sun"},
    {"role": "assistant", "content": [{"type": "text", "text": "Mixed."}]},
    {"role": "user", "content": "Thanks"},
]


def unrolled(value):
    """Pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {key: unrolled(item) for key, item in value.items()}
    return [unrolled(item) for item in value] if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize("api", APIS)
def test_a_full_request_is_what_the_sdk_would_send(server, api):
    check_messages(CONVERSATION)
    request = Request(CONVERSATION, [TOOL, {"type": "function", "function": {"name": "clock"}}], SCHEMA)
    before = copy.deepcopy(request)
    choice = {"type": "function", "function": {"name": "weather"}}
    ask(server, request, api=api, params={"max_tokens": 50, "reasoning_effort": "low", "tool_choice": choice})
    [sent] = server.requests
    # Validation drops the keys that the SDK does not know, so equality rules those out.
    assert unrolled(SDK_TYPES[api].validate_python(dict(sent))) == sent
    for text in (
        "Be brief.",
        "Use tools.",
        "SU1H",
        "UERG",
        "Oslo",
        "Rome",
        "rain",
        "sun",
        "Mixed.",
        "clock",
        "low",
    ):
        assert text.encode() in sent.raw
    assert request == before


@pytest.mark.parametrize(
    ("api", "fields"),
    [("chat", {"messages"}), ("responses", {"input", "store"}), ("messages", {"messages", "max_tokens"})],
)
def test_only_what_is_set_is_sent(server, api, fields):
    ask(server, api=api, params={"temperature": None})
    [sent] = server.requests
    assert set(sent) == {"model", *fields}
    assert not sent.get("store")


@pytest.mark.parametrize(
    ("name", "api", "given", "sent"),
    [
        ("openai/m", "chat", "max_tokens", "max_tokens"),
        ("openai/m", "chat", "max_completion_tokens", "max_completion_tokens"),
        ("ollama/m", "chat", "max_completion_tokens", "max_tokens"),
        ("azure/m", "chat", "max_tokens", "max_completion_tokens"),
        ("openai/m", "responses", "max_tokens", "max_output_tokens"),
        ("anthropic/m", None, "max_output_tokens", "max_tokens"),
    ],
)
def test_the_output_cap_gets_the_name_that_the_server_wants(server, name, api, given, sent):
    ask(server, model=name, api=api, params={given: 7})
    assert {key: value for key, value in server.requests[0].items() if "max" in key} == {sent: 7}


@pytest.mark.parametrize(("params", "version"), [({}, "2026-10-21"), ({"temperature": 0}, "2023-06-01")])
def test_anthropic_gets_the_older_version_only_for_sampling(server, params, version):
    ask(server, model="anthropic/m", params=params)
    assert server.requests[0].headers["anthropic-version"] == version


def test_anthropic_gets_parallel_tool_results_in_one_turn(server):
    ask(server, Request(CONVERSATION), api="messages")
    turns = server.requests[0]["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "user", "assistant", "user"]
    assert [block["tool_use_id"] for block in turns[2]["content"]] == ["a", "b"]


def holding(part):
    return SCHEMA | {"properties": {"city": part}}


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (SCHEMA, True),
        (SCHEMA | {"required": []}, False),
        (holding({"type": ["object", "null"], "properties": {}}), False),
        (holding({"anyOf": [{"type": "array", "items": {"type": "object"}}]}), False),
        (holding(SCHEMA | {"type": ["object", "null"]}), True),
        (holding({"type": "string", "examples": [{"type": "object"}]}), True),
    ],
)
def test_strict_mode_is_asked_only_for_a_schema_that_it_takes(server, schema, strict):
    ask(server, Request(CONVERSATION, schema=schema))
    assert server.requests[0]["response_format"]["json_schema"]["strict"] is strict


@pytest.mark.parametrize(
    "part",
    [
        {"type": "integer", "minimum": 1, "maximum": 5, "description": "Stars"},
        {"type": "string", "maxLength": 9, "pattern": "^a"},
        {"type": "string", "format": "date"},
        {"type": "string", "format": "regex"},
        {"type": ["string", "null"], "enum": ["a", None]},
        {"type": "array", "minItems": 1, "maxItems": 3, "items": {"type": "number", "multipleOf": 2}},
        {"type": "array", "minItems": 2, "items": {"type": "object", "additionalProperties": True}},
        {"type": ["object", "null"], "properties": {"minimum": {"type": "number"}, "type": {"const": "object"}}},
        {"oneOf": [{"$ref": "#/$defs/Size"}, {"type": "null"}]},
    ],
)
def test_anthropic_gets_a_schema_as_its_sdk_would_send_it(server, part):
    schema = holding(part) | {"$defs": {"Size": {"type": "integer", "exclusiveMinimum": 0}}}
    tools = [{"name": "strict", "parameters": schema, "strict": True}, {"name": "loose", "parameters": schema}]
    ask(server, Request(CONVERSATION, tools, schema), api="messages")
    [sent] = server.requests
    assert sent["output_config"]["format"]["schema"] == transform_schema(schema)
    assert [tool["input_schema"] for tool in sent["tools"]] == [transform_schema(schema), schema]


def signed(signature):
    return {"google": {"thought_signature": signature}}


@pytest.mark.parametrize(
    ("name", "given", "sent"),
    [
        ("gemini/gemini-3.8-flash", signed("c2ln"), signed("c2ln")),
        ("gemini/gemini-3.8-flash", None, signed("skip_thought_signature_validator")),
        ("gemini/gemini-2.5-pro", None, None),
        ("openai/google/gemini-3.8-flash", signed("c2ln"), signed("c2ln")),
        ("openai/m", signed("c2ln"), None),
    ],
)
def test_geminis_tool_history_keeps_its_signature(server, name, given, sent):
    messages = copy.deepcopy(CONVERSATION)
    messages[3]["tool_calls"][0]["extra_content"] = given
    messages[6]["extra_content"] = given
    check_messages(messages)
    ask(server, Request(messages), model=name)
    turns = server.requests[0]["messages"]
    assert [call.get("extra_content") for call in turns[3]["tool_calls"]] == [sent, None]
    assert turns[6].get("extra_content") == (sent if given else None)


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ([], "one or more"),
        (["hi"], "message 1: it must be a mapping"),
        ([{"role": "User", "content": "x"}], "Did you mean `user`"),
        ([{"role": "user", "contents": "x"}], "Did you mean `content`"),
        ([{"role": "user", "content": 5}], "must be text or a list"),
        ([{"role": "user", "content": [{"type": "image_url"}]}], "a part must be"),
        (
            [{"role": "user", "content": [{"type": "file", "media_type": "a/b", "data": ""}]}],
            "cannot send `a/b`",
        ),
        ([CONVERSATION[2] | {"role": "system"}], "only a user turn"),
        ([{"role": "assistant", "tool_calls": [{"name": "f"}]}], "list of {id, name, arguments}"),
        ([{"role": "assistant", "tool_calls": [{"id": 1, "name": "f", "arguments": "{"}]}], "a JSON object"),
        (CONVERSATION[:3] + CONVERSATION[4:], "message 4: a tool turn needs"),
    ],
)
def test_bad_messages_are_named(messages, problem):
    with pytest.raises(ValueError, match=problem):
        check_messages(messages)
