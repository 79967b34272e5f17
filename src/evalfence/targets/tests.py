"""The team's own test suite. Each test is a case, and grades itself."""

import asyncio
import os
import shlex
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from evalfence.clients.error_line import error_line
from evalfence.clients.services import Services
from evalfence.clients.workers.process import Process
from evalfence.errors import BrokenSystem, CannotEvaluate, TrialFailed, Unscored
from evalfence.files.project import Project
from evalfence.graders.base import Grader, Rating, TrialView
from evalfence.integrations.runners.base import Job, NoReport, NotCollected
from evalfence.integrations.runners.kinds import recognise
from evalfence.integrations.runners.outcome import Outcome, Report
from evalfence.records.names import fingerprint
from evalfence.records.run import TargetInfo
from evalfence.records.structs import replace
from evalfence.records.trials import Case, CaseRun, Grade, Origin, Output
from evalfence.targets.app import CodeSettings
from evalfence.targets.batch import Answer, BatchTarget
from evalfence.targets.command import command_words

_KEPT_BYTES = 20_000
_LONGEST_MESSAGE = 1000


class TestsSettings(CodeSettings):
    key: ClassVar[str] = "tests"
    brings_cases: ClassVar[bool] = True
    tests: Annotated[list[str], BeforeValidator(command_words, json_schema_input_type=str | list[str])] = Field(
        min_length=1
    )
    """The command that runs the tests, with no shell, from the config's folder. `{report}` is a JUnit file to write."""
    runner: Literal["pytest", "vitest", "jest", "promptfoo"] | None = None
    """The runner that the command starts, where the command does not name it."""
    timeout: float = Field(3600, gt=0)
    """The seconds that one start of the runner may take."""

    def build(self, project: Project, env: Mapping[str, str]) -> "TestsTarget":
        return TestsTarget(self, project)


class OwnVerdict(Grader):
    """The verdict that the test itself gave."""

    type: Literal["test"] = "test"

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        if not trial.output.recorded:
            raise Unscored("the baseline's output is not that of a test")
        grade = trial.output.recorded[0]
        return Rating(grade.score or 0, grade.reason)


