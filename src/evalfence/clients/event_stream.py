"""Server-sent events, as any server sends them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Event:
    name: str  # `message` where the server gave none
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
