"""What was retrieved, in recorded outputs."""

import re

from evalfence.errors import ConfigError
from evalfence.files.json_values import MISSING, json_or_missing, picker
from evalfence.integrations.record import Record
from evalfence.records.names import variable_name
from evalfence.records.structs import replace


def context_column(path: str) -> str:
    """The column of a table that a `context` setting reads: the whole setting, or the first key of its path."""
    return variable_name(re.split(r"[.\[|]", path)[0])


def with_context(record: Record, path: str) -> Record:
    """The record with the context in its output, and no longer among its inputs."""
    column = context_column(path)
    extras = dict(record.extras)
    for name, value in record.extras.items():
        parsed = json_or_missing(value)  # a cell holds a list as text
        if variable_name(name) == column:
            extras[name] = extras[column] = parsed if isinstance(parsed, list | dict) else value
    if record.case is None:  # a table's row, whose other columns are inputs
        inputs = {name: value for name, value in record.inputs.items() if variable_name(name) != column}
        record = replace(record, inputs=inputs)
    if record.output is None:
        return record
    context = picker(column if variable_name(path) == column else path)(extras)
    if context is MISSING:
        raise ConfigError(
            f"{record.where}: this output has nothing at `context: {path}`, only "
            f"{', '.join(list(record.extras)[:20])}. Correct the setting, or record `[]` where nothing was retrieved."
        )
    return replace(record, output=replace(record.output, context=[] if context in (None, "") else context))
