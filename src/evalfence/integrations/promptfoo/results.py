"""Records from the file that `promptfoo eval -o results.json` writes."""

from collections import Counter, defaultdict
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.json_values import json_or_missing
from evalfence.integrations.record import Record, category_of, finish, score
from evalfence.integrations.replies import amount, as_seconds, read_tool_calls, whole
from evalfence.records.names import as_text, fingerprint
from evalfence.records.trials import Grade, Output, ToolCall

_ERRORED = 2  # its `failureReason` for no output; `error` also holds the reason of a failed assertion
_CHECK_KEYS = ("type", "value", "threshold", "weight", "transform")


def is_promptfoo(document: dict[str, Any]) -> bool:
    results = document.get("results")
    return isinstance(results, dict) and "results" in results and "stats" in results


def promptfoo_records(document: dict[str, Any], filename: str) -> list[Record]:
    version = document["results"].get("version")
    if version != 3:
        raise ConfigError(
            f"{filename}: these promptfoo results are of version {version!r}, not 3. "
            "Upgrade promptfoo, and write the file again."
        )
    # The file is in the order in which calls ended.
    rows = sorted(document["results"]["results"], key=lambda row: (row["promptIdx"], row["testIdx"]))
    records = [read_row(row, filename) for row in rows]
    # Tests have no ids, and each repeat has a `testIdx` of its own, so a test is known by what it holds.
    contents = [
        fingerprint(record.case, row["testCase"].get("description")) for record, row in zip(records, rows, strict=True)
    ]
    sharing = defaultdict(set)
    for record, content in zip(records, contents, strict=True):
        sharing[record.id].add(content)
    seen: Counter[tuple[int, str]] = Counter()
    for record, row, content in zip(records, rows, contents, strict=True):
        if len(sharing[record.id]) > 1:
            record.id += f"-{content[:12]}"
        seen[row["promptIdx"], record.id] += 1
        record.trial = seen[row["promptIdx"], record.id]
    return records


def read_row(row: dict[str, Any], filename: str) -> Record:
    """One result as a record."""
    test = row["testCase"]
    response = row.get("response") or {}
    provider = row["provider"]
    inputs = test.get("vars") or {}
    record = Record(f"{filename}: test {row['testIdx'] + 1}", fingerprint(inputs)[:12], inputs, None)
    record.extras = {
        "output": json_or_missing(response.get("output")),
        "metadata": response.get("metadata"),
        "vars": inputs,
    }
    record.variant = {"prompt": row["prompt"]["label"], "provider": provider.get("label") or provider["id"]}
    # As `expected`, an edit to the assertions shows as an edit to the eval, and not as a gain.
    record.case = {"expected": assertions_of(test) or None, **category_of(test.get("metadata") or {})}
    if test.get("description"):
        record.case["metadata"] = {"description": test["description"]}
    if row.get("failureReason") == _ERRORED or response.get("output") is None:
        record.error = as_text(row.get("error") or response.get("error") or "promptfoo recorded no output")
    else:
        record.output = _output(response, row)
        record.scores = _scores(row)
    return record


def assertions_of(holder: dict[str, Any]) -> list[dict[str, Any]]:
    """The assertions of a test or a set, with only the keys that affect a verdict."""
    checks = []
    for assertion in holder.get("assert") or ():
        check = {key: assertion[key] for key in _CHECK_KEYS if key in assertion}
        if "assert" in assertion:
            check["assert"] = assertions_of(assertion)
        checks.append(check)
    return checks


def _output(response: dict[str, Any], row: dict[str, Any]) -> Output:
    value = response["output"]
    usage = response.get("tokenUsage") or {}
    output = Output(value, _tool_calls(value), finish(response.get("finishReason")))
    if not response.get("cached"):  # a cached reply's figures are those of reading the cache
        output.input_tokens = whole(usage.get("prompt"))
        output.output_tokens = whole(usage.get("completion"))
        output.cost = amount(response.get("cost"))
        output.latency = as_seconds(row.get("latencyMs"))
    return output


def _tool_calls(value: Any) -> tuple[ToolCall, ...]:
    parts = value.get("tool_calls") if isinstance(value, dict) else value
    if not isinstance(parts, list):
        return ()
    return read_tool_calls([part for part in parts if _is_tool_call(part)])


def _is_tool_call(part: Any) -> bool:
    if not isinstance(part, dict) or part.get("type") not in ("function", "function_call", "tool_use"):
        return False
    function = part.get("function", part)
    return isinstance(function, dict) and isinstance(function.get("name"), str)


def _scores(row: dict[str, Any]) -> tuple[Grade, ...]:
    """promptfoo's own scores. Only its pass or fail counts."""
    grading = row.get("gradingResult") or {}
    reason = as_text(grading.get("reason") or "")
    parts = grading.get("componentResults") or []
    figures = {**(row.get("namedScores") or {}), "score": row.get("score"), "pass": row["success"]}
    failed = [part for part in parts if not part.get("pass") and "componentResults" not in part]
    if not parts:
        problem = "the test has no assertions, so it could never fail"
    elif failed and all((part.get("metadata") or {}).get("graderError") for part in failed):
        problem = f"promptfoo's grader failed: {reason}"
    else:
        return tuple(score(name, value, reason, counts=name == "pass") for name, value in figures.items())
    return tuple(Grade(name, None, problem, counts=name == "pass") for name in figures)
