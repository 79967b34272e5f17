"""What an endpoint can take, learnt from its replies: how many calls at once, and how many a second."""

from collections import defaultdict, deque
from collections.abc import Hashable
from statistics import fmean, median

from msgspec import Struct

_LEAST_WINDOW = 4
_MOST_WINDOW = 256
_LEAST_FIRST_RATE = 5.0  # one early refusal with a long wait must not set a crawl
_FIRST_BLIND_WAIT = 0.5  # seconds to pause after a refusal that names no time
_LONGEST_CHANCE_WAIT = 5  # a refusal that names more seconds is a limit's
_STREAK = 8  # so many refusals in a row are a limit's
_SAMPLE = 5  # the fewest accepted calls from which a rate is measured
_DOUBLING_ANSWERS = 30  # a pace doubles after so many answers,
_DOUBLING_SECONDS = 2  # or after the answers of so many seconds, if those are more
_JITTER = 0.05  # seconds of delay that say nothing about the server


class Sent(Struct):
    """One try, as it left."""

    at: float
    ahead: int  # tries that were already in flight
    kind: Hashable  # calls of one kind take about equally long
    number: int  # in the order of leaving


class Ramp(Struct, frozen=True):
    """How a window opens: its first size, its growth in a round trip, and its largest size."""

    first: int = 16
    growth: float = 4
    most: int = _MOST_WINDOW


class Window:
    """How many calls may be in flight.

    A server with few slots queues the rest, so calls sent into a full window take several times as
    long as those sent into an empty one. The window grows each round trip until that shows,
    and then settles where they take twice as long, which keeps every slot busy.
    """

    def __init__(self, fixed: int | None, ramp: Ramp) -> None:
        self.size = fixed or ramp.first
        self.gap = 0.0  # seconds between sends, so that a refusal can come back before a burst is all out
        self._fixed = fixed is not None
        self._resized_at = 0.0
        self._growth = ramp.growth  # 0 once queueing has shown
        self._most = ramp.most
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
        """Shrinks the window when tries fail unusually late, as they do that time out in the server's queue."""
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

    There is no pace until refusals show a limit. A limit's allowance is empty at each refusal, so what it
    accepted between two refusals is its rate, and is the same each time. Shared capacity refuses a share
    of calls at any pace, so there that figure falls as the pace does. Once it has halved, the pace is dropped.
    """

    def __init__(self) -> None:
        self.paused_until = 0.0
        self._pace: float | None = None
        self._answers = 0  # at this pace
        self._refused: deque[int] = deque(maxlen=_MOST_WINDOW)  # the numbers of the latest refused tries
        self._blind_wait = _FIRST_BLIND_WAIT
        self._mark: Sent | None = None  # the try from which the rate is being measured
        self._best = 0.0  # the highest rate measured since the pace was set

    @property
    def per_second(self) -> float | None:
        """The pace. It rises ever faster, to use what a pause saved and to notice a limit that has lifted."""
        if self._pace is None:
            return None
        doubling = max(_DOUBLING_ANSWERS, _DOUBLING_SECONDS * self._pace)
        return self._pace * (1 + (self._answers / doubling) ** 2)

    def set_pace(self, per_second: float | None) -> None:
        self._pace = per_second
        self._answers = 0

    def sent(self, sent: Sent) -> None:
        self._mark = self._mark or sent

    def answered(self, sent: Sent) -> None:
        if sent.at >= self.paused_until:
            self._answers += 1
            self._blind_wait = _FIRST_BLIND_WAIT

    def refused(self, sent: Sent, now: float, hint: float | None) -> bool:
        """Notes a refusal, and says whether it shows a limit, for which every call now pauses."""
        self._refused.append(sent.number)
        ends_streak = set(self._refused).issuperset(range(sent.number - _STREAK + 1, sent.number))
        is_limit = ends_streak or (hint or 0) > _LONGEST_CHANCE_WAIT
        is_news = sent.at >= self.paused_until
        if is_limit and hint:
            self.paused_until = max(self.paused_until, now + hint)
        elif is_limit and is_news:
            self.paused_until = now + self._blind_wait
            self._blind_wait = min(self._blind_wait * 2, 8)
        if is_news and (is_limit or self._pace):
            self._measure(sent)
        return is_limit

    def _measure(self, sent: Sent) -> None:
        mark = self._mark or sent
        refused = sum(mark.number < number <= sent.number for number in self._refused)
        accepted = sent.number - mark.number - refused
        if self._pace is None:  # the allowance may have begun full, so this is only a guess
            self._best = 0
            self.set_pace(max(_LEAST_FIRST_RATE, accepted / (self.paused_until - mark.at)))
        elif accepted >= _SAMPLE and sent.at > mark.at:
            rate = accepted / (sent.at - mark.at)
            self._best = max(self._best, rate)
            self.set_pace(rate if rate > self._best / 2 else None)
        else:
            return
        self._mark = sent
