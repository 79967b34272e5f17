"""The fields of a case that is being added, and how they must fit the suite's other cases."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalfence.authoring.appending import ELSEWHERE
from evalfence.errors import ConfigError
from evalfence.files.tables.row import Row
from evalfence.files.tables.strict_json import parse_json
from evalfence.records.names import as_text, fold, variable_name
from evalfence.records.trials import RESERVED, Case
from evalfence.suite.settings import SuiteSettings
from evalfence.targets.app import AppSettings


def case_fields(piped: dict[str, Any], typed: dict[str, str], others: Sequence[Case]) -> dict[str, Any]:
    """The fields, named as the other cases name them. A flag is read as JSON where no other case has text."""
    is_ever_text: dict[str, bool] = {}  # for each field that another case has
    for case in others:
        values = case.inputs if case.expected is None else case.inputs | {"expected": case.expected}
        for name, value in values.items():
            is_ever_text[name] = is_ever_text.get(name) or isinstance(value, str)
    spellings = {variable_name(name): name for name in (*is_ever_text, *RESERVED)}
    fields: dict[str, Any] = {}
    for written, value in (piped | typed).items():
        name = spellings.get(variable_name(written), written.strip())
        is_json = written in typed and not is_ever_text.get(name, True)
        fields[name] = _json_or_text(value) if is_json else value
    fields.setdefault("critical", True)
    id_then_inputs = sorted(fields, key=lambda name: (name != "id", name in RESERVED))
    return {name: fields[name] for name in id_then_inputs}


def _json_or_text(text: str) -> Any:
    try:
        value = parse_json(text, "the flag", 1)
    except ConfigError:
        return text
    return value if isinstance(value, dict | list) or as_text(value) == text else text  # 1.10 stays as typed


def refuse_duplicate(case: Case, others: Sequence[Case]) -> None:
    inputs = _comparable_inputs(case)
    if not inputs:
        raise ConfigError("The new case has no input. Give one, as in `--input question=TEXT`.")
    for other in others:
        if _comparable_inputs(other) == inputs:
            raise ConfigError(f"{other.where}: the case `{other.id}` has the same inputs. Edit that case instead.")
        if other.id == case.id:
            raise ConfigError(f"{other.where}: the case `{other.id}` has the same id. Give this one another --id.")


def _comparable_inputs(case: Case) -> dict[str, Any]:
    return {
        fold(name): value if isinstance(value, dict | list) else as_text(value).strip()
        for name, value in case.inputs.items()
        if value not in ("", None)
    }


def check_inputs(case: Case, others: Sequence[Case], settings: SuiteSettings) -> None:
    """Refuses a case that lacks an input which all others have. For an app, no template says what it reads."""
    if not (others and isinstance(settings.target, AppSettings)):
        return
    mapped = {fold(column.partition(".")[0]) for source in settings.cases for column in source.columns.values()}
    for name in others[0].inputs:
        if name in case.inputs or fold(name) in mapped:
            continue
        if all(other.inputs.get(name, "") != "" for other in others):
            raise ConfigError(f"Every other case has the input `{name}`. Give it with `--input '{name}=VALUE'`.")


def in_file_columns(fields: dict[str, Any], columns: Mapping[str, str], rows: Sequence[Row]) -> dict[str, Any]:
    """The fields under the file's own names, which undoes the `columns` setting."""
    theirs = {fold(ours): name for ours, name in columns.items()}
    spellings = {fold(name): name for name in rows[-1].values} if rows else {}
    stored: dict[str, Any] = {}
    for name, value in fields.items():
        column = theirs.get(fold(name), name)
        is_path = fold(name) in theirs and fold(column.partition(".")[0]) in (*spellings, *RESERVED)
        head, *steps = column.split(".") if is_path else [column]
        key = spellings.get(fold(head), head)
        stored[key] = _with_value(stored.get(key), steps, value)
    return stored


def _with_value(holder: Any, steps: Sequence[str], value: Any) -> Any:
    """A copy of `holder` that has `value` at the end of a dotted path's steps."""
    if not steps:
        return value
    step, *rest = steps
    if not step.removeprefix("-").isdecimal():
        entries = holder if isinstance(holder, dict) else {}
        return entries | {step: _with_value(entries.get(step), rest, value)}
    index = int(step)
    items = list(holder) if isinstance(holder, list) else []
    items += [None] * (max(index + 1, -index) - len(items))
    items[index] = _with_value(items[index], rest, value)
    return items


def check_read_back(wanted: Case, stored: Case) -> None:
    """Refuses a case that storing has changed. A cell holds only text, and `columns` can give one two meanings."""
    inputs = {fold(name): as_text(value) for name, value in stored.inputs.items()}
    for name, value in wanted.inputs.items():
        _check_same(name, as_text(value), inputs.get(fold(name)))
    _check_same("critical", wanted.critical, stored.critical)
    _check_same("graders", wanted.graders, stored.graders)
    if wanted.expected is not None:
        if isinstance(wanted.expected, dict | list) or stored.expected is None:
            _check_same("expected", wanted.expected, stored.expected)
        else:
            _check_same("expected", as_text(wanted.expected), as_text(stored.expected))
    if wanted.category:
        _check_same("category", fold(wanted.category), fold(stored.category))


def _check_same(name: str, wanted: Any, stored: Any) -> None:
    if wanted == stored or (isinstance(wanted, str) and wanted.replace("\r\n", "\n") == stored):
        return
    raise ConfigError(
        f"from this file, `{name}` would be read back as {stored!r:.80}, not {wanted!r:.80}. "
        f"Change the value, or {ELSEWHERE}"
    )
