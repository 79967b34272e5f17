"""Anthropic's Messages."""

from collections.abc import Sequence

from evalfence.clients.models.wires import messages, messages_stream
from evalfence.clients.streams.format import Cut, Format, Part, joined
from evalfence.records.trials import Output

_BLOCK_TYPES = ("content_block_start", "content_block_delta", "content_block_stop")
_TYPES = ("message_start", *_BLOCK_TYPES, "message_delta", "message_stop")


class Anthropic(Format):
    def owns(self, part: Part) -> bool:
        return part.type in _TYPES

    def recognizes(self, part: Part) -> bool:
        return part.type in _BLOCK_TYPES or (part.type == "message_start" and isinstance(part.get("message"), dict))

    def has_text(self, part: Part) -> bool:
        return part.type == "content_block_delta" and bool(part.value["delta"].get("text"))

    def read(self, parts: Sequence[Part]) -> Output:
        replies = []
        events = []
        for part in filter(self.owns, parts):
            events.append(part.event)
            if part.type == "message_stop":
                replies.append(messages.read(messages_stream.assemble(events)))
                events = []
        if events:
            raise Cut
        return joined(replies)
