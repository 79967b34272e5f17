"""The rest of an app's reply, round the part that is its output, so that a run stores that part only once."""

from collections import deque
from dataclasses import dataclass
from typing import Any, Self

Place = tuple[str | int, ...]  # keys and indexes, from the top of a JSON value


@dataclass(slots=True)
class Envelope:
    rest: Any  # the reply, with null at `place`
    place: Place | None = None  # None where the output is computed from the reply, as by `join(' ', parts)`

    @classmethod
    def around(cls, value: Any, reply: Any) -> Self:
        """The envelope of a value that was picked from the reply."""
        place = _find(value, reply)
        if place is None:
            return cls(reply)
        return cls(_replaced(reply, place, None), place)

    def holding(self, value: Any) -> Any:
        """The whole reply, with the value back in its place."""
        if self.place is None:
            return self.rest
        return _replaced(self.rest, self.place, value)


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


def _replaced(document: Any, place: Place, value: Any) -> Any:
    """A copy of the document with the value at that place."""
    if not place:
        return value
    step = place[0]
    copy = document.copy()
    copy[step] = _replaced(document[step], place[1:], value)
    return copy
