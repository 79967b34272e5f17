"""The rows of a case file, which may be a table, promptfoo's results or an Inspect log."""

from collections.abc import Iterator

from evalfence.files.project import Project
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.integrations.logs import logged_records
from evalfence.records.trials import input_name


def case_rows(source: TableSource, project: Project) -> Iterator[Row]:
    for name in project.glob(source.path):
        file = source.model_copy(update={"path": name})
        records = logged_records(file, project, "cases")
        if records is None:
            yield from read_rows(file, project)
            continue
        one_per_case = {record.id: record for record in records}
        for record in one_per_case.values():
            inputs = {input_name(key): value for key, value in record.inputs.items()}
            yield Row({"id": record.id, **inputs, **(record.case or {})}, project.path_from_root(name), 1)
