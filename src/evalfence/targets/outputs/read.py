"""The records of the files that a source names, in whichever form each is."""

import json
import re
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.project import Project, Role
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.source import TableSource
from evalfence.files.text import decode
from evalfence.integrations.inspect_log import archive_records, inspect_records, is_inspect
from evalfence.integrations.promptfoo.results import is_promptfoo, promptfoo_records
from evalfence.integrations.record import Record
from evalfence.targets.outputs.table import table_records

_OPENS_A_MAPPING = re.compile(r"\s*\{")


def read_records(source: TableSource, project: Project, role: Role) -> list[Record]:
    records: list[Record] = []
    for name in project.glob(source.path):
        file = source.model_copy(update={"path": name})
        logged = logged_records(file, project, role)
        records += table_records(read_rows(file, project, role)) if logged is None else logged
    if not records:
        raise ConfigError(f"{project.path_from_root(source.path)}: holds no outputs. Check the step that writes it.")
    return records


def logged_records(file: TableSource, project: Project, role: Role) -> list[Record] | None:
    """The records of a file that promptfoo or Inspect wrote. None for any other."""
    name = file.path.lower()
    where = project.path_from_root(file.path)
    if file.rows or not name.endswith((".eval", ".json")):
        return None
    content = project.read_bytes(file.path, role)
    try:
        if name.endswith(".eval"):
            return archive_records(content, where)
        document = _mapping(content, where, file.encoding)
        if is_promptfoo(document):
            return promptfoo_records(document, where)
        return inspect_records(document, document.get("samples") or (), where) if is_inspect(document) else None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise ConfigError(
            f"{where}: is not laid out as promptfoo and Inspect write their results ({error!r:.100}). "
            "Use the file as the tool wrote it."
        ) from None


def _mapping(content: bytes, where: str, encoding: str) -> dict[str, Any]:
    """The JSON object that a file holds. Empty for anything else, whose faults the table reader names by line."""
    text = decode(content, where, encoding)
    try:
        return dict(json.loads(text)) if _OPENS_A_MAPPING.match(text) else {}
    except (ValueError, RecursionError):
        return {}
