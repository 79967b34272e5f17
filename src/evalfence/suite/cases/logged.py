"""promptfoo's results and Inspect's logs hold their cases too."""

from collections.abc import Iterator

from evalfence.files.project import Project
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.records.trials import input_name
from evalfence.targets.outputs.read import logged_records


def case_rows(source: TableSource, project: Project) -> Iterator[Row]:
    for name in project.glob(source.path):
        file = source.model_copy(update={"path": name})
        if (records := logged_records(file, project, "cases")) is None:
            yield from read_rows(file, project)
            continue
        for record in {record.id: record for record in records}.values():
            inputs = {input_name(key): value for key, value in record.inputs.items()}
            yield Row({"id": record.id, **inputs, **(record.case or {})}, project.shown(name), 1)
