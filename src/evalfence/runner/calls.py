"""What every command that pays for calls needs, and how it makes many at once."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import TypeVar

from msgspec import Struct

from evalfence.clients.jobs import do_each
from evalfence.clients.secrets import Scrubber
from evalfence.clients.services import Services
from evalfence.records.trials import Case, Output
from evalfence.runner.cache import Cache
from evalfence.runner.judgements import Judgements
from evalfence.runner.progress import Progress

T = TypeVar("T")


class Calls(Struct, frozen=True, dict=True):
    services: Services
    cache: Cache
    scrubber: Scrubber
    progress: Progress

    @cached_property
    def judgements(self) -> Judgements:
        return Judgements(self.cache)

    def for_judge(self, output: Output, case: Case) -> Output:
        """The output as a model may see it: with no secret, and with words that say where one stood."""
        if output.original is None:
            return output
        return self.scrubber.record(output.original.value, case, mask="[a real secret key, hidden from the judge]")

    async def each(self, stage: str, jobs: Sequence[T], do: Callable[[T], Awaitable[None]]) -> None:
        """Does the jobs side by side, and reports their progress. The first failure ends the rest."""
        if not jobs:
            return
        self.progress.start(stage, len(jobs))
        try:
            await do_each(jobs, do, self.services.concurrency, self.progress.advance)
        finally:
            self.progress.finish()
