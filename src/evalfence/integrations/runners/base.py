"""What evalfence needs to know of a test runner."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from evalfence.integrations.runners.command import Command
from evalfence.integrations.runners.outcome import Report


class NoReport(Exception):
    """The runner ended before it had reported on every test."""


class NotCollected(Exception):
    """Some tests could not be loaded, so the runner cannot say which there are."""


class Job(Struct, frozen=True):
    """One start of a runner."""

    folder: Path  # where it starts
    scratch: Path  # a new, empty folder, so that no earlier report can be taken for this one
    selectors: Sequence[Any] | None = None  # of the tests to run; None runs all
    only_list: bool = False
    repeats: int = 1

    @property
    def report(self) -> Path:
        return self.scratch / "report.json"

    def read_report(self) -> Any:
        try:
            return json.loads(self.report.read_bytes())
        except (OSError, ValueError):
            raise NoReport from None


class Launch(Struct, frozen=True):
    words: list[str]
    env: Mapping[str, str]


class Adapter(ABC):
    """Starts one kind of runner with its cache, retries and early exit off, and reads what it reports."""

    name: ClassVar[str]
    can_list: ClassVar[bool] = False  # whether it names its tests without running them
    reports_its_end: ClassVar[bool] = True  # whether a report with gaps can be told from a whole one

    def __init__(self, command: Command) -> None:
        self.command = command

    @abstractmethod
    def launch(self, job: Job, env: Mapping[str, str]) -> Launch:
        """Writes what the runner needs into the job's scratch folder, and says how to start it.

        It may run more tests than the job selects, and fewer repeats than the job asks for.
        """

    @abstractmethod
    def read(self, job: Job) -> Report:
        """Reads the report. Raises NoReport or NotCollected where it is not whole."""
