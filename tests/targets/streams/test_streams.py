"""Streamed replies of an `http` target, through the command line.

`recorded/` holds what `streamText` of the npm package `ai` sent (4.3.19, 5.0.299, 6.0.347 and 7.1.21), given a
stand-in model that calls a tool and then answers. The other formats are also read by their makers' SDKs here.
"""

import json
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.clients.models.response import Response
from evalfence.clients.streams.assemble import assemble
from evalfence.errors import Transient
from tests.support.model_server import Answer, message_events, messages_reply, responses_reply

TEXT = "A lifetime warranty ✓"
CALL = {"name": "lookup", "arguments": {"sku": "A-1"}}
ANSWER = Answer(TEXT, [("lookup", {"sku": "A-1"})])
SSE = {"content-type": "text/event-stream"}
NDJSON = {"content-type": "application/x-ndjson"}
PLAIN = {"content-type": "text/plain"}


def sse(events, named=False):
    lines = []
    for event in events:
        name = f"event: {event['type']}\n" if named else ""
        lines.append(f"{name}data: {event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)}\n\n")
    return "".join(lines).encode()


def ndjson(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def chunk(delta, reason=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices}


def chat_chunks():
    opening = {"index": 0, "id": "c1", "type": "function", "function": {"name": "lookup", "arguments": '{"sku"'}}
    return [
        chunk({"role": "assistant", "content": ""}),
        chunk({"content": TEXT[:6]}),
        chunk({"content": TEXT[6:]}),
        chunk({"tool_calls": [opening]}),
        chunk({"tool_calls": [{"index": 0, "function": {"arguments": ': "A-1"}'}}]}),
        chunk({}, "tool_calls"),
        chunk({}) | {"choices": [], "usage": {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 30}},
    ]


def response_events():
    whole = responses_reply("m", ANSWER)
    message, call = whole["output"]
    place = {"item_id": "m", "output_index": 0, "content_index": 0}
    events = [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}},
        {"type": "response.output_item.added", "output_index": 0, "item": message | {"content": []}},
        {"type": "response.content_part.added", **place, "part": message["content"][0] | {"text": ""}},
        {"type": "response.output_text.delta", **place, "delta": TEXT, "logprobs": []},
        {"type": "response.output_item.done", "output_index": 0, "item": message},
        {"type": "response.output_item.added", "output_index": 1, "item": call | {"arguments": ""}},
        {"type": "response.output_item.done", "output_index": 1, "item": call},
        {"type": "response.completed", "response": whole},
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def recorded(name):
    return (Path(__file__).parent / "recorded" / f"vercel-{name}.txt").read_bytes()


ANTHROPIC_EVENTS = list(message_events(messages_reply("m", ANSWER)))
# Each with its headers, and the tokens that it reports.
STREAMS = {
    "chat": (sse([*chat_chunks(), "[DONE]"]), SSE, (20, 10)),
    "chat, unlabelled": (sse(chat_chunks()), PLAIN, (20, 10)),
    "chat, as lines": (ndjson(chat_chunks()), PLAIN, (20, 10)),
    "responses": (sse(response_events(), named=True), SSE, (20, 10)),
    "anthropic": (sse(ANTHROPIC_EVENTS, named=True), SSE, (20, 10)),
    "anthropic, as lines": (ndjson(ANTHROPIC_EVENTS), NDJSON, (20, 10)),
    "vercel 4": (recorded("4-answer"), PLAIN | {"x-vercel-ai-data-stream": "v1"}, (40, 20)),
    **{f"vercel {version}": (recorded(f"{version}-answer"), SSE, (40, 20)) for version in (5, 6, 7)},
}


@pytest.fixture
def serve(workspace, model, quick_retries):
    """Serves a body as a stream, and configures a suite of one case on it."""

    def serve(body, headers=SSE, graders=({"type": "exact"},), **target):
        model.reply = lambda _: (200, iter([body]), headers)
        workspace.cases([{"q": "How long?", "expected": TEXT}])
        workspace.configure(target={"http": model.url} | target, graders=list(graders))

    return serve


def trial_of(workspace):
    done = workspace.call("run", "--out", "run.json", "--shard", "1/1", "--trials", "1")
    assert done.code == 0, done.printed
    return workspace.json("run.json")["cases"][0]["trials"][0]


def assembled(body, headers, cuts=()):
    ends = sorted({*cuts, len(body)})
    arrivals = [(end - start, float(end)) for start, end in zip([0, *ends], ends, strict=False)]
    return assemble(Response(200, headers, body, 1e6, arrivals), None)


