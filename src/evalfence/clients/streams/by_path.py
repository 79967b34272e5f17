"""Any other format, which the config describes."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from evalfence.clients.streams.format import Cut, Format, Part
from evalfence.errors import ConfigError
from evalfence.files.json_values import MISSING, JsonPath, json_or_missing, picker
from evalfence.records.settings import Settings
from evalfence.records.trials import Output

WHOLE_DATA = "@"


class StreamPaths(Settings, Format):
    """Where the text stands in a stream of the service's own format."""

    text: JsonPath
    """The path to the piece of text in an event. `@` is the event's data itself."""
    event: str | None = None
    """Take text only from the events with this name or `type`."""
    end: str | None = Field(None, min_length=1)
    """The name, `type` or data of the closing event, or a key that is true in it. A stream that lacks it was cut."""

    def owns(self, part: Part) -> bool:
        return isinstance(self._piece(part), str)

    def has_text(self, part: Part) -> bool:
        return bool(self._piece(part))

    def read(self, parts: Sequence[Part]) -> Output:
        pieces = [self._piece(part) for part in parts if self.owns(part)]
        if not pieces and not all(part.is_opening or part.is_done or self._closes(part) for part in parts):
            raise ConfigError(f"none has text at `{self.text}`")
        if not parts or (self.end and not any(map(self._closes, parts))):
            raise Cut
        decoded = [json_or_missing(piece) for piece in pieces] if self.text == WHOLE_DATA else pieces
        # Data that is in quotes in every event is JSON text. In only some, the quotes are the answer's.
        return Output("".join(decoded if all(isinstance(piece, str) for piece in decoded) else pieces))

    def _piece(self, part: Part) -> Any:
        if part.is_done or (self.event and self.event not in (part.event.name, part.type)):
            return MISSING
        if self.text != WHOLE_DATA:
            return picker(self.text)(part.value)
        return MISSING if self._closes(part) else part.event.data

    def _closes(self, part: Part) -> bool:
        if not self.end:
            return False
        return self.end in (part.event.name, part.type, part.event.data.strip()) or bool(part.get(self.end))
