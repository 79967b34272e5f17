"""What an endpoint can take, learnt from its replies: how many calls at once, and how many a second."""

from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from statistics import fmean, median

_FIRST_WINDOW, _LEAST_WINDOW, _MOST_WINDOW = 16, 4, 256
_LEAST_FIRST_RATE = 2.0  # one early refusal with a long wait must not set a crawl
_FIRST_BLIND_WAIT = 0.5  # seconds to pause after a refusal that names no time
_RECENCY = 1 / 30
_LONGEST_CHANCE_WAIT = 5  # a refusal that names more seconds is a limit's
_DENSE = ((12, 16), (30, 64))  # so many refusals among so many tries in a row are no chance
_JITTER = 0.05  # seconds of delay that say nothing about the server


@dataclass(slots=True)
class Sent:
    """One try, as it left."""

    at: float
    ahead: int  # tries that were already in flight
    kind: Hashable  # calls of one kind take about equally long
    number: int  # in the order of leaving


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
        self._growth = 4.0  # 0 once queueing has shown
        self._most = _MOST_WINDOW
        self._overdue = 0  # tries that timed out, less those answered since
        self._unloaded: dict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=16))
        self._slowdowns: list[float] = []

    def answered(self, sent: Sent, now: float) -> None:
        if self._fixed:
            return
        self._overdue = max(0, self._overdue - 1)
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
        self.gap = min(usual / 4, 0.25) / self.size if self._growth and self.size < self._most else 0

    def failed(self, sent: Sent, now: float) -> None:
        """When most tries fail after an unusually long time, they are timing out in the server's queue."""
        fastest = min(self._unloaded[sent.kind], default=0)
        if self._fixed or sent.at < self._resized_at or now - sent.at < max(1, 2 * fastest):
            return
        self._overdue += 1
        if self._overdue >= 3:
            self._most = max(1, self.size // 2)
            self._resize(self.size / 4, now)

    def _resize(self, size: float, now: float) -> None:
        self.size = min(self._most, max(_LEAST_WINDOW, round(size)))
        self._resized_at, self._overdue = now, 0
        self._slowdowns.clear()


class Rate:
    """How many calls may start each second.

    An overloaded gateway refuses a share of calls at any rate, and slowing down does not help. So there
    is no limit until refusals come thick, which a real limit soon makes them do.

    Then the server's allowance is empty at each refusal, so what it accepted between two refusals is its
    rate. From there the rate creeps up, to use what was saved during the pause and to notice a
    limit that has lifted. Shared capacity refuses a few calls at any rate, so rare refusals only
    undo that creep.
    """

    def __init__(self) -> None:
        self.per_second: float | None = None
        self.paused_until = 0.0
        self._since: float | None = None  # the last refusal, or else the first call
        self._accepted = 0  # since then
        self._refused_at = -1.0
        self._estimate = 0.0
        self._evidence = 0  # how many accepted calls it was made from
        self._refused_share = 0.0  # of recent calls
        self._blind_wait = _FIRST_BLIND_WAIT
        self._scattered: deque[int] = deque(maxlen=_MOST_WINDOW)  # the tries that were refused before a limit showed

    def sent(self, now: float) -> None:
        self._accepted += 1
        self._refused_share *= 1 - _RECENCY
        if self._since is None:
            self._since = now

    def answered(self, sent: Sent) -> None:
        if self.per_second and sent.at > self._refused_at:
            lifted = self._accepted > 4 * self._evidence
            self.per_second += min(1, self.per_second / 2) if lifted else min(0.1, self.per_second / 20)
            self._blind_wait = _FIRST_BLIND_WAIT

    def by_chance(self, sent: Sent, hint: float | None) -> bool:
        """Notes a refusal, and says whether it is too early to take it for a limit."""
        if self.per_second or (hint or 0) > _LONGEST_CHANCE_WAIT:
            return False
        self._scattered.append(sent.number)
        if any(sum(0 <= sent.number - n < span for n in self._scattered) >= least for least, span in _DENSE):
            return False
        self._accepted -= 1
        return True

    def refused(self, sent: Sent, now: float, hint: float | None) -> None:
        self._refused_share += _RECENCY
        self.paused_until = max(self.paused_until, now + (hint or 0))
        if sent.at < self._refused_at or self._since is None:
            return  # it left before the last refusal came back, so it is no news
        if not hint:
            self.paused_until = max(self.paused_until, now + self._blind_wait)
            self._blind_wait = min(self._blind_wait * 2, 8)
        accepted = self._accepted - 1
        if not self._estimate:
            measured = max(_LEAST_FIRST_RATE, accepted / (self.paused_until - self._since))
            self._estimate = self.per_second or measured
        elif accepted:
            common = self._refused_share > 0.2
            least = max(self._estimate / 2, 1 / (self.paused_until - now)) if common else self._estimate
            self._estimate = min(self.per_second or least, max(least, accepted / (now - self._since)))
        self.per_second = self._estimate
        self._since = self._refused_at = now
        self._evidence, self._accepted = accepted or self._evidence, 0
