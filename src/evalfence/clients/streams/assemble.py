"""Tells whether a reply is a stream and of which format, and assembles it."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from evalfence.clients.error_line import is_connection_error
from evalfence.clients.event_stream import Event, is_event_stream, read_events, read_lines
from evalfence.clients.models.response import Response
from evalfence.clients.models.wires.common import WRONG_SHAPE, ErrorReply
from evalfence.clients.streams.anthropic import Anthropic
from evalfence.clients.streams.by_path import WHOLE_DATA, StreamPaths
from evalfence.clients.streams.format import Cut, Format, Part, raise_reported_error
from evalfence.clients.streams.openai_chat import OpenAIChat
from evalfence.clients.streams.openai_responses import OpenAIResponses
from evalfence.clients.streams.vercel import Vercel, from_data_stream
from evalfence.errors import ConfigError, Transient, TrialFailed
from evalfence.files.json_values import MISSING, json_or_missing
from evalfence.records.names import as_text
from evalfence.records.trials import Output

FORMATS: tuple[Format, ...] = (OpenAIChat(), OpenAIResponses(), Anthropic(), Vercel())

# Many services stream under a content type that does not say so, or under none.
_EVENTS_START = re.compile(rb"\s*(?:(?::|event:|id:|retry:)[^\n]*\n\s*)*+data: ?[{\[]")
_EVENT_FIELD = re.compile(rb"\A(?:id|retry|):|^(?:data|event):", re.MULTILINE)
_DATA_STREAM_START = re.compile(rb'(?:0:"[^\n]*"|f:\{"messageId"[^\n]*)\n')
_LINES_TYPE = re.compile(r"ndjson|jsonl|json-?lines|stream\+json")
_TRANSIENT = re.compile(
    r"overloaded|rate.?limit|server_error|api_error|timeout_error|\"code\": ?(429|50[234])", re.IGNORECASE
)


class Assembled(Struct):
    output: Output
    events: list[Any]  # those that are no part of the answer, such as an app's sources


def assemble(response: Response, paths: StreamPaths | None) -> Assembled | None:
    """The answer in a streamed reply, or None for a reply that is no stream of events.

    Raises ConfigError for a stream that cannot be read, and Transient for one that was cut.
    """
    try:
        parts = _parts(response, expected=paths is not None)
        if parts is None:
            return None
        raise_reported_error(parts)
        if not (paths and paths.text == WHOLE_DATA):
            _refuse_broken_json(parts)
        if paths:
            return _read(parts, paths)
        parts = [part for part in parts if part.event.data.strip()]
        return _read(parts, _known_format(parts))
    except Cut:
        raise Transient("the stream ended before the answer did") from None
    except ErrorReply as reported:
        said = as_text(reported.error)
        failure = Transient if _TRANSIENT.search(said) or is_connection_error(said) else TrialFailed
        raise failure(f"the stream reported an error: {said}") from None
    except WRONG_SHAPE:
        raise _unreadable("its events do not all have the shape of its format", response) from None
    except ConfigError as problem:
        raise _unreadable(f"of its events, {problem}", response) from None


def _read(parts: Sequence[Part], form: Format) -> Assembled:
    output = form.read(parts)
    output.first_token = next((part.seconds for part in parts if form.owns(part) and form.has_text(part)), None)
    # An app's last piece of text often carries its sources or usage too.
    closing = parts[-1] if isinstance(form, StreamPaths) else None
    others = [part for part in parts if not part.is_done and (part is closing or not form.owns(part))]
    return Assembled(output, [_with_type(part) for part in others])


def _with_type(part: Part) -> Any:
    """The event as an object whose `type` is its own, or else the event's name."""
    fields = part.value if isinstance(part.value, dict) else {"data": part.value}
    return {"type": part.type} | fields


def _known_format(parts: Sequence[Part]) -> Format:
    form = _recognized(parts)
    if form:
        return form
    if all(part.is_opening for part in parts):
        raise Cut
    raise ConfigError("none is in the format of OpenAI, Anthropic or the Vercel AI SDK")


def _recognized(parts: Sequence[Part]) -> Format | None:
    return next((form for part in parts for form in FORMATS if form.recognizes(part)), None)


def _refuse_broken_json(parts: Sequence[Part]) -> None:
    """Raises for an event that begins as JSON and is none, since passing over it could lose some of the answer."""
    for part in parts:
        if isinstance(part.value, str) and part.event.data.startswith("{"):
            if part is parts[-1] and "\n" not in part.event.data:
                raise Cut
            raise ConfigError("one is not valid JSON")


def _parts(response: Response, expected: bool) -> list[Part] | None:
    """The events of a reply, or None if it is no stream. `expected` is whether the config describes one."""
    body = response.body.removeprefix(BOM_UTF8)
    is_labelled = is_event_stream(response.headers)
    if _EVENTS_START.match(body) or ((is_labelled or expected) and _EVENT_FIELD.search(body)):
        return _timed(response, read_events)
    if is_labelled and (b"data:".startswith(body) or b"event:".startswith(body)):
        raise Cut
    if "x-vercel-ai-data-stream" in response.headers or _DATA_STREAM_START.match(body):
        return [from_data_stream(part) for part in _timed(response, read_lines)]
    content_type = response.headers.get("content-type", "").lower()
    # Services label lines of JSON as events, and bare text too.
    if expected or _LINES_TYPE.search(content_type) or (is_labelled and body.startswith(b"{")):
        return _timed(response, read_lines)
    if not body.startswith(b"{"):
        return None
    if "json" in content_type:
        return _timed(response, read_lines) if re.search(rb"\}\r?\n\{", body) else None
    parts = _timed(response, read_lines)
    return parts if _recognized(parts) else None  # otherwise it is an answer that the model wrote as JSON


def _timed(response: Response, split: Callable[[Iterable[bytes]], Iterator[Event]]) -> list[Part]:
    """The events, each with the time at which the chunk that completed it arrived."""
    now = response.latency

    def chunks() -> Iterator[bytes]:
        nonlocal now
        for chunk, seconds in response.chunks():
            now = seconds
            yield chunk

    parts = []
    for event in split(chunks()):
        value = json_or_missing(event.data)
        parts.append(Part(event, event.data if value is MISSING else value, now))
    return parts


def _unreadable(problem: str, response: Response) -> ConfigError:
    beginning = response.body[:400].decode(errors="replace")
    if len(response.body) > 400:  # at a line's end, since part of a secret would escape the scrubber
        beginning = beginning.rpartition("\n")[0]
    return ConfigError(
        f"The service's stream cannot be read: {problem}. Set the target's `stream` to the path of the text "
        f"in each event, as in `stream: delta.text`, or to `false` to grade it raw. "
        f"The stream begins:\n{beginning.strip()}"
    )
