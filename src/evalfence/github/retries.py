"""Which of GitHub's refusals are worth another try, and how long to wait for it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from evalfence.github.errors import GitHubError, MissingPermission, NotFound, RateLimited, Unavailable

T = TypeVar("T")

TIMEOUT_SECONDS = 30
# GitHub asks for at least a minute when a rate limit names no time.
UNSTATED_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Retries:
    tries: int = 6
    first_wait: float = 0.5
    patience: float = 300
    """The most seconds spent waiting, in all, for one request."""
    sleep: Callable[[float], None] = time.sleep

    def run(self, attempt: Callable[[], T]) -> T:
        waited = 0.0
        failures = count(1)
        while True:
            try:
                return attempt()
            except Unavailable as error:
                failed = next(failures)
                wait = self.first_wait * 2 ** (failed - 1)
                if isinstance(error, RateLimited):
                    wait = max(wait, error.wait)
                waited += wait
                if failed >= self.tries or waited > self.patience:
                    raise
                self.sleep(wait)

    def run_once(self, send: Callable[[], object], took_effect: Callable[[], object]) -> None:
        """For a write that must not happen twice. One whose answer was lost may have happened all the same."""
        tries = count()
        self.run(lambda: (next(tries) > 0 and took_effect()) or send())


def refusal(doing: str, needs: str | None, status: int, headers: Mapping[str, str], said: str) -> GitHubError:
    """The error for a reply of 400 or more. `needs` is the permission that the request takes."""
    opening = f"Could not {doing}: GitHub answered {status}" + (f" ({said[:300]})." if said else ".")
    if (wait := _rate_limit_wait(status, headers, said)) is not None:
        return RateLimited(f"{opening} Re-run the job in {wait // 60 + 1:.0f} min.", status, wait)
    if status >= 500:
        return Unavailable(f"{opening} Re-run the job once GitHub has recovered.", status)
    if status == 403 and needs and "not accessible by" in said:
        return MissingPermission(doing, needs)
    if status in (404, 410):
        return NotFound(opening, status)
    if status == 401:
        return GitHubError(f"{opening} Check that the token is valid and has not expired.", status)
    return GitHubError(opening, status)


def no_answer(doing: str, error: Exception) -> Unavailable:
    # Only the kind of error is shown: its text can hold a signed URL.
    return Unavailable(f"Could not {doing}: no complete answer from GitHub ({type(error).__name__}). Re-run the job.")


def _rate_limit_wait(status: int, headers: Mapping[str, str], said: str) -> float | None:
    if status not in (403, 429):
        return None
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0.0, int(reset) - time.time())
    return UNSTATED_WAIT_SECONDS if status == 429 or "rate limit" in said.lower() else None
