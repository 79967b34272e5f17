"""What an endpoint can take, learnt from its replies: how many calls at once, and how many a second."""

from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from statistics import fmean, median

_FIRST_WINDOW, _LEAST_WINDOW, _MOST_WINDOW = 16, 4, 256
_JITTER = 0.05  # seconds of delay that say nothing about the server


@dataclass(slots=True)
class Sent:
    """One try, as it left."""

    at: float
    ahead: int  # tries that were already in flight
    kind: Hashable  # calls of one kind take about equally long


class Window:
    """How many calls may be in flight.

    A server with few slots queues the rest, so calls sent into a full window take several times as
    long as those sent into an empty one. The window grows fourfold each round trip until that shows,
    and then settles where they take twice as long, which keeps every slot busy.
    """

    def __init__(self, fixed: int | None) -> None:
        self.size = fixed or _FIRST_WINDOW
        self.gap = 0.0  # seconds between sends, so that a refusal can come back before a burst is all out
        self._fixed = fixed is not None
        self._resized_at = 0.0
        self._growth = 4.0
        self._unloaded: dict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=16))
        self._slowdowns: list[float] = []

    def answered(self, sent: Sent, now: float) -> None:
        if self._fixed:
            return
        latency, unloaded = now - sent.at, self._unloaded[sent.kind]
        if sent.ahead < _LEAST_WINDOW or len(unloaded) < 2:
            unloaded.append(latency)
        if sent.at < self._resized_at or sent.ahead < self.size // 2:
            return
        usual = fmean(unloaded)
        self._slowdowns.append((latency + _JITTER) / (usual + _JITTER))
        if len(self._slowdowns) < max(4, self.size // 8):
            return
        slowdown = median(self._slowdowns)
        if slowdown > 1.75:
            self._growth = 0
        self._resize(self.size * (self._growth or min(2, 2 / slowdown)), now)
        self.gap = min(usual / 4, 0.25) / self.size if self._growth and self.size < _MOST_WINDOW else 0

    def _resize(self, size: float, now: float) -> None:
        self.size = max(_LEAST_WINDOW, min(_MOST_WINDOW, round(size)))
        self._resized_at = now
        self._slowdowns.clear()


class Rate:
    """How many calls may start each second.

    The server's allowance is empty at each refusal, so what it accepted between two refusals is its
    rate. From there the rate creeps up, to use what was saved during the pause and to notice a
    limit that has lifted.
    """

    def __init__(self) -> None:
        self.per_second: float | None = None
        self.paused_until = 0.0
        self._since: float | None = None
        self._refused_at = 0.0
        self._accepted = 0
        self._blind_wait = 0.5

    def sent(self, now: float) -> None:
        self._accepted += 1
        if self._since is None:
            self._since = now

    def answered(self, sent: Sent) -> None:
        if self.per_second and sent.at > self._refused_at:
            self.per_second += min(0.1, self.per_second / 20)
            self._blind_wait = 0.5

    def refused(self, sent: Sent, now: float, hint: float | None) -> None:
        self.paused_until = max(self.paused_until, now + (hint or 0))
        if sent.at <= self._refused_at or self._since is None:
            return  # it left before the last refusal came back, so it is no news
        if not hint:
            self.paused_until = max(self.paused_until, now + self._blind_wait)
            self._blind_wait = min(self._blind_wait * 2, 8)
        accepted = self._accepted - 1
        if self.per_second is None:
            self.per_second = max(accepted, 1) / (self.paused_until - self._since)
        elif accepted:
            self.per_second = min(self.per_second, max(self.per_second / 2, accepted / (now - self._since)))
        self._since = self._refused_at = now
        self._accepted = 0
