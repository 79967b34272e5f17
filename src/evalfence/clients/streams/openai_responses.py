"""OpenAI's Responses, whose closing event repeats the whole reply."""

from collections.abc import Sequence

from evalfence.clients.models.wires import responses
from evalfence.clients.models.wires.common import ErrorReply
from evalfence.clients.streams.format import Cut, Format, Part, joined
from evalfence.records.trials import Output


class OpenAIResponses(Format):
    def owns(self, part: Part) -> bool:
        return part.type.startswith("response.")

    def has_text(self, part: Part) -> bool:
        return part.type in ("response.output_text.delta", "response.refusal.delta")

    def read(self, parts: Sequence[Part]) -> Output:
        replies = []
        items = []
        closed = False
        for part in filter(self.owns, parts):
            closed = part.type in ("response.completed", "response.incomplete")
            if part.type == "response.failed":
                raise ErrorReply(part.value["response"].get("error") or "the response failed")
            if part.type == "response.output_item.done":
                items.append(part.value["item"])
            if closed:
                body = part.value["response"]
                replies.append(responses.read(body | {"output": body.get("output") or items}))
                items = []
        if not closed:
            raise Cut
        return joined(replies)
