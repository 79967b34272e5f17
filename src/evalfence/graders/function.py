"""A Python or Node function of the user's own."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec.structs import asdict
from pydantic import Field

from evalfence.clients.services import Services
from evalfence.clients.workers.function import Function, Language
from evalfence.clients.workers.read_log import ReadLog
from evalfence.errors import ConfigError, TrialFailed
from evalfence.files.project import Project
from evalfence.graders.base import Grader, GraderCrashed, Rating, TrialView, quoted
from evalfence.records.names import as_text
from evalfence.records.run import GraderInfo
from evalfence.records.structs import replace


class FunctionGrader(Grader):
    type: Language
    function: str
    """`file:function`, called as `function(output, case, result)`. It returns a bool, a number or `(score, reason)`."""
    interpreter: str | None = None
    """The Python or Node that runs it, such as `.venv/bin/python`. By default, evalfence's Python, or `node`."""
    isolate: bool = False
    """Give each grade that is under way a process to itself, which makes its own import."""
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
        function = Function(project, self.type, self.function, self.interpreter, self.timeout, self.isolate, read_log)
        # A case may bring its own grader, and must not be able to name just any function that is installed.
        if function.file is None:
            raise ConfigError(
                f"`{function.source}` is not in the config's folder, the repository's root or `src/` there. "
                "Name the grader by its file, as `folder/file.py:function`."
            )
        if function.module:
            project.confine(function.file)
        self._function = function
        return project.watch(function.file, globs=self.watch)

    @property
    def loaded(self) -> Function:
        return self._function

    @property
    def read_log(self) -> ReadLog | None:
        return self._function.read_log

    def info(self) -> GraderInfo:
        return replace(super().info(), reads=self.read_log.reads if self.read_log else None)

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        case = trial.case
        calls = [asdict(call) for call in trial.output.tool_calls]
        reserved = {"id": case.id, "category": case.category, "expected": case.expected, "metadata": case.metadata}
        fields = {"inputs": case.inputs} | case.inputs | reserved | {"tool_calls": calls}
        arguments = {"output": trial.answer, "case": fields}
        caller = services.callers.of(self._function, is_grader=True)
        try:
            if (await caller.load(self._function)).takes_result:
                arguments["result"] = trial.result()
            returned, _ = await caller.call(self._function, arguments)
        except TrialFailed as crash:
            raise GraderCrashed(f"the grader failed: {crash}") from None
        score, reason = _score_and_reason(returned)
        if not (isinstance(score, int | float) and 0 <= score <= 1):
            raise GraderCrashed(f"the grader returned {quoted(returned)}, not a bool, 0 to 1, or (score, reason)")
        return Rating(score, as_text(reason) if reason else f"returned {score}")


class PythonGrader(FunctionGrader):
    type: Literal["python"]


class NodeGrader(FunctionGrader):
    type: Literal["node"]


def _score_and_reason(returned: Any) -> tuple[Any, Any]:
    # Two scores, as from a check of each of two facts, are no pair: the second would be lost.
    if isinstance(returned, list) and len(returned) == 2 and not isinstance(returned[1], int | float):
        return returned[0], returned[1]
    # With any other key, such as promptfoo's `pass`, the score alone might say the opposite of what was meant.
    if isinstance(returned, dict) and returned.keys() <= {"score", "reason"}:
        return returned.get("score"), returned.get("reason")
    return returned, None
