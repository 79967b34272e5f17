"""Records from a table with `id` or the inputs, and `output`."""

from collections.abc import Iterable, Iterator
from typing import Any

from evalfence.errors import ConfigError, TrialFailed
from evalfence.files.json_values import MISSING, json_or_missing
from evalfence.files.tables.row import Row
from evalfence.integrations.record import Record, score
from evalfence.integrations.replies import amount, read_tool_calls, read_tool_results, whole
from evalfence.records.booleans import pass_or_fail
from evalfence.records.names import as_text, fold
from evalfence.records.trials import Grade, Output

_FIGURES = ("trial", "latency", "cost", "input_tokens", "output_tokens")
RESULT_COLUMNS = ("output", "error", "tool_calls", "score", "reason", *_FIGURES)
_RESERVED = ("id", *RESULT_COLUMNS)


def table_records(rows: Iterable[Row]) -> Iterator[Record]:
    for row in rows:
        if row.values:
            yield _record(row)


def _record(row: Row) -> Record:
    names = {key: fold(key).replace(" ", "_") for key in row.values}
    fields = {name: row.values[key] for key, name in names.items() if name in _RESERVED}
    if not fields.keys() & {"output", "error", "tool_calls"}:
        raise ConfigError(
            f"{row.where}: the row has no `output`, only {', '.join(list(row.values)[:20])}. "
            "Name its column beside the file's `path`, as `columns: {output: answer}`."
        )
    given = {name: value for name, value in fields.items() if value is not None and as_text(value).strip()}
    figures = {name: _figure(given, name, row) for name in _FIGURES}
    inputs = {key: row.values[key] for key, name in names.items() if name not in _RESERVED}
    record = Record(row.where, as_text(given.get("id", "")).strip(), inputs, whole(figures["trial"]))
    record.lists_calls = "tool_calls" in fields
    record.extras = row.values
    try:
        if json_or_missing(given.get("tool_calls")) is MISSING:
            raise TrialFailed("`tool_calls` is not JSON")
        calls = read_tool_calls(given.get("tool_calls"))
    except TrialFailed as problem:
        raise ConfigError(f"{row.where}: {problem}. Write each as {{name, arguments}}.") from None
    value = fields.get("output")
    if "error" in given and as_text(given["error"]).strip().lower() != "false":
        record.error = as_text(given["error"])
    elif value is None and not calls:
        record.error = f"{row.where}: `output` is null"
    else:
        if row.from_cells and isinstance(value, str):  # git may rewrite line ends on checkout
            value = value.replace("\r\n", "\n")
        record.output = Output(
            "" if value is None else value,
            tool_calls=calls,
            tool_results=read_tool_results(given.get("tool_calls"), None),
            input_tokens=whole(figures["input_tokens"]),
            output_tokens=whole(figures["output_tokens"]),
            cost=figures["cost"],
            latency=figures["latency"],
        )
        record.scores = _scores(given)
    return record


def _figure(given: dict[str, Any], name: str, row: Row) -> float | None:
    if name not in given:
        return None
    number = amount(as_text(given[name]))
    if number is None:
        raise ConfigError(
            f"{row.where}: `{name}` is `{as_text(given[name])[:60]}`. Write a plain number, as 2 or 0.25."
        )
    return number


def _scores(given: dict[str, Any]) -> tuple[Grade, ...]:
    if "score" not in given:
        return ()
    written = as_text(given["score"]).strip()
    passed = pass_or_fail(written)
    value = json_or_missing(written) if passed is None else int(passed)
    return (score("score", value if isinstance(value, int | float) else written, as_text(given.get("reason", ""))),)
