"""Reads a table of people's labels."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from evalfence.calibration.rows import LabelledRow, Split, Stratum
from evalfence.calibration.weighting import weighted
from evalfence.errors import ConfigError
from evalfence.files.json_values import json_or_missing
from evalfence.files.project import Project
from evalfence.files.tables.read import Row, read_rows
from evalfence.files.tables.source import BareFile, TableSource
from evalfence.files.yaml import as_typed
from evalfence.graders.judge.judge import Judge
from evalfence.graders.judge.result import RESULT_KEYS
from evalfence.records.booleans import pass_or_fail
from evalfence.records.names import as_text, fingerprint, variable_name
from evalfence.records.settings import located
from evalfence.records.structs import Damaged, from_json
from evalfence.records.wording import counted

T = TypeVar("T")

_PREFERENCES = {"1": "1", "2": "2", "tie": "tie"}
_SPLITS: dict[str, Split] = {"train": "train", "dev": "dev", "test": "test"}
# The judge never sees these: `label` and `reason` would give the answer away.
_HIDDEN = {"id", "category", "split", "label", "label_stratum", "reason", "metadata", "output", "output_1", "output_2"}
# These are a case's own inputs only where the rubric names them.
_HIDDEN_UNLESS_NAMED = {"case", "model", "model_1", "model_2"}
_RESULT_COLUMNS = {f"result.{key}" for key in RESULT_KEYS}


def load_labels(source: TableSource, project: Project, judge: Judge) -> tuple[list[LabelledRow], list[str]]:
    """The rows in file order, and warnings. There is at least one row, and each can fill the rubric."""
    hidden = _HIDDEN | (_HIDDEN_UNLESS_NAMED - set(map(variable_name, judge.variables)))
    rows: dict[str, LabelledRow] = {}
    blank = []
    repeated = []
    row_warnings = []
    for row in read_rows(BareFile(**source.model_dump()), project):
        values = _values(row)
        if not any(map(_text, values.values())):
            continue
        if row.warning:
            row_warnings.append(row.warning)
        if not _text(values.get("label")):
            blank.append(row)
            continue
        found = _labelled(row, values, hidden, judge.settings.pairwise)
        if judge.result_keys:
            found.fields["result"] = {key: _result_value(row, values, key) for key in judge.result_keys}
        with located(row.where):
            judge.rubrics(found.fields)
        key = fingerprint(found.id, found.fields, found.outputs, found.label)
        if key in rows:
            repeated.append(row)
        else:
            rows[key] = found
    if blank and not rows:
        raise _lacks(blank[0], "label")
    if not rows:
        raise ConfigError(f"{project.path_from_root(source.path)}: holds no labels.")
    warnings = []
    if blank:
        warnings.append(f"Left out {counted(len(blank), 'row')} with no label, the first at {blank[0].where}.")
    if repeated:
        warnings.append(f"Left out {counted(len(repeated), 'row')} given twice, the first at {repeated[0].where}.")
    return weighted(list(rows.values())), warnings + row_warnings[:3]


def _values(row: Row) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in row.values.items():
        name = variable_name(key)
        if name in values:
            raise ConfigError(f"{row.where}: two columns are named `{name}`, letter case aside. Rename one of them.")
        # Git may rewrite line ends on checkout, and that must not change a request or a split.
        values[name] = value.replace("\r\n", "\n") if row.from_cells and isinstance(value, str) else value
    return values


def _labelled(row: Row, values: dict[str, Any], hidden: Collection[str], pairwise: bool) -> LabelledRow:
    sides = ("_1", "_2") if pairwise else ("",)
    for side in sides:
        if f"output{side}" not in values:
            raise _lacks(row, f"output{side}")
    fields = {}
    for key in row.values:
        name = variable_name(key)
        if name not in hidden and name != "expected" and name not in _RESULT_COLUMNS:
            fields[key.strip()] = values[name]
    if _text(values.get("expected")) or (not row.from_cells and values.get("expected") is not None):
        fields["expected"] = as_typed(values["expected"])
    return LabelledRow(
        where=row.where,
        fields=fields,
        outputs=tuple(values[f"output{side}"] for side in sides),
        label=_word(row, "label", values, _PREFERENCES) if pairwise else _pass_fail_label(row, values),
        id=_text(values.get("id")),
        case=_text(values.get("case")),
        category=_text(values.get("category")),
        split=_word(row, "split", values, _SPLITS) if _text(values.get("split")) else None,
        models=tuple(_text(values.get(f"model{side}")) for side in sides),
        reason=_text(values.get("reason")),
        stratum=_stratum(row, values),
    )


def _result_value(row: Row, values: dict[str, Any], key: str) -> Any:
    """One key of the `result` that a rubric reads, from a column such as `result.context`."""
    column = f"result.{key}"
    if column not in values and key != "output":
        raise _lacks(row, column)
    value = values.get(column, values["output"])
    parsed = json_or_missing(value) if row.from_cells else None
    return parsed if isinstance(parsed, list | dict) else value


def _stratum(row: Row, values: dict[str, Any]) -> Stratum | None:
    text = _text(values.get("label_stratum"))
    if not text:
        return None
    try:
        return from_json(text, Stratum)
    except Damaged:
        raise ConfigError(
            f"{row.where}: `label_stratum` has been edited. Restore what `evalfence label` wrote."
        ) from None


def _text(value: Any) -> str:
    return "" if value is None else as_text(value).strip()


def _pass_fail_label(row: Row, values: dict[str, Any]) -> str:
    passed = pass_or_fail(_text(values["label"]))
    if passed is None:
        raise _unknown_word(row, "label", values, "pass, true, yes, 1, fail, false, no, 0")
    return "pass" if passed else "fail"


def _word(row: Row, name: str, values: dict[str, Any], words: Mapping[str, T]) -> T:
    word = _text(values[name]).lower().removesuffix(".0")
    if word not in words:
        raise _unknown_word(row, name, values, ", ".join(words))
    return words[word]


def _unknown_word(row: Row, name: str, values: dict[str, Any], choices: str) -> ConfigError:
    found = " ".join(_text(values[name]).split())
    return ConfigError(f"{row.where}: `{name}` is `{found[:60]}`. Write one of: {choices}.")


def _lacks(row: Row, name: str) -> ConfigError:
    return ConfigError(
        f"{row.where}: has no `{name}`. Fill it in, or name its column with `--column {name}=THEIRS`. "
        f"The row has: {', '.join(key[:40] for key in list(row.values)[:25])}."
    )
