"""The `columns` setting: new names for a file's columns, or for values inside them."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from evalfence.errors import ConfigError, suggest
from evalfence.files.tables.row import Row
from evalfence.files.tables.strict_json import held_in
from evalfence.records.names import fold

KeyPath = tuple[str | int, ...]
Unpacker = Callable[[Any], Any]  # gives the mapping or list that a text holds as JSON

# What a target or a judge is measured against must not reach it inside another column.
_ANSWERS = ("expected", "label")


def find(value: Any, name: str, unpack: Unpacker) -> tuple[KeyPath, Any] | None:
    """The keys that a name or dotted path leads through, and the value there. A whole key comes first."""
    path: KeyPath = ()
    while True:
        key = _key(value, name)
        if key is not None:
            return (*path, key), value[key]
        head, dot, name = name.partition(".")
        key = _key(value, head)
        if not dot or key is None:
            return None
        path = (*path, key)
        value = unpack(value[key])


def rename(rows: Iterable[Row], columns: dict[str, str]) -> Iterator[Row]:
    """Renames the columns of one file's rows. A row may lack a column, but one that they all lack is an error."""
    unseen = dict(columns)
    present: set[str] = set()
    row = None
    for row in rows:
        unpack = partial(held_in, filename=row.file, line=row.line)
        found = {}
        for ours, theirs in columns.items():
            match = find(row.values, theirs, unpack)
            if match:
                found[ours] = match
        if unseen:
            unseen = {ours: theirs for ours, theirs in unseen.items() if ours not in found}
            present.update(row.values)
        row.values = _renamed(row.values, found, unpack)
        yield row
    if row and unseen:
        ours, theirs = next(iter(unseen.items()))
        raise ConfigError(
            f"{row.file}: no row has `{theirs}`, which `columns` gives for `{ours}`. " + suggest(theirs, present)
        )


def _key(value: Any, name: str) -> str | int | None:
    """The key of a mapping, or the index of a list, that `name` stands for."""
    if isinstance(value, dict):
        if name in value:
            return name
        wanted = fold(name)
        return next((key for key in value if fold(key) == wanted), None)
    if isinstance(value, list) and name.removeprefix("-").isdecimal() and len(name) < 10:
        index = int(name)
        if -len(value) <= index < len(value):
            return index % len(value)
    return None


def _renamed(values: dict[str, Any], found: dict[str, tuple[KeyPath, Any]], unpack: Unpacker) -> dict[str, Any]:
    """A row's values under their new names, with the answer taken out of any column that holds it."""
    renamed = {ours: value for ours, (_, value) in found.items()}
    for name, (answer, _) in found.items():
        if len(answer) > 1 and fold(name) in _ANSWERS:
            values = _without(values, answer, unpack)
            for ours, (path, _) in found.items():
                if len(path) < len(answer) and answer[: len(path)] == path:
                    renamed[ours] = _without(renamed[ours], answer[len(path) :], unpack)
    moved = {path[0] for path, _ in found.values() if len(path) == 1}
    taken = {fold(ours) for ours in found}
    return {key: value for key, value in values.items() if key not in moved and fold(key) not in taken} | renamed


def _without(value: Any, path: KeyPath, unpack: Unpacker) -> Any:
    """A copy of `value` that lacks the part at `path`. YAML aliases share the original among rows."""
    if isinstance(value, str):
        return json.dumps(_without(unpack(value), path, unpack), ensure_ascii=False)
    copy = value.copy()
    key = path[0]
    if _key(copy, str(key)) is None:
        return copy
    if len(path) == 1:
        del copy[key]
    else:
        copy[key] = _without(copy[key], path[1:], unpack)
    return copy
