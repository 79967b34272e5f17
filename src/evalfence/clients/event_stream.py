"""The events of a streamed reply, as any server frames them: server-sent, or one to a line."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

UNNAMED = "message"


class Event(Struct, frozen=True):
    name: str  # UNNAMED where the server gave none
    data: str


def is_event_stream(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").lower().startswith("text/event-stream")


def read_events(chunks: Iterable[bytes]) -> Iterator[Event]:
    """The events in a body, however it is split into chunks. Each comes as soon as its last chunk has been read.

    Where a stream was cut, so may its last event be. Only the protocol on top can tell, by its closing event.
    """
    from sseclient import SSEClient

    for event in SSEClient(chunk for chunk in chunks).events():
        yield Event(event.event, event.data)


def read_lines(chunks: Iterable[bytes]) -> Iterator[Event]:
    """As `read_events`, for a body in which each line that is not blank is an event."""
    for line in _lines(chunks):
        data = line.decode("utf-8-sig", errors="replace").strip()
        if data:
            yield Event(UNNAMED, data)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    pieces: list[bytes] = []
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*pieces, end])
            pieces.clear()
        pieces.append(rest)
    yield b"".join(pieces)
