"""Waiting for something to appear on GitHub."""

import time

_FIRST_PAUSE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 120


class Wait:
    """A wait of up to `seconds`, in pauses that grow, since each look costs requests. `awaited` is named in the log."""

    def __init__(self, seconds: float, awaited: str) -> None:
        self._deadline = time.monotonic() + seconds
        self._pause = min(_FIRST_PAUSE_SECONDS, seconds / 4)
        self._awaited = awaited

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._deadline

    def pause(self) -> None:
        print(f"Waiting for {self._awaited}.", flush=True)
        left = max(0, self._deadline - time.monotonic())
        time.sleep(min(self._pause, left))
        self._pause = min(self._pause * 1.25, _LONGEST_PAUSE_SECONDS)
