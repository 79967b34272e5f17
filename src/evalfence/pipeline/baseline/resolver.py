"""Takes the baseline from the first source that has one."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from evalfence.pipeline.baseline.source import Baseline, BaselineSource, BaseSuite, Search
from evalfence.records.run import Run
from evalfence.suite.load import Suite


class BaselineResolver:
    """Asks its sources in order, so list the cheapest first. The last must always have an answer.

    Only `resolve` may call a model. Use the resolver in a `with` block, since a source may hold a checkout.
    """

    def __init__(self, sources: Sequence[BaselineSource]) -> None:
        self._sources = sources

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for source in self._sources:
            source.close()

    @cached_property
    def base_suite(self) -> BaseSuite:
        """The suite at the base commit, which shows whether a change touches it at all."""
        for source in self._sources:
            known = source.base_suite()
            if known:
                return known
        raise AssertionError("no source knows the base")

    @cached_property
    def recorded_run(self) -> Run | None:
        """The nearest recorded run. Even one of an older commit saves calls where requests are unchanged."""
        for source in self._sources:
            run = source.recorded_run()
            if run:
                return run
        return None

    @property
    def is_recorded(self) -> bool:
        """Whether a recorded run has the base's content, and so is its baseline."""
        return self.base_suite.matches(self.recorded_run)

    async def resolve(self, suite: Suite) -> Baseline:
        """The baseline for `suite`, which is the change's."""
        # A suite that does not load cannot be run, so no stored answers are looked for.
        recorded = self.recorded_run if self.base_suite.content else None
        search = Search(suite, self.base_suite, recorded)
        for source in self._sources:
            baseline = await source.find(search)
            if baseline:
                return baseline
        raise AssertionError("no source gave a baseline")