class TestsTarget(BatchTarget):
    runs_apart = True
    runs_code = True

    def __init__(self, settings: TestsSettings, project: Project) -> None:
        super().__init__()
        self._settings = settings
        self._project = project
        self.adapter = recognise(settings.tests, project.folder, settings.runner)
        self.grader = OwnVerdict()
        identity = settings.model_dump(exclude={"timeout"}, exclude_defaults=True)
        self.info = TargetInfo(settings.key, shlex.join(settings.tests), fingerprint(identity))

    async def list_cases(self, services: Services) -> list[CaseRun] | None:
        if not self.adapter.can_list:
            return None
        report = await self._run(services, only_list=True)
        return list({outcome.id: self._entry(outcome) for outcome in report.outcomes}.values())

    async def start(self, services: Services, among: Sequence[CaseRun] | None, repeats: int) -> list[Answer]:
        selectors = None if among is None else [entry.origin.selector for entry in among if entry.origin]
        report = await self._run(services, selectors, repeats=repeats)
        return [self._answer(outcome) for outcome in report.outcomes]

    async def _run(
        self, services: Services, selectors: Sequence[object] | None = None, only_list: bool = False, repeats: int = 1
    ) -> Report:
        with TemporaryDirectory(prefix="evalfence-", ignore_cleanup_errors=True) as scratch:
            job = Job(self._project.folder, Path(scratch), selectors, only_list, repeats)
            launch = self.adapter.launch(job, services.env)
            program, *arguments = launch.words
            command = [services.interpreter.program_path(program, self._project), *arguments]
            code, last_words = await self._wait_for(await Process.start(command, job.folder, launch.env))
            report = self._read(job, code, last_words)
        self.case_files.update(map(self._project.path_from_root, report.test_files))
        self.app_in_case_files = report.app
        return report

    async def _wait_for(self, process: Process) -> tuple[int, str]:
        """The runner's exit code, and the line of what it printed that best explains a failure."""
        printed = b""
        process.stdin.close()
        try:
            async with asyncio.timeout(self._settings.timeout):
                while chunk := await process.stdout.read(2**16):
                    printed = (printed + chunk)[-_KEPT_BYTES:]
                code = await process.exit_code()
        except TimeoutError:
            raise CannotEvaluate(
                f"The tests did not end within the target's `timeout` of {self._settings.timeout:g} s."
            ) from None
        finally:
            await process.end()
        if len(printed) == _KEPT_BYTES:  # its first line may be cut, and part of a secret would escape the scrubber
            printed = printed.partition(b"\n")[2]
        return code, error_line(f"{printed.decode(errors='replace')}\n{process.stderr_tail()}")

    def _read(self, job: Job, code: int, last_words: str) -> Report:
        """The report, if it is whole. The exit code cannot say so, since a failed test makes it an error too."""
        if code < 0 or code - 128 in (signal.SIGINT, signal.SIGTERM, 9):  # the latter as a shell passes it on
            raise CannotEvaluate(f"The test command was killed by signal {abs(code) % 128} before it ended.")
        try:
            report = self.adapter.read(job)
        except NotCollected as error:
            raise BrokenSystem(f"Some tests could not be loaded. {self._short_paths(str(error))}") from None
        except NoReport as error:
            cause = self._short_paths(str(error) or last_words)
            raise BrokenSystem(
                f"The test command ended with code {code} before it had reported on every test. {cause}".strip()
            ) from None
        all_fine = all(outcome.status in ("passed", "skipped") for outcome in report.outcomes)
        if code and all_fine and not self.adapter.reports_its_end:
            raise BrokenSystem(f"The test command ended with code {code}, but reported no failure. {last_words}")
        return report

    def _entry(self, outcome: Outcome) -> CaseRun:
        file = self._project.path_from_root(outcome.file) if outcome.file else ""
        case = Case(outcome.id, outcome.inputs, category=outcome.category, file=file, line=outcome.line)
        case.tags = outcome.tags
        return CaseRun(case, origin=Origin(fingerprint(outcome.key or outcome.id), outcome.selector, outcome.checks))

    def _answer(self, outcome: Outcome) -> Answer:
        entry = self._entry(outcome)
        message = self._message(outcome)
        match outcome.status:
            case "skipped":
                return Answer(entry, None, skip_reason=message)
            case "deselected":
                return Answer(entry, None)
            case "outage":
                return Answer(entry, Unscored(message))
            case "crashed":
                return Answer(entry, TrialFailed(message))
        return Answer(entry, _graded_output(outcome, message))

    def _message(self, outcome: Outcome) -> str:
        """What went wrong, after the file and line at which it did."""
        message = self._short_paths(outcome.message)
        if len(message) > _LONGEST_MESSAGE:  # at a space, since part of a secret would escape the scrubber
            message = message[:_LONGEST_MESSAGE].rpartition(" ")[0] + " ..."
        if not outcome.failed_in:
            return message
        return f"{self._project.path_from_root(outcome.failed_in)}:{outcome.failed_at}: {message}"

    def _short_paths(self, text: str) -> str:
        return text.replace(f"{self._project.root}{os.sep}", "")


def _graded_output(outcome: Outcome, message: str) -> Output:
    """The test's output with its verdict. A failed test scores 0, and one that passed scores what it recorded."""
    if outcome.status == "failed":
        grade = Grade("test", 0.0, message)
    elif outcome.score is None:
        grade = Grade("test", 1.0, "passed")
    else:
        grade = Grade("test", outcome.score, f"passed with a score of {outcome.score:g}")
    value = outcome.status if outcome.output.value is None else outcome.output.value
    return replace(outcome.output, value=value, recorded=(grade,))
