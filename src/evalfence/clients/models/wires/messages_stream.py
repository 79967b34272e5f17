"""Assembles the events of a streamed reply from Anthropic's Messages into the message that they spell."""

import json
from collections import defaultdict
from collections.abc import Iterable

from evalfence.clients.event_stream import Event
from evalfence.clients.models.request import Json
from evalfence.clients.models.wires.common import ErrorReply

# For each type of delta: the field that holds its piece, and the field of the block that the pieces make up.
_DELTAS = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "input_json_delta": ("partial_json", "input"),
}


def assemble(events: Iterable[Event]) -> Json:
    """The message, with the input of each tool call as JSON text. Events of unknown types are passed over."""
    message: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        try:
            data = json.loads(event.data)
        except ValueError:
            break
        match data.get("type", event.name):
            case "error":
                raise ErrorReply(data)
            case "message_start":
                message = data["message"]
            case "content_block_start":
                blocks[data["index"]] = data["content_block"]
            case "content_block_delta" if data["delta"]["type"] in _DELTAS:
                source, field = _DELTAS[data["delta"]["type"]]
                pieces[data["index"], field].append(data["delta"][source])
            case "message_delta":
                message |= data["delta"]
                # These counts are totals, and one that is null has not changed.
                counts = {name: count for name, count in (data.get("usage") or {}).items() if count is not None}
                message["usage"] = (message.get("usage") or {}) | counts
            case "message_stop":
                return message | {"content": _completed(blocks, pieces)}
    raise ErrorReply({"code": 502, "message": "the stream ended before the reply did"})


def _completed(blocks: dict[int, Json], pieces: dict[tuple[int, str], list[str]]) -> list[Json]:
    for (index, field), texts in pieces.items():
        start = "" if field == "input" else blocks[index].get(field) or ""
        blocks[index][field] = start + "".join(texts)
    return list(blocks.values())
