"""One row to one case: which columns are reserved, and what their values mean."""

import re
from difflib import get_close_matches
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.json_values import UntypedText, json_or_missing
from evalfence.files.tables.row import Row
from evalfence.files.tables.strict_json import held_in
from evalfence.files.yaml import as_typed, parse_yaml
from evalfence.records.booleans import yes_or_no
from evalfence.records.names import as_text, fold, variable_name
from evalfence.records.trials import RESERVED, USER_TURNS, Case
from evalfence.suite.cases.turns import add_turns, turn_rows

_STEMS = {"expect": "expected", "categor": "category"}


class Layout:
    """What each column of a row is for. Most rows of a file share one."""

    def __init__(self, row: Row) -> None:
        keys: dict[str, str] = {}
        for key in row.values:
            first = keys.setdefault(_column_name(key), key)
            if first != key:
                raise ConfigError(
                    f"{row.where}: `{first}` and `{key}` are the same name, as letter case and spaces "
                    "make no difference. Rename one of them."
                )
        self._reserved = {name: keys.pop(name) for name in RESERVED if name in keys}
        self.inputs = {key.strip(): key for key in keys.values()}
        self._tags = keys.get("tags")  # an input too, since an app may take one of that name

    def misspelling_of(self, name: str) -> str | None:
        """The reserved name that an input's name was probably meant to be."""
        name = fold(name).strip("_")
        near = [reserved for stem, reserved in _STEMS.items() if name.startswith(stem)]
        near += get_close_matches(name[:40], RESERVED, n=1, cutoff=0.84)
        return next((reserved for reserved in near if reserved not in self._reserved), None)

    def case(self, row: Row) -> Case:
        """The case in a row. Its id and category are blank where the row gives none."""
        values = row.values
        if row.from_cells:
            # Git may rewrite line ends on checkout, and that must not change a request or an id.
            values = {k: v.replace("\r\n", "\n") if isinstance(v, str) else v for k, v in values.items()}
        given = {name: values[key] for name, key in self._reserved.items()}
        if row.from_cells:
            # A blank cell is an omission: as an expected text, it would be contained in every output.
            given = {name: value for name, value in given.items() if not isinstance(value, str) or value.strip()}
        expected = given.get("expected")
        case = Case(
            id=_single_text(given.get("id"), "id", row),
            inputs={name: values[key] for name, key in self.inputs.items()},
            expected=_untyped(expected) if row.from_cells else as_typed(expected),
            category=_single_text(given.get("category"), "category", row),
            file=row.file,
            line=row.line,
        )
        if "critical" in given:
            case.critical = _critical(given["critical"], row)
        if "graders" in given:
            case.graders = _graders(given["graders"], row)
        if "metadata" in given:
            case.metadata = held_in(given["metadata"], row.file, row.line)
        if self._tags:
            case.tags = _tags(values[self._tags])
        if isinstance(case.metadata, dict):
            case.tags += _tags(case.metadata.get("tags"))
        if given.get(USER_TURNS) is not None:
            add_turns(case, [_turn(turn) for turn in turn_rows(given[USER_TURNS], row)])
        return case


def _tags(given: Any) -> tuple[str, ...]:
    """The tags in a list, or in text with commas or semicolons between them."""
    value = json_or_missing(given)
    if not isinstance(value, list):
        value = re.split("[,;]", given) if isinstance(given, str) else [given]
    names = [as_text(item).strip() for item in value if isinstance(item, str | int | float)]
    return tuple(name for name in names if name)


def _column_name(key: str) -> str:
    """A column's name, folded. A spreadsheet's `User Turns` is the reserved `user_turns`."""
    return USER_TURNS if variable_name(key) == USER_TURNS else fold(key)


def _turn(row: Row) -> Case:
    """One turn of a conversation. A misspelt `expected` is an error here, as it would leave the turn unchecked."""
    layout = Layout(row)
    for name in layout.inputs:
        meant = layout.misspelling_of(name)
        if meant in ("expected", "graders"):
            raise ConfigError(f"{row.where}: a turn has the input `{name}`. Write `{meant}`, or give it another name.")
    return layout.case(row)


def _untyped(cell: Any) -> Any:
    """A cell's text, or each of the parts that it was split into, marked as having no type."""
    if isinstance(cell, list):
        return [_untyped(part) for part in cell]
    return UntypedText(cell) if isinstance(cell, str) else cell


def _single_text(value: Any, name: str, row: Row) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict | list):
        raise ConfigError(
            f"{row.where}: `{name}` is `{as_text(value)[:60]}`. It must be a single piece of text or a number."
        )
    return "" if value is None else as_text(value)


def _critical(value: Any, row: Row) -> bool:
    word = _single_text(value, "critical", row)
    if not word:
        return False
    if word.lower() == "x":  # a ticked cell
        return True
    critical = yes_or_no(word)
    if critical is None:
        raise ConfigError(
            f"{row.where}: `critical` is `{word[:60]}`. For a critical case, write true, yes, 1 or x. "
            "Otherwise write false, no or 0, or leave it blank."
        )
    return critical


def _graders(given: Any, row: Row) -> tuple[dict[str, Any], ...]:
    value = held_in(given, row.file, row.line)
    if isinstance(value, str):
        value = parse_yaml(value, f"{row.where}: in `graders`").value
        if value is None and given.strip():  # such as a comment, which would grade nothing
            value = given
    if value is None:
        return ()
    graders = value if isinstance(value, list) else [value]
    if not all(isinstance(grader, dict) for grader in graders):
        raise ConfigError(
            f"{row.where}: `graders` is `{as_text(given)[:60]}`, not a list of mappings. "
            "Write it like [{type: contains, value: refund}]."
        )
    return tuple(graders)
