"""A stratified sample of a large export, as a file of cases."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalfence.authoring.draft import Draft
from evalfence.authoring.row_text import as_cell, as_json, as_yaml_item, quoted
from evalfence.authoring.strata import in_turns
from evalfence.errors import ConfigError, suggest
from evalfence.files.project import Project
from evalfence.files.tables.columns import find
from evalfence.files.tables.formats import Format, format_of
from evalfence.files.tables.read import Row, read_rows
from evalfence.files.tables.source import TableSource
from evalfence.files.tables.strict_json import held_in
from evalfence.files.text import write_atomically
from evalfence.files.yaml import as_typed
from evalfence.records.names import as_text, fingerprint, fold
from evalfence.records.settings import located
from evalfence.records.trials import RESERVED
from evalfence.records.wording import name_list
from evalfence.suite.cases.fields import Layout
from evalfence.suite.cases.identity import identify
from evalfence.suite.cases.load import load_cases

_WRITTEN = ".jsonl, .json, .yaml, .csv and .tsv"
_AS_JSONL = "End --out with .jsonl, which keeps every value as it is."


class Sample(Struct):
    by: str | None  # None where the rows have no groups
    available: Counter[str]  # distinct rows, by group
    taken: Counter[str]
    repeats: int
    inputs: list[str]
    left_out: list[str]  # the export's other columns
    warnings: list[str]


def draw(source: TableSource, count: int, out: Path, by: str | None, seed: int, inputs: Sequence[str] = ()) -> Sample:
    """Writes a sample of the rows to `out`, with an even share for each group as far as its rows go.

    The order of the rows makes no difference. `inputs` names the columns that the target is to get.
    """
    if os.path.lexists(out):
        raise ConfigError(f"{out} is there already. Nothing was changed. Give --out a new name.")
    if format_of(out) in (None, "xlsx"):
        raise ConfigError(f"{out}: `sample` cannot write this format. End the name with one of {_WRITTEN}.")
    project = Project.at(Path())
    exported = [row for row in read_rows(source, project) if row.values]
    if not exported:
        raise ConfigError(f"{source.path}: the file holds no rows. Name an export that has some.")
    columns = {fold(name): name for row in exported for name in row.values}
    if by and not any(_group(row, by) for row in exported):
        raise ConfigError(f"{source.path}: no row has a value for `{by}`. {suggest(by, set(columns.values()) - {by})}")
    asked_for = _input_columns(columns, inputs, source, by)
    kept = {*asked_for, *RESERVED}
    rows: dict[str, Row] = {}  # by a hash of the seed and the row
    groups: dict[str, str] = {}
    for row in exported:
        group = _group(row, by or "category")
        row.values = {name: value for name, value in _portable(row).items() if fold(name) in kept}
        if row.values:
            key = fingerprint(seed, {fold(name): value for name, value in row.values.items()})
            rows.setdefault(key, row)
            groups[key] = min(group, groups.get(key, group))  # the same whichever copy comes first
    chosen = in_turns(rows, group=lambda key: groups[key], shuffle_key=lambda key: key)[:count]
    chosen.sort(key=lambda key: (groups[key], key))
    available = Counter(groups.values())
    return Sample(
        by=(by or "category") if any(available) else None,
        available=available,
        taken=Counter(groups[key] for key in chosen),
        repeats=len(exported) - len(rows),
        inputs=[name for folded, name in columns.items() if folded in asked_for],
        left_out=[name for folded, name in columns.items() if folded not in kept],
        warnings=_write([rows[key] for key in chosen], out, project),
    )


def _input_columns(columns: dict[str, str], inputs: Sequence[str], source: TableSource, by: str | None) -> set[str]:
    """The folded names of the columns that become inputs: those that were asked for, or else the only candidate.

    Any other may hold what must be neither committed nor sent to a model, such as a user's id.
    """
    for name in inputs:
        if fold(name) in RESERVED:
            raise ConfigError(f"`{name}` is a field of the case and is always kept, so leave out `--input {name}`.")
        if fold(name) not in columns:
            raise ConfigError(f"{source.path}: the file has no column `{name}`. {suggest(name, columns.values())}")
    asked_for = {fold(name) for name in (*inputs, *source.columns)} - set(RESERVED)
    if asked_for:
        return asked_for
    candidates = [name for name in columns if name not in RESERVED]
    if by and len(candidates) > 1:
        candidates = [name for name in candidates if name != fold(by)]
    if len(candidates) > 1:
        raise ConfigError(
            f"{source.path}: any of {name_list((columns[name] for name in candidates), 25)} could be an input. "
            "Name each one that your app should get with `--input COLUMN`. The others will be left out."
        )
    return set(candidates)


def _portable(row: Row) -> dict[str, Any]:
    """A row's values, as they mean the same in any format: outside a table, a blank `expected` is a value."""
    if not row.from_cells:
        return {name: as_typed(value) for name, value in row.values.items()}
    cells = row.values.items()
    return {name: cell.replace("\r\n", "\n") for name, cell in cells if cell.strip() or fold(name) not in RESERVED}


def _group(row: Row, by: str) -> str:
    found = find(row.values, by, partial(held_in, filename=row.file, line=row.line))
    return fold(as_text(found[1])) if found and found[1] is not None else ""


def _write(rows: Sequence[Row], out: Path, project: Project) -> list[str]:
    """Saves the rows if they read back as the same cases, and returns any warnings."""
    meant, _ = identify([Layout(row).case(row) for row in rows])
    with located(str(out)):
        content = _text([row.values for row in rows], format_of(out)).encode()
    cases, warnings = load_cases([TableSource(path=str(out))], Draft.of(project, str(out), content))
    read = [(case.inputs, case.expected) for case in cases]
    if read != [(case.inputs, case.expected) for case in meant]:
        raise ConfigError(f"{out}: cells hold only text, so some cases would change. {_AS_JSONL}")
    write_atomically(out, content)
    return [*(row.warning for row in rows if row.warning), *warnings]


def _text(rows: Sequence[dict[str, Any]], file_format: Format | None) -> str:
    if file_format == "json":
        lines = [as_json(rows, indent="  ")]
    elif file_format == "jsonl":
        lines = [as_json(row) for row in rows]
    elif file_format == "yaml":
        lines = [as_yaml_item(row) for row in rows]
    else:
        separator = "," if file_format == "csv" else "\t"
        names = list(dict.fromkeys(name for row in rows for name in row))
        lines = [_table_line(names, separator)]
        lines += [_table_line([row.get(name) for name in names], separator) for row in rows]
    return "\n".join(lines) + "\n"


def _table_line(values: Sequence[Any], separator: str) -> str:
    return separator.join(quoted(as_cell(value, _AS_JSONL), separator) for value in values)
