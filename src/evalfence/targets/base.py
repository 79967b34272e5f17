"""What every kind of target does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from evalfence.clients.services import Services
from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.records.run import TargetInfo
from evalfence.records.settings import Settings
from evalfence.records.trials import Case, CaseRun, Output


class Target(ABC):
    info: TargetInfo
    # True where the answers may hang on files that the config does not name.
    opaque = False
    # False where another commit's checkout would reach the same running service.
    runs_apart = True
    # False where its trials are only read, so that they are no calls on the bill.
    paid = True
    # What to do, where a call of a tool would never be seen.
    to_report_tool_calls: str | None = None

    def prepare(self, case: Case) -> CaseRun:
        """Renders the case's request. A mistake is a ConfigError here, before any call."""
        return CaseRun(case)

    @abstractmethod
    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        """Raises TrialFailed or Unscored where there is no output."""


class TargetSettings(Settings):
    key: ClassVar[str]  # the setting that selects this kind

    @abstractmethod
    def build(self, project: Project, env: Mapping[str, str]) -> Target: ...

    def secret_variables(self) -> list[str]:
        return []

    def results_in(self, cases: TableSource, project: Project) -> set[str]:
        """The columns of these cases that hold the target's results, and so are no inputs."""
        return set()
