"""Pays for each judgement by a model once, in a run, a calibration or an experiment."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

from evalfence.records.trials import Grade
from evalfence.runner.cache import Cache

if TYPE_CHECKING:
    from evalfence.graders.judge.judge import Judgement

T = TypeVar("T", Grade, "Judgement")

LONGEST_REASON = 4000


class Judgements:
    """Looks in memory, among the calls under way and in the cache before it asks."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._known: dict[str, Any] = {}
        self._under_way: dict[str, asyncio.Task[Any]] = {}

    def remember(self, key: str, grade: Grade) -> None:
        """Takes a grade from a stored run."""
        self._known[key] = grade

    def forget(self) -> None:
        """Drops what is in memory."""
        self._known.clear()

    async def get(self, key: str, kind: type[T], ask: Callable[[], Awaitable[T]]) -> T:
        """The judgement under this key. One that is unscored, or whose call raised, is asked for again next time."""
        known: T | None = self._known.get(key) or self._cache.get(key, kind)
        if known is not None:
            return known
        if key not in self._under_way:
            self._under_way[key] = asyncio.create_task(self._ask(key, ask))
        judgement: T = await self._under_way[key]
        return judgement

    async def _ask(self, key: str, ask: Callable[[], Awaitable[T]]) -> T:
        try:
            judgement = await ask()
        finally:
            del self._under_way[key]
        if judgement.score is not None:
            self._known[key] = judgement
            self._cache.put(key, judgement)
        return judgement