@pytest.mark.parametrize("name", STREAMS)
def test_a_known_format_gives_its_text_tool_calls_and_usage(workspace, serve, name):
    body, headers, tokens = STREAMS[name]
    serve(body, headers, [{"type": "exact"}, {"type": "tool_calls", "value": CALL}], stream=True)
    trial = trial_of(workspace)
    assert trial["score"] == 1, trial
    assert (trial["output"]["input_tokens"], trial["output"]["output_tokens"]) == tokens
    assert "first_token" in trial["output"]


def test_openai_s_sdk_reads_the_same_from_these_streams(serve, model):
    from openai import OpenAI

    with OpenAI(base_url=model.url, api_key="none", max_retries=0) as client:
        serve(STREAMS["chat"][0])
        with client.chat.completions.stream(model="m", messages=[]) as stream:
            completion = stream.get_final_completion()
        serve(STREAMS["responses"][0])
        with client.responses.stream(model="m", input="") as stream:
            response = stream.get_final_response()
    message = completion.choices[0].message
    assert (message.content, response.output_text) == (TEXT, TEXT)
    for call in (message.tool_calls[0].function, response.output[1]):
        assert {"name": call.name, "arguments": json.loads(call.arguments)} == CALL
    assert (completion.usage.prompt_tokens, response.usage.output_tokens) == (20, 10)


def test_anthropic_s_sdk_reads_the_same_from_this_stream(serve, model):
    from anthropic import Anthropic

    serve(STREAMS["anthropic"][0])
    with (
        Anthropic(base_url=model.origin, api_key="none", max_retries=0) as client,
        client.messages.stream(model="m", max_tokens=9, messages=[]) as stream,
    ):
        message = stream.get_final_message()
    text, call = message.content
    assert (text.text, {"name": call.name, "arguments": call.input}) == (TEXT, CALL)
    assert (message.usage.input_tokens, message.usage.output_tokens) == (20, 10)


def test_a_forbidden_phrase_is_found_across_events(workspace, serve):
    serve(STREAMS["chat"][0], graders=[{"type": "contains", "value": "lifetime warranty", "negate": True}])
    assert trial_of(workspace)["score"] == 0


@pytest.mark.parametrize("name", ["chat", "responses", "anthropic"])
def test_every_step_of_an_agent_is_read(workspace, serve, name):
    serve(STREAMS[name][0] * 2)
    output = trial_of(workspace)["output"]
    assert (output["value"], output["tool_calls"], output["input_tokens"]) == (TEXT * 2, [CALL, CALL], 40)


def test_calls_that_share_an_index_stay_apart():
    pieces = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}} for name in ("a", "b")]
    body = sse([*(chunk({"tool_calls": [piece]}) for piece in pieces), "[DONE]"])
    assert [call.name for call in assembled(body, SSE).output.tool_calls] == ["a", "b"]


@pytest.mark.parametrize("version", [4, 7])
def test_paths_read_the_other_events_and_tool_results_are_kept(workspace, serve, version):
    body, headers, _ = STREAMS[f"vercel {version}"]
    serve(body, headers, output="events[?type=='source-url'].url")
    output = trial_of(workspace)["output"]
    assert (output["value"], output["tool_results"]) == (["https://example.com/terms"], [{"years": 99}])


OLLAMA = [{"message": {"content": TEXT}, "done": False}, {"message": {"content": ""}, "done": True, "eval_count": 7}]
TYPED = [{"type": "status", "text": "Searching"}, {"type": "token", "text": TEXT}, {"type": "done"}]


@pytest.mark.parametrize(
    ("body", "headers", "stream"),
    [
        (sse([{"d": {"t": TEXT[:3]}}, {"d": {"t": TEXT[3:]}}, "[DONE]"]), SSE, "d.t"),
        (sse(TYPED), SSE, {"text": "text", "event": "token", "end": "done"}),
        (sse([TEXT[:1], TEXT[1:], "END"]), PLAIN, {"text": "@", "end": "END"}),
        (sse([json.dumps(TEXT[:1]), json.dumps(TEXT[1:])]), SSE, "@"),
        (ndjson(OLLAMA), NDJSON, {"text": "message.content", "end": "done"}),
        (b"\xef\xbb\xbf" + ndjson(OLLAMA).replace(b"\n", b"\r\n"), SSE, "message.content"),
    ],
)
def test_another_format_is_read_by_a_path(workspace, serve, body, headers, stream):
    serve(body, headers, stream=stream)
    assert trial_of(workspace)["output"]["value"] == TEXT


def test_usage_is_read_from_the_closing_event_of_another_format(workspace, serve):
    serve(ndjson(OLLAMA), NDJSON, stream="message.content", output_tokens="events[-1].eval_count")
    assert trial_of(workspace)["output"]["output_tokens"] == 7


