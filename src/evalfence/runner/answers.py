"""The target's answers in the cache, each with what the user's code had read when it gave it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice

from msgspec import Struct

from evalfence.clients.workers.read_log import ReadLog
from evalfence.records.names import fingerprint
from evalfence.records.reads import Reads
from evalfence.records.trials import CaseRun, Output
from evalfence.runner.cache import Cache
from evalfence.targets.base import Target


class Answer(Struct, omit_defaults=True):
    output: Output
    asked: datetime
    link: str | None = None  # the key of the last link of its reads


class _Link(Struct, omit_defaults=True):
    """The reads that were new at some moment. As a chain, they are stored once however many answers share them."""

    reads: Reads
    earlier: str | None = None


class Answers:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._chains: dict[ReadLog, _Chain] = {}

    def find(self, target: Target, trials: Iterable[tuple[CaseRun, int]]) -> list[Answer | None]:
        """Each trial's cached answer, unless something that was read for it has changed or cannot be checked."""
        keys = [_trial_key(entry, trial) for entry, trial in trials]
        stored = self._cache.get_all([key for key in keys if key], Answer)
        usable = {key: answer for key, answer in stored.items() if self._reads_hold(target, answer)}
        return [usable.get(key) if key else None for key in keys]

    def put(self, target: Target, entry: CaseRun, trial: int, output: Output) -> None:
        key = _trial_key(entry, trial)
        if key:
            link = self._chain(target.read_log).save() if target.read_log else None
            self._cache.put(key, Answer(output, datetime.now(UTC), link))

    def _reads_hold(self, target: Target, answer: Answer) -> bool:
        if target.read_log is None:
            return not answer.link
        return self._chain(target.read_log).take_over(answer.link)

    def _chain(self, log: ReadLog) -> "_Chain":
        if log not in self._chains:
            self._chains[log] = _Chain(self._cache, log)
        return self._chains[log]


class _Chain:
    """Moves one log's reads to and from the cache."""

    def __init__(self, cache: Cache, log: ReadLog) -> None:
        self._cache = cache
        self._log = log
        self._holding: dict[str, bool] = {}  # by link
        self._last_link: str | None = None
        self._saved = 0  # how many of the log's reads the chain has

    def save(self) -> str | None:
        """Stores the reads that the chain lacks, and returns the key of its last link."""
        reads = self._log.reads
        if len(reads) > self._saved:
            newest = islice(reversed(reads.items()), len(reads) - self._saved)
            link = _Link(dict(newest), self._last_link)
            self._last_link = f"reads:{fingerprint(link.reads, link.earlier)}"
            self._saved = len(reads)
            self._cache.put(self._last_link, link)
        return self._last_link

    def take_over(self, key: str | None) -> bool:
        """Adds the reads up to a stored link to the log if they all still hold, and says whether they do."""
        walked = []
        reads: Reads = {}
        while key and key not in self._holding:
            link = self._cache.get(key, _Link)
            if link and self._log.allows_reuse(link.reads):
                walked.append(key)
                reads |= link.reads
                key = link.earlier
            else:
                self._holding[key] = False
        holds = self._holding[key] if key else bool(walked)
        self._holding |= dict.fromkeys(walked, holds)
        if holds:
            self._log.note(reads)
        return holds


def _trial_key(entry: CaseRun, trial: int) -> str | None:
    """Where a trial's answer is cached, or None where it may not be."""
    if not entry.request_key:
        return None
    # The id keeps the answers of two cases with one request apart.
    return f"{entry.request_key}:{trial}:{entry.case.id}"
