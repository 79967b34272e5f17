"""A function of the user's own."""

from collections.abc import Mapping
from typing import ClassVar

from evalfence.clients.services import Services
from evalfence.clients.workers.pool import Function
from evalfence.clients.workers.read_log import ReadLog
from evalfence.files.project import Project
from evalfence.records.trials import CaseRun, Output
from evalfence.targets.app import AppSettings, AppTarget


class PythonSettings(AppSettings):
    key: ClassVar[str] = "python"
    python: str
    """`file.py:function`. It gets a dict of the inputs, may be async, and returns text or a JSON value."""
    interpreter: str | None = None
    """The Python that runs it, such as `.venv/bin/python`. By default, the one that runs evalfence."""

    def build(self, project: Project, env: Mapping[str, str]) -> "PythonTarget":
        return PythonTarget(self, project, env)


class PythonTarget(AppTarget[PythonSettings]):
    runs_apart = True

    def __init__(self, settings: PythonSettings, project: Project, env: Mapping[str, str]) -> None:
        self.read_log = ReadLog(project.root, env) if settings.watch else None
        self._function = Function.parse(settings.python, project, settings.interpreter, settings.timeout, self.read_log)
        super().__init__(settings, project, settings.python, self._function.file)
        if self.read_log:
            self.info.reads = self.read_log.reads

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        reply, latency = await services.call_python(self._function, (), entry.case.inputs)
        return self.settings.read(reply, latency)
