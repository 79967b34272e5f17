"""Which recorded trials are a case's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.json_values import MISSING, json_or_missing
from evalfence.integrations.record import Record
from evalfence.records.names import as_text, fingerprint, fold
from evalfence.records.trials import Case


def choose(records: list[Record], wanted: Mapping[str, str | int | None]) -> list[Record]:
    """The records of one prompt, provider and task."""
    for setting, choice in wanted.items():
        names = list(dict.fromkeys(record.variant[setting] for record in records if setting in record.variant))
        if choice is None and len(names) < 2:
            continue
        fits = _fitting(names, choice)
        if len(fits) != 1:
            listed = "".join(f"\n  {number}. {' '.join(name.split())[:80]}" for number, name in enumerate(names, 1))
            if not names:
                raise ConfigError(f"these outputs name no {setting}. Remove `{setting}`.")
            found = f"`{setting}: {choice}` fits {len(fits)} of" if choice is not None else "the outputs hold"
            raise ConfigError(
                f"{found} {len(names)} {setting}s. Choose one by setting `{setting}` to its name or number:{listed}"
            )
        records = [record for record in records if record.variant.get(setting) == fits[0]]
    return records


def _fitting(names: list[str], choice: str | int | None) -> list[str]:
    if choice is None:
        return []
    if isinstance(choice, int):
        return [name for number, name in enumerate(names, 1) if number == choice]
    # promptfoo labels a prompt's file with its name and then its text.
    return [name for name in names if name == choice] or [name for name in names if name.startswith(f"{choice}:")]


class Index:
    """Finds a case's records by its id, or else by its inputs."""

    def __init__(self, records: list[Record], file_name: str) -> None:
        self._records = records
        self._file_name = file_name
        self._by_id: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            self._by_id[record.id].append(record)
        self._names = {fold(name) for record in records for name in record.inputs}
        self._by_inputs: dict[frozenset[str], dict[str, list[Record]]] = {}
        self._taken: dict[int, Case] = {}

    def trials(self, case: Case) -> list[Record]:
        found = self._by_id.get(case.id)
        if not found:
            found = self._with_inputs(case)
        elif found[0].case is None:  # another tool may have reworded the input on its way in
            _check_inputs(found, case)
        numbered: dict[int, Record] = {}
        for record in found:
            if record.trial is None:
                continue
            first = numbered.setdefault(record.trial, record)
            if first is not record:
                raise ConfigError(
                    f"its trial {record.trial} is given twice, at {first.where} and at {record.where}. "
                    "Make sure that `outputs` matches the files of only one run. "
                    "In promptfoo, give a label to each provider that shares an id with another."
                )
        return sorted(found, key=lambda record: record.trial or 0)

    def _with_inputs(self, case: Case) -> list[Record]:
        inputs = _inputs_of(case)
        inputs = {name.removeprefix("var_") if name not in self._names else name: inputs[name] for name in inputs}
        # Every input must agree, but the other tools' test files hold their answers beside them.
        names = frozenset(n for n in inputs if n in self._names or not (n.startswith("__") or n == "target"))
        if names not in self._by_inputs:
            self._by_inputs[names] = defaultdict(list)
            for record in self._records if names else ():
                self._by_inputs[names][_key(_folded(record.inputs), names)].append(record)
        found = self._by_inputs[names].get(_key(inputs, names))
        if not found:
            raise ConfigError(
                f"{self._file_name} has no output with its id or its inputs. Produce the outputs again, for every case."
            )
        # Defaults add to a test's variables, so the one with the fewest is the nearest.
        fewest = min(len(record.inputs) for record in found)
        found = [record for record in found if record.case is None or len(record.inputs) == fewest]
        other = next((record for record in found if record.id != found[0].id), None)
        if other:
            raise ConfigError(
                f"its inputs fit both {found[0].where} and {other.where}. Tell the two apart by an id or an input."
            )
        first = self._taken.setdefault(id(found[0]), case)
        if _inputs_of(first) != _inputs_of(case):
            raise ConfigError(
                f"{found[0].where} fits both this case and the one at {first.where}. "
                "Produce the outputs again, for every case."
            )
        return found


def _check_inputs(records: list[Record], case: Case) -> None:
    inputs = _inputs_of(case)
    for record in records:
        theirs = _folded(record.inputs)
        for name in sorted(inputs.keys() & theirs.keys()):
            if _key(inputs, [name]) != _key(theirs, [name]):
                raise ConfigError(
                    f"the output at {record.where} has a different `{name}` from this case, so it may be out of date. "
                    "Produce the outputs again."
                )


def _inputs_of(case: Case) -> dict[str, Any]:
    """The case's inputs by folded name. A row of a promptfoo test file has them under `vars`."""
    inputs = _folded(case.inputs)
    variables = inputs.get("vars")
    return _folded(variables) if isinstance(variables, dict) else inputs


def _folded(inputs: dict[str, Any]) -> dict[str, Any]:
    return {fold(name): value for name, value in inputs.items()}


def _key(inputs: dict[str, Any], names: Iterable[str]) -> str:
    return fingerprint({name: _comparable(inputs.get(name)) for name in names})


def _comparable(value: Any) -> Any:
    """An input in one form, since a cell holds only text, and promptfoo drops the spaces from JSON in a text."""
    parsed = json_or_missing(value)
    if parsed is not MISSING and isinstance(parsed, dict | list):
        return parsed
    return "" if value is None else as_text(value).replace("\r\n", "\n")
