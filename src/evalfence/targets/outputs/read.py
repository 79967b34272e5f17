"""The records of the files that a source names, in whichever form each is."""

from evalfence.errors import ConfigError
from evalfence.files.project import Project, Role
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.source import TableSource
from evalfence.integrations.logs import logged_records
from evalfence.integrations.record import Record
from evalfence.targets.outputs.table import table_records


def read_records(source: TableSource, project: Project, role: Role) -> list[Record]:
    records: list[Record] = []
    for name in project.glob(source.path):
        file = source.model_copy(update={"path": name})
        logged = logged_records(file, project, role)
        records += table_records(read_rows(file, project, role)) if logged is None else logged
    if not records:
        raise ConfigError(
            f"{project.path_from_root(source.path)}: the file holds no outputs. Check the step that writes it."
        )
    return records
