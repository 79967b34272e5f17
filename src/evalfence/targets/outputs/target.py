"""The target that answers from a file."""

from collections.abc import Mapping
from typing import ClassVar

from evalfence.clients.services import Services
from evalfence.errors import TrialFailed, Unscored
from evalfence.files.json_values import JsonPath
from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.integrations.record import Record, is_outage
from evalfence.records.names import fingerprint, variable_name
from evalfence.records.run import TargetInfo
from evalfence.records.structs import replace
from evalfence.records.trials import Case, CaseRun, Output
from evalfence.targets.base import Target, TargetSettings
from evalfence.targets.outputs.context import context_column, with_context
from evalfence.targets.outputs.matching import Index, choose
from evalfence.targets.outputs.read import read_records
from evalfence.targets.outputs.table import RESULT_COLUMNS


class OutputsSettings(TargetSettings):
    key: ClassVar[str] = "outputs"
    outputs: TableSource
    """A file or glob: a table with `id` and `output`, promptfoo's results or Inspect's logs."""
    task: str | int | None = None
    """The task to gate, by name or number, where Inspect's logs hold several."""
    provider: str | int | None = None
    """The provider or model to gate, by name or number, where the files hold several."""
    prompt: str | int | None = None
    """The prompt to gate, by label, file or number, where promptfoo's results hold several."""
    context: JsonPath | None = None
    """The column that holds what was retrieved, or the path to it, such as `metadata.sources`."""

    def build(self, project: Project, env: Mapping[str, str]) -> "RecordedOutputs":
        return RecordedOutputs(self, project)

    def results_in(self, cases: TableSource, project: Project) -> set[str]:
        """The columns that are no inputs, where one table holds both the cases and their outputs."""
        if set(project.glob(cases.path)).isdisjoint(project.glob(self.outputs.path)):
            return set()
        theirs = {variable_name(ours): variable_name(name) for ours, name in self.outputs.columns.items()}
        columns = [*RESULT_COLUMNS, context_column(self.context)] if self.context else RESULT_COLUMNS
        return {theirs.get(name, name) for name in columns}

    def records(self, project: Project) -> list[Record]:
        # As code, since a pull request that has no keys must not bring its own answers.
        records = read_records(self.outputs, project, "code")
        records = choose(records, self.model_dump(include={"task", "provider", "prompt"}))
        return [with_context(record, self.context) for record in records] if self.context else records


class RecordedOutputs(Target):
    opaque = True  # whatever wrote the files may have read anything
    paid = False

    def __init__(self, settings: OutputsSettings, project: Project) -> None:
        label = project.path_from_root(settings.outputs.path)
        names = project.glob(settings.outputs.path)
        records = settings.records(project)
        self._index = Index(records, label)
        if not any(record.lists_calls for record in records):
            self.missing_tool_calls_advice = (
                f"Add a `tool_calls` column to {label}, with `[]` where no tool was called."
            )
        self.missing_context_advice = (
            None if settings.context else "Set the target's `context` to the column that holds it."
        )
        self._trials: dict[str, list[Record]] = {}
        digests = [
            project.dependencies[key].digest
            for key in map(project.path_from_root, names)
            if key in project.dependencies
        ]
        identity = settings.model_dump(exclude=set() if settings.context else {"context"})
        self.info = TargetInfo(settings.key, label, fingerprint(identity, digests))
        # A fresh checkout holds only what is in git. A file outside it is this change's on both sides.
        self.runs_apart = all((project.folder / name).resolve().is_relative_to(project.root) for name in names)

    def prepare(self, case: Case) -> CaseRun:
        trials = self._index.trials(case)
        self._trials[case.id] = trials
        return CaseRun(case, trial_limit=len(trials))

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        record = self._trials[entry.case.id][trial]
        if record.output is None:
            if is_outage(record.error or ""):
                raise Unscored(record.error)
            raise TrialFailed(record.error)
        return replace(record.output, recorded=record.scores)
