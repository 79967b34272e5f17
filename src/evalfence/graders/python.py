"""A function of the user's own."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.clients.workers.pool import Function
from evalfence.clients.workers.read_log import ReadLog
from evalfence.errors import TrialFailed
from evalfence.files.project import Project
from evalfence.graders.base import Grader, GraderCrashed, Rating, TrialView, quoted
from evalfence.records.names import as_text
from evalfence.records.run import GraderInfo


class PythonGrader(Grader):
    type: Literal["python"]
    function: str
    """`file.py:function`, called as `function(output, case)`. It returns a bool, a number or `(score, reason)`."""
    interpreter: str | None = None
    """The Python that runs it, such as `.venv/bin/python`. By default, the one that runs evalfence."""
    timeout: float = Field(120, gt=0)
    """The seconds that one grade may take before it is unscored."""
    watch: list[str] = Field(default_factory=list)
    """Globs of files that its grades depend on, beside what it is seen to read. Without them, any file may count."""
    _function: Function

    def default_name(self) -> str:
        return self.function.rpartition(":")[2]

    def paths(self) -> list[str]:
        return [self.function.rpartition(":")[0], *self.watch]

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        read_log = ReadLog(project.root, env) if self.watch else None
        self._function = Function.parse(self.function, project, self.interpreter, self.timeout, read_log)
        return project.watch(self._function.file, globs=self.watch)

    @property
    def read_log(self) -> ReadLog | None:
        return self._function.read_log

    def info(self) -> GraderInfo:
        return replace(super().info(), reads=self.read_log.reads if self.read_log else None)

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        case = trial.case
        calls = [asdict(call) for call in trial.output.tool_calls]
        reserved = {"id": case.id, "category": case.category, "expected": case.expected, "metadata": case.metadata}
        fields = {"inputs": case.inputs, "tool_calls": calls} | case.inputs | reserved
        try:
            returned, _ = await services.call_python(self._function, [trial.answer], fields)
        except TrialFailed as crash:
            raise GraderCrashed(f"the grader failed: {crash}") from None
        has_reason = isinstance(returned, list) and len(returned) == 2
        score = returned[0] if has_reason else returned
        reason = returned[1] if has_reason else None
        if not (isinstance(score, int | float) and 0 <= score <= 1):
            raise GraderCrashed(f"the grader returned {quoted(returned)}, not a bool, 0 to 1, or (score, reason)")
        return Rating(score, as_text(reason) if reason else f"returned {score}")
