"""Waiting for something to appear on GitHub."""

import time

_POLL_SECONDS = 10


class Wait:
    """A wait of up to `seconds`, taken in short pauses. `awaited` is named in the log."""

    def __init__(self, seconds: float, awaited: str) -> None:
        self._deadline = time.monotonic() + seconds
        self._pause = min(_POLL_SECONDS, seconds / 4)
        self._awaited = awaited

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._deadline

    def pause(self) -> None:
        print(f"Waiting for {self._awaited}.", flush=True)
        left = max(0, self._deadline - time.monotonic())
        time.sleep(min(self._pause, left))