@pytest.mark.parametrize(
    ("body", "headers", "target"),
    [
        (sse(TYPED), SSE, {}),
        (sse(["Hello", "there"]), SSE, {}),
        (sse(TYPED), PLAIN, {}),
        (ndjson(OLLAMA), NDJSON, {}),
        (ndjson(OLLAMA), {}, {}),
        (sse(TYPED), SSE, {"stream": "token"}),
        (sse(TYPED), SSE, {"stream": {"text": "token", "end": "finished"}}),
        (sse([chunk({"content": 5}), "[DONE]"]), SSE, {}),
        (sse([chunk({"content": "a"}), '{"choices": [{broken', "[DONE]"]), SSE, {}),
        (b"Hello", PLAIN, {"stream": True}),
    ],
)
def test_a_stream_that_cannot_be_read_is_a_config_error(workspace, serve, body, headers, target):
    serve(body, headers, **target)
    assert "`stream" in workspace.refusal()


def test_tool_calls_are_graded_only_where_they_are_sure_to_be_read(workspace, serve):
    serve(STREAMS["chat"][0], graders=[{"type": "tool_calls", "value": "wipe", "negate": True}])
    assert "stream: true" in workspace.refusal()


@pytest.mark.parametrize(
    ("body", "headers", "target"),
    [
        (ndjson(TYPED), PLAIN, {}),
        (b'{"choices": [1, "delta"]}', PLAIN, {}),
        (b"data: 12 rows", PLAIN, {}),
        (b"Bare text,\n\nunder the wrong label.", SSE, {}),
        (sse(TYPED), SSE, {"stream": False}),
    ],
)
def test_what_is_no_stream_is_graded_as_it_came(workspace, serve, body, headers, target):
    serve(body, headers, **target)
    assert trial_of(workspace)["output"]["value"] == body.decode()


@pytest.mark.parametrize(
    ("body", "headers", "target"),
    [
        *((body[: len(body) // 2], headers, {}) for body, headers, _ in STREAMS.values()),
        (b"", SSE, {}),
        (sse(response_events()[:3], named=True) + b"event: response.completed\ndata: ", SSE, {}),
        (ndjson(chat_chunks()[:1]), PLAIN, {}),
        (ndjson(OLLAMA[:1]), NDJSON, {"stream": {"text": "message.content", "end": "done"}}),
        (ndjson(OLLAMA)[:-9], NDJSON, {"stream": "message.content"}),
        (sse([{"type": "error", "error": {"type": "overloaded_error"}}]), SSE, {}),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_a_cut_stream_is_tried_again_and_then_unscored(workspace, serve, model, body, headers, target):
    serve(body, headers, **target)
    done = workspace.call("run", "--trials", "1")
    assert done.code == 3
    assert "the stream" in done.printed
    assert len(model.requests) >= 10


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (recorded("4-error"), PLAIN),
        (recorded("7-error"), SSE),
        (sse([chunk({"content": TEXT}), {"error": {"message": "An error occurred."}}, "[DONE]"]), SSE),
    ],
    ids=["vercel 4", "vercel 7", "chat"],
)
def test_an_error_within_a_stream_fails_the_trial(workspace, serve, body, headers):
    serve(body, headers)
    trial = trial_of(workspace)
    assert trial["score"] == 0
    assert "An error occurred." in trial["error"]


@given(st.sampled_from(list(STREAMS)), st.data())
def test_chunks_change_nothing_and_no_cut_gives_part_of_an_answer(name, data):
    body, headers, _ = STREAMS[name]
    places = st.integers(1, len(body) - 1)
    whole = assembled(body, headers, data.draw(st.lists(places, max_size=8))).output
    assert (whole.value, len(whole.tool_calls)) == (TEXT, 1)
    try:
        cut = assembled(body[: data.draw(places)], headers)
    except Transient:
        return
    if cut is None:  # too little of it to show that it is a stream
        assert headers == PLAIN
    else:
        assert (cut.output.value, cut.output.tool_calls) == (TEXT, whole.tool_calls)


def test_the_first_token_is_the_first_text_and_not_the_first_byte():
    events = [sse([each]) for each in chat_chunks()]
    ends = [len(b"".join(events[: count + 1])) for count in range(len(events))]
    assert assembled(b"".join(events), SSE, ends).output.first_token == ends[1]


def test_the_time_to_the_first_token_is_reported(workspace, serve, model):
    def slowly():
        for event in chat_chunks():
            threading.Event().wait(0.01)
            yield sse([event])

    serve(b"")
    model.reply = lambda _: (200, slowly(), SSE)
    workspace.record("--trials", "1")
    measure = workspace.check()["measures"]["first_token"]
    assert None not in (measure["baseline"], measure["candidate"])
    assert "Median time to first token" in workspace.read("comment.md")
