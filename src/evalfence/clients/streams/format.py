"""What a format of stream is. A new one subclasses `Format`, and is added to `assemble.FORMATS`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalfence.clients.event_stream import UNNAMED, Event
from evalfence.clients.models.wires.common import ErrorReply, Reply
from evalfence.errors import TrialFailed
from evalfence.records.statistics import total
from evalfence.records.structs import replace
from evalfence.records.trials import Output


class Cut(Exception):
    """The stream ended before the answer did."""


class Part(Struct, frozen=True):
    """One event of a stream."""

    event: Event
    value: Any  # its data as JSON, or else as text
    seconds: float  # from the request to its arrival

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    @property
    def type(self) -> str:
        return str(self.get("type") or self.event.name)

    @property
    def is_opening(self) -> bool:
        """Whether it says only that the service is there, so that any format could follow."""
        return self.type in ("start", "ping") or not self.event.data.strip()

    @property
    def is_done(self) -> bool:
        """Whether it is the closing mark that OpenAI began, and that many services copy."""
        return self.event.data.strip() == "[DONE]"


class Format(ABC):
    """Reads one format of stream. It may index into an event freely: a wrong shape makes the stream unreadable."""

    @abstractmethod
    def owns(self, part: Part) -> bool:
        """Whether the event is part of the answer. The others, such as an app's sources, are kept beside it."""

    def recognizes(self, part: Part) -> bool:
        """Whether the event shows that the stream has this format."""
        return self.owns(part)

    @abstractmethod
    def has_text(self, part: Part) -> bool:
        """Whether an event that it owns adds to the answer's text."""

    @abstractmethod
    def read(self, parts: Sequence[Part]) -> Output:
        """The answer in all of a stream's events. Raises Cut, or ErrorReply for an error that the stream reports."""


def joined(replies: Sequence[Reply]) -> Output:
    """Several replies of a model as one. An agent that relays its model streams one for each of its steps."""
    if not replies:
        raise Cut
    for reply in replies:
        if reply.problem:
            raise TrialFailed(f"the stream holds no answer: {reply.problem}")
    outputs = [reply.output for reply in replies]
    return replace(
        outputs[-1],
        value="".join(output.value for output in outputs),
        tool_calls=tuple(call for output in outputs for call in output.tool_calls),
        reasoning="\n\n".join(output.reasoning for output in outputs if output.reasoning) or None,
        input_tokens=total(output.input_tokens for output in outputs),
        output_tokens=total(output.output_tokens for output in outputs),
        cost=total(reply.billing.reported_cost for reply in replies),
    )


def raise_reported_error(parts: Sequence[Part]) -> None:
    """Raises ErrorReply for an event that reports an error, in any of the usual ways."""
    for part in parts:
        # An event of another type may hold the error of one step, such as a tool's.
        if "error" in (part.type, part.event.name) or (part.type == UNNAMED and part.get("error")):
            raise ErrorReply(part.value)
