"""Which of GitHub's refusals are worth another try, and how long to wait for it."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from msgspec import Struct

from evalfence.github.errors import GitHubError, MissingPermission, NotFound, RateLimited, Unavailable

T = TypeVar("T")

USER_AGENT = "evalfence"
# Unpinned requests move to a newer version once GitHub retires its default, and that removes fields.
API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 30
FIRST_WAIT_SECONDS = 0.5
# GitHub asks for at least a minute when a rate limit names no time.
UNSTATED_WAIT_SECONDS = 60


class Retries(Struct, frozen=True):
    tries: int = 6
    patience: float = 300
    """The most seconds spent waiting, in all, for one request."""
    sleep: Callable[[float], None] = time.sleep

    def run(self, attempt: Callable[[], T]) -> T:
        """Calls `attempt` until GitHub answers, waiting twice as long after each failure."""
        failures = 0
        waited = 0.0
        while True:
            try:
                return attempt()
            except Unavailable as error:
                wait = FIRST_WAIT_SECONDS * 2**failures
                if isinstance(error, RateLimited):
                    wait = max(wait, error.wait)
                failures += 1
                waited += wait
                if failures >= self.tries or waited > self.patience:
                    raise
                self.sleep(wait)

    def run_once(self, send: Callable[[], object], took_effect: Callable[[], bool]) -> None:
        """Retries a write that must not happen twice. One whose answer was lost may have happened all the same."""
        was_sent = False

        def attempt() -> None:
            nonlocal was_sent
            if was_sent and took_effect():
                return
            was_sent = True
            send()

        self.run(attempt)


def refusal(doing: str, needs: str | None, status: int, headers: Mapping[str, str], message: str) -> GitHubError:
    """The error for a reply of 400 or more. `needs` is the permission that the request takes."""
    quoted = f" ({message[:300]})" if message else ""
    opening = f"Could not {doing}: GitHub answered {status}{quoted}."
    wait = _rate_limit_wait(status, headers, message)
    if wait is not None:
        return RateLimited(f"{opening} Re-run the job in {wait // 60 + 1:.0f} min.", status, wait)
    if status >= 500:
        return Unavailable(f"{opening} Re-run the job once GitHub has recovered.", status)
    if status == 403 and needs and "not accessible by" in message:
        return MissingPermission(doing, needs)
    if status in (404, 410):
        return NotFound(opening, status)
    if status == 401:
        return GitHubError(f"{opening} Check that the token is valid and has not expired.", status)
    return GitHubError(opening, status)


def no_answer(doing: str, error: Exception) -> Unavailable:
    """The error for a request that got no whole reply. It omits the cause's text, which can hold a signed URL."""
    return Unavailable(f"Could not {doing}: no complete answer from GitHub ({type(error).__name__}). Re-run the job.")


def _rate_limit_wait(status: int, headers: Mapping[str, str], message: str) -> float | None:
    if status not in (403, 429):
        return None
    seconds = headers.get("retry-after", "")
    if seconds.isdecimal():
        return float(seconds)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0.0, int(reset) - time.time())
    return UNSTATED_WAIT_SECONDS if status == 429 or "rate limit" in message.lower() else None
