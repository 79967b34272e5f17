"""Long replies from Anthropic, which come as events."""

import time

import pytest
from anthropic import Anthropic

from evalfence.errors import Unscored
from evalfence.records.trials import ToolCall
from tests.clients.models.calls import HELLO, ask, in_turn
from tests.support.model_server import Answer, event_stream, message_events, messages_reply

MESSAGE = messages_reply("served", Answer("café au lait", [("weather", {"city": "Oslo"}), ("clock", {})]))
MESSAGE["content"].insert(0, {"type": "thinking", "thinking": "Let me see.", "signature": "s"})
EVENTS = list(message_events(MESSAGE))


def ask_at_length(server, **settings):
    return ask(server, model="anthropic/m", params={"max_tokens": 32_000}, **settings)


def test_the_stand_ins_events_spell_the_same_message_to_the_sdk(server):
    server.reply = lambda _: event_stream(EVENTS)
    with (
        Anthropic(base_url=server.origin, api_key="k") as sdk,
        sdk.messages.stream(model="m", max_tokens=9, messages=HELLO.messages) as stream,
    ):
        assert stream.get_final_message().model_dump(exclude_none=True) == MESSAGE


def test_a_long_reply_is_streamed_and_reads_as_a_whole_one(server):
    server.reply = in_turn((200, MESSAGE), event_stream([{"type": "yet_to_be_invented"}, *EVENTS]))
    whole = ask(server, model="anthropic/m")
    streamed = ask_at_length(server)
    assert [request.get("stream") for request in server.requests] == [None, True]
    assert (streamed.value, streamed.reasoning, streamed.input_tokens) == ("café au lait", "Let me see.", 20)
    streamed.latency = whole.latency
    assert streamed == whole


def test_a_gateway_may_answer_whole(server):
    server.reply = lambda _: (200, MESSAGE)
    assert ask_at_length(server).value == "café au lait"


@pytest.mark.parametrize(
    "ending", [[], [{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]]
)
@pytest.mark.parametrize("kept", [0, 10, -1])
def test_a_stream_that_breaks_off_is_tried_again(server, kept, ending):
    server.reply = in_turn(event_stream(EVENTS[:kept] + ending), "fine")
    assert ask_at_length(server).value == "fine"


def test_arguments_that_the_cap_cut_off_stay_as_written(server):
    events = list(message_events(messages_reply("m", Answer("", [("f", {"a": 123})])) | {"stop_reason": "max_tokens"}))
    del events[-4]
    server.reply = lambda _: event_stream(events)
    output = ask_at_length(server)
    assert (output.finish, output.tool_calls) == ("length", (ToolCall("f", '{"a": 123'),))


def test_the_timeout_limits_a_silence_and_not_the_whole_stream(server):
    def slowly():
        for event in EVENTS:
            time.sleep(1.5 / len(EVENTS))
            yield event

    def stalling():
        yield EVENTS[0]
        server.closing.wait()

    server.reply = lambda _: event_stream(slowly())
    assert ask_at_length(server, timeout=1).value == "café au lait"
    server.reply = lambda _: event_stream(stalling())
    with pytest.raises(Unscored, match="within the `timeout`"):
        ask_at_length(server, timeout=0.05)
