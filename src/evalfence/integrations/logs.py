"""Recognises a file of results that promptfoo or Inspect wrote."""

import json
import re
from typing import TYPE_CHECKING, Any

from evalfence.errors import ConfigError
from evalfence.files.project import Project, Role
from evalfence.files.tables.source import TableSource
from evalfence.files.text import decode

if TYPE_CHECKING:
    from evalfence.integrations.record import Record

_OPENS_A_MAPPING = re.compile(r"\s*\{")


def logged_records(file: TableSource, project: Project, role: Role) -> "list[Record] | None":
    """The records of a file that promptfoo or Inspect wrote. None for any other."""
    name = file.path.lower()
    where = project.path_from_root(file.path)
    if file.rows or not name.endswith((".eval", ".json")):
        return None
    from evalfence.integrations.inspect_log import archive_records, inspect_records, is_inspect
    from evalfence.integrations.promptfoo.results import is_promptfoo, promptfoo_records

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
            f"{where}: the file is not laid out as promptfoo and Inspect write their results ({error!r:.100}). "
            "Use the file as the tool wrote it."
        ) from None


def _mapping(content: bytes, where: str, encoding: str) -> dict[str, Any]:
    """The JSON object that a file holds. Empty for anything else, whose faults the table reader names by line."""
    text = decode(content, where, encoding)
    try:
        return dict(json.loads(text)) if _OPENS_A_MAPPING.match(text) else {}
    except (ValueError, RecursionError):
        return {}
