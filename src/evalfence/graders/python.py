"""A function of the user's own."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.clients.workers.pool import Function
from evalfence.errors import TrialFailed
from evalfence.files.project import Project
from evalfence.graders.base import Grader, GraderCrashed, Rating, TrialView, quoted
from evalfence.records.names import as_text


class PythonGrader(Grader):
    type: Literal["python"]
    function: str
    """`file.py:function`, called as `function(output, case)`. It returns a bool, a number or `(score, reason)`."""
    interpreter: str | None = None
    """The Python that runs it, such as `.venv/bin/python`. By default, the one that runs evalfence."""
    timeout: float = Field(120, gt=0)
    """The seconds that one grade may take before it is unscored."""
    watch: list[str] = Field(default_factory=list)
    """Globs of every file that its grades depend on. Without them, any file of the repository may count."""
    _function: Function

    def default_name(self) -> str:
        return self.function.rpartition(":")[2]

    def paths(self) -> list[str]:
        return [self.function.rpartition(":")[0], *self.watch]

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        self._function = Function.parse(self.function, project, self.interpreter, self.timeout)
        return project.watch(self._function.file, globs=self.watch)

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
