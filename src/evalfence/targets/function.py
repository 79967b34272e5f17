"""A Python or Node function of the user's own."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, ClassVar

from pydantic import SerializerFunctionWrapHandler, model_serializer

from evalfence.clients.services import Services
from evalfence.clients.workers.function import Function, Language
from evalfence.clients.workers.lease import Lease
from evalfence.clients.workers.read_log import ReadLog
from evalfence.files.project import Project
from evalfence.records.trials import Case, CaseRun, Output
from evalfence.targets.app import AppSettings, AppTarget
from evalfence.targets.conversation import TurnRun


class FunctionSettings(AppSettings):
    key: ClassVar[Language]
    interpreter: str | None = None
    """The Python or Node that runs it, such as `.venv/bin/python`. By default, evalfence's Python, or `node`."""
    isolate: bool = False
    """Give each case that is running a process to itself, which makes its own import."""

    def build(self, project: Project, env: Mapping[str, str]) -> "FunctionTarget":
        return FunctionTarget(self, project, env)

    @model_serializer(mode="wrap")
    def _without_unused_isolate(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Keeps the fingerprints of stored runs, which are taken from the settings."""
        settings = dump(self)
        if not self.isolate:
            settings.pop("isolate", None)
        return settings


class PythonSettings(FunctionSettings):
    key: ClassVar[Language] = "python"
    python: str
    """`file.py:function` or `package.module:object.method`. It gets the inputs, and returns text or a JSON value."""


class NodeSettings(FunctionSettings):
    key: ClassVar[Language] = "node"
    node: str
    """`file.ts:function`, in JavaScript or TypeScript. It gets the inputs, and returns text or a JSON value."""


class FunctionTarget(AppTarget[FunctionSettings]):
    runs_apart = True

    def __init__(self, settings: FunctionSettings, project: Project, env: Mapping[str, str]) -> None:
        self.read_log = ReadLog(project.root, env) if settings.watch else None
        reference = getattr(settings, settings.key)
        self.function = Function(
            project, settings.key, reference, settings.interpreter, settings.timeout, settings.isolate, self.read_log
        )
        self._columns: set[str] = set()  # so that a case which lacks one is called as the others are
        own_files = [self.function.file] if self.function.file else []
        super().__init__(settings, project, reference, *own_files)
        if self.read_log:
            self.info.reads = self.read_log.reads

    def prepare(self, case: Case) -> CaseRun:
        self._columns.update(case.inputs)
        return super().prepare(case)

    def lease(self, services: Services) -> AbstractAsyncContextManager[Lease]:
        return services.callers.of(self.function).lease(self.function)

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        inputs = entry.case.inputs
        arguments = {"inputs": inputs, "columns": list(self._columns.union(inputs))}
        lease = entry.session.lease if isinstance(entry, TurnRun) else None
        reply, latency = await services.callers.of(self.function).call(self.function, arguments, lease)
        return self.settings.read(reply, latency)
