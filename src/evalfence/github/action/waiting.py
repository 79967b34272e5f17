"""Waiting for something to appear on GitHub."""

import time

_FIRST_PAUSE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 120


class Wait:
    """Pauses that add up to `seconds`. They grow, since each look costs requests. `awaited` is named in the log."""

    def __init__(self, seconds: float, awaited: str) -> None:
        self._left = seconds
        self._pause = min(_FIRST_PAUSE_SECONDS, seconds / 4)
        self._awaited = awaited

    @property
    def is_over(self) -> bool:
        return self._left <= 0

    def pause(self) -> None:
        print(f"Waiting for {self._awaited}.", flush=True)
        time.sleep(min(self._pause, self._left))
        self._left -= self._pause
        self._pause = min(self._pause * 1.25, _LONGEST_PAUSE_SECONDS)
