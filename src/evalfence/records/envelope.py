"""The rest of an app's reply, round the part that is its output, so that a run stores that part only once."""

from collections import deque
from typing import Any, Self

from msgspec import Struct

Place = tuple[str | int, ...]  # keys and indexes, from the top of a JSON value


class Envelope(Struct, omit_defaults=True):
    rest: Any  # the reply, with null at `place`
    place: Place | None = None  # None where the output is computed from the reply, as by `join(' ', parts)`
    context_place: Place | None = None  # the same for the context, which is often most of the reply

    @classmethod
    def around(cls, value: Any, reply: Any, context: Any = None) -> Self:
        """The envelope of a value, and of a context, that were picked from the reply."""
        place = _find(value, reply)
        rest = _replaced(reply, place, None)
        context_place = _find(context, rest) if context else None
        return cls(_replaced(rest, context_place, None), place, context_place)

    def holding(self, value: Any, context: Any = None) -> Any:
        """The whole reply, with the value and the context back in their places."""
        rest = _replaced(self.rest, self.context_place, context)
        return _replaced(rest, self.place, value)


def _find(value: Any, reply: Any) -> Place | None:
    queue: deque[tuple[Place, Any]] = deque([((), reply)])
    while queue:
        place, part = queue.popleft()
        if part is value:
            return place
        if isinstance(part, dict):
            queue.extend(((*place, key), child) for key, child in part.items())
        elif isinstance(part, list):
            queue.extend(((*place, index), child) for index, child in enumerate(part))
    return None


def _replaced(document: Any, place: Place | None, value: Any) -> Any:
    """A copy of the document with the value at that place. With no place, the document as it is."""
    if place is None:
        return document
    if not place:
        return value
    step = place[0]
    copy = document.copy()
    copy[step] = _replaced(document[step], place[1:], value)
    return copy
