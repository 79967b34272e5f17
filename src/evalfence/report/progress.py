"""A progress bar on a terminal, and plain lines anywhere else."""

import os
import sys
import time

from evalfence.runner.progress import Progress

_SECONDS_BETWEEN_LINES = 10


def progress_display() -> Progress:
    return _Bar() if sys.stderr.isatty() and not os.environ.get("CI") else _Lines()


class _Lines(Progress):
    def start(self, stage: str, trials: int) -> None:
        self._stage = stage
        self._total = trials
        self._done = 0
        self._say(f"{trials:,} to do")

    def advance(self) -> None:
        self._done += 1
        if time.monotonic() >= self._next_line:
            self._say(f"{self._done:,} of {self._total:,}")

    def _say(self, text: str) -> None:
        print(f"{self._stage}: {text}", file=sys.stderr, flush=True)
        self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES


class _Bar(Progress):
    def start(self, stage: str, trials: int) -> None:
        from rich import console, progress

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        self._bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
        self._task = self._bar.add_task(stage, total=trials)
        self._bar.start()

    def advance(self) -> None:
        self._bar.advance(self._task)

    def finish(self) -> None:
        self._bar.stop()
