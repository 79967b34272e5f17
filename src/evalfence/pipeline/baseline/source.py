"""A baseline, and the interface of the places that one can come from."""

from abc import ABC, abstractmethod
from typing import Literal, Self

from msgspec import Struct, field

from evalfence.pipeline.baseline.side import BaseSide
from evalfence.records.findings import Finding
from evalfence.records.policy import Policy
from evalfence.records.run import Bill, Run, content_of
from evalfence.suite.load import Suite

# "recorded": in the base's own environment. "checkout": just now, in a checkout. "kept": in one, by an earlier check.
Provenance = Literal["recorded", "checkout", "kept"]


class Baseline(Struct, frozen=True):
    """What a change is compared with. Where there is no run, `findings` says what follows from that."""

    run: Run | None
    findings: tuple[Finding, ...] = ()
    origin: Provenance = "recorded"
    policy: Policy | None = None  # the base's, where there is no run to hold it
    bill: Bill = field(default_factory=Bill)  # what this check paid for it
    side: BaseSide | None = None  # where an app's cases can be run again


class BaseSuite(Struct, frozen=True):
    """What is known of the suite at the base commit, without running it."""

    exists: bool
    content: tuple[str, str] | None = None  # as `content_of` gives it; None where the suite does not load

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(exists=True, content=content_of(run))

    @property
    def files(self) -> str | None:
        """The fingerprint of its files alone, without what its target takes from the environment."""
        return self.content[0] if self.content else None

    def matches(self, run: Run | None) -> bool:
        """Whether the run is of the same content."""
        return run is not None and content_of(run) == self.content


class Search(Struct, frozen=True):
    """What a source is told when it is asked for a baseline."""

    suite: Suite  # the change's
    base: BaseSuite
    recorded: Run | None  # perhaps of an older commit; its answers serve wherever the request is the same


class BaselineSource(ABC):
    """A place that a baseline can come from. A new source needs only `find`, the one method that may call a model."""

    @abstractmethod
    async def find(self, search: Search) -> Baseline | None:
        """The baseline, or None to leave it to the next source."""

    def base_suite(self) -> BaseSuite | None:
        """The suite at the base commit, if this source knows it for certain."""
        return None

    def recorded_run(self) -> Run | None:
        """A recorded run of the base or of an earlier commit, if this source has one."""
        return None

    def close(self) -> None:  # noqa: B027
        """Frees what the source holds."""


class StoredRun(BaselineSource):
    """A run that the user named, such as the file of `--baseline`."""

    def __init__(self, run: Run) -> None:
        self._run = run

    async def find(self, search: Search) -> Baseline:
        return Baseline(self._run)

    def base_suite(self) -> BaseSuite:
        return BaseSuite.of(self._run)

    def recorded_run(self) -> Run:
        return self._run
