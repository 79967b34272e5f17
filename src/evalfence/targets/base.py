"""What a target is. A new one has a class of settings that builds it, and writes `call`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import ClassVar

from evalfence.clients.services import Services
from evalfence.clients.workers.lease import Lease
from evalfence.clients.workers.read_log import ReadLog
from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.records.parts import Part
from evalfence.records.run import TargetInfo
from evalfence.records.settings import Settings
from evalfence.records.trials import Case, CaseRun, Output


class Target(ABC):
    info: TargetInfo
    # These two default to the cautious value, so that a new target cannot pass by leaving one out.
    # Whether the answers may depend on files that the config does not name.
    opaque = True
    # Whether another commit's checkout gets that commit's answers. It would not from a running service.
    runs_apart = False
    # Where it does not, how the user can make it do so.
    runs_apart_advice = "Compare with a baseline that was recorded on the base branch."
    # Whether it runs the project's code, which needs the working tree's ignored files wherever it is checked out.
    runs_code = False
    # Whether it answers many cases at once, and so must be told which to `expect`.
    batched = False
    # False where its trials are only read, so that they are no calls on the bill.
    paid = True
    # What its code is seen to read, where that is traced. Stored answers serve only while their reads hold.
    read_log: ReadLog | None = None
    # Where it reports no tool calls, how the user can make it do so.
    missing_tool_calls_advice: str | None = None
    # The same for what it retrieved.
    missing_context_advice: str | None = "Only an app or recorded outputs can report one."

    def reported_parts(self) -> tuple[Part, ...]:
        """What its outputs hold of a reply."""
        parts: list[Part] = ["reply"]
        if not self.missing_tool_calls_advice:
            parts += ["tool_calls", "tool_results"]
        if not self.missing_context_advice:
            parts.append("context")
        return tuple(parts)

    def check_matches_app(self) -> None:  # noqa: B027 (most targets have nothing to check)
        """Raises ConfigError where the app's own files show that the config would test something else."""

    def prepare(self, case: Case) -> CaseRun:
        """Renders the case's request. A mistake is a ConfigError here, before any call."""
        return CaseRun(case)

    def expect(self, entries: Sequence[CaseRun]) -> None:  # noqa: B027
        """Tells a batched target which calls come next: one for each time that a case is listed."""

    def lease(self, services: Services) -> AbstractAsyncContextManager[Lease | None]:
        """Reserves a worker for all the turns of one trial, where the target has workers."""
        return nullcontext()

    @abstractmethod
    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        """Gets the output of one trial. Raises TrialFailed where the app is at fault, and Unscored for an outage."""


class TargetSettings(Settings):
    key: ClassVar[str]  # the setting that selects this kind
    brings_cases: ClassVar[bool] = False  # the target has cases and graders of its own

    @abstractmethod
    def build(self, project: Project, env: Mapping[str, str]) -> Target: ...

    def secret_variables(self) -> list[str]:
        """The environment variables that hold its keys."""
        return []

    def results_in(self, cases: TableSource, project: Project) -> set[str]:
        """The columns of these cases that hold the target's results, and so are no inputs."""
        return set()
