"""Records from an Inspect log, as .eval or .json."""

import io
import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.json_values import json_or_missing
from evalfence.files.text import MAX_FILE_BYTES
from evalfence.integrations.record import Record, category_of, finish, score
from evalfence.integrations.replies import read_tool_results
from evalfence.records.booleans import pass_or_fail
from evalfence.records.names import as_text, fingerprint
from evalfence.records.trials import Grade, Output, ToolCall

MAX_UNPACKED_BYTES = 8 * MAX_FILE_BYTES

# Correct, partly correct, incorrect and no answer.
_LETTER_GRADES = {"c": 1, "p": 0.5, "i": 0, "n": 0}


def is_inspect(document: dict[str, Any]) -> bool:
    return isinstance(document.get("eval"), dict) and "status" in document


def archive_records(content: bytes, filename: str) -> list[Record]:
    # Inspect packs with Zstandard, which the standard library reads from 3.14 on.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    from zlib import error as deflate_error

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
            if sum(sizes.values()) > MAX_UNPACKED_BYTES or max(sizes.values(), default=0) > MAX_FILE_BYTES:
                raise ConfigError(f"{filename}: the log is too large to unpack. Split the task into smaller ones.")
            header = json.loads(archive.read("header.json")) if "header.json" in sizes else {"status": "started"}
            names = (name for name in sizes if name.startswith("samples/") and name.endswith(".json"))
            return inspect_records(header, (json.loads(archive.read(name)) for name in names), filename)
    except (zipfile.BadZipFile, ZstdError, deflate_error, EOFError, NotImplementedError) as error:
        raise ConfigError(
            f"{filename}: this Inspect log is cut off or damaged ({error}). Run the task again."
        ) from None


def inspect_records(header: dict[str, Any], samples: Iterable[dict[str, Any]], filename: str) -> list[Record]:
    if header["status"] != "success":
        raise ConfigError(
            f"{filename}: the log's status is `{header['status']}`, so it may lack samples. "
            "Run the task to its end; with --no-fail-on-error, one sample's error does not stop it."
        )
    variant = {"task": header["eval"]["task"], "provider": header["eval"]["model"]}
    scorers = _scorers(header["eval"])
    records = [_record(sample, variant, scorers, filename) for sample in samples]
    return sorted(records, key=lambda record: record.id)


def _scorers(task: dict[str, Any]) -> dict[str, str]:
    """A fingerprint of each scorer's name, arguments and grading model, by the name that its scores have."""
    roles = task.get("model_roles") or {}
    scorers: dict[str, str] = {}
    for scorer in task.get("scorers") or ():
        options = dict(scorer.get("options") or {})
        if scorer["name"].startswith("model_graded") and not options.get("model"):
            options["model"] = roles.get(options.get("model_role", "grader"))
        name = scorer["name"]
        number = 0
        while name in scorers:  # Inspect calls a second `match` `match1`
            number += 1
            name = f"{scorer['name']}{number}"
        scorers[name] = fingerprint(scorer["name"], _with_model_names(options))
    return scorers


def _with_model_names(value: Any) -> Any:
    """The value with each model as just its name, since a model's address and limits may differ from run to run."""
    if isinstance(value, list):
        return [_with_model_names(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "model" in value and "config" in value:
        return value["model"]
    return {key: _with_model_names(item) for key, item in value.items()}


def _record(sample: dict[str, Any], variant: dict[str, str], scorers: dict[str, str], filename: str) -> Record:
    attachments = sample.get("attachments") or {}
    given = _with_attachments(sample["input"], attachments)
    if isinstance(given, list):  # each message also has an id, new in every run
        given = [{"role": message["role"], "content": message["content"]} for message in given]
    inputs = {"input": given}
    if sample.get("choices"):
        inputs["choices"] = sample["choices"]
    record = Record(f"{filename}: sample {sample['id']}", str(sample["id"]), inputs, sample["epoch"], variant=variant)
    record.case = {"expected": sample.get("target") or None, **category_of(sample.get("metadata") or {})}
    record.extras = {name: _with_attachments(sample.get(name), attachments) for name in ("metadata", "store")}
    if error := sample.get("error"):
        # The message may quote the whole request, whose words must not pass for an outage.
        record.error = (error.get("traceback") or error["message"]).strip().rpartition("\n")[2]
    else:
        record.output = _output(sample, attachments)
        for name, result in (sample.get("scores") or {}).items():
            record.scores += tuple(_scores(name, result, scorers.get(name)))
    return record


def _with_attachments(value: Any, attachments: dict[str, str]) -> Any:
    """The value with each `attachment://` link replaced by the text that it stands for."""
    if isinstance(value, dict):
        return {key: _with_attachments(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_attachments(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _output(sample: dict[str, Any], attachments: dict[str, str]) -> Output:
    reply = _with_attachments(sample["output"], attachments)
    choice = (reply.get("choices") or [{}])[0]
    content = choice.get("message", {}).get("content", "")
    text = content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)
    generated = [message for message in sample.get("messages") or () if message.get("source") != "input"]
    made = [call for message in generated for call in message.get("tool_calls") or ()]
    calls = tuple(ToolCall(call["function"], _with_attachments(call.get("arguments"), attachments)) for call in made)
    output = Output(reply.get("completion") or text, calls, finish(choice.get("stop_reason")), model=reply.get("model"))
    output.tool_results = tuple(_with_attachments(result, attachments) for result in read_tool_results(made, generated))
    # A sample's own totals include its scorers' calls, so only a single turn's figures are known.
    turns = sum(message["role"] == "assistant" for message in generated)
    if turns == 1:
        output.latency = reply.get("time")
        if usage := reply.get("usage"):
            kinds = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
            output.input_tokens = sum(usage.get(kind) or 0 for kind in kinds)
            output.output_tokens = usage.get("output_tokens")
            output.cost = usage.get("total_cost")
    return output


def _scores(name: str, result: dict[str, Any], scorer: str | None) -> Iterator[Grade]:
    """One scorer's result as grades. A mapping gives one for each of its keys."""
    value = result.get("value")
    parts = {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    for title, item in parts.items():
        number = _number_in(item) if isinstance(item, str) else item
        reason = as_text(result.get("explanation") or "")
        grade = score(title, number if isinstance(number, int | float) else item, reason)
        grade.scorer = scorer
        yield grade


def _number_in(text: str) -> Any:
    """The score that a letter grade, a verdict or a numeral stands for."""
    if text.lower() in _LETTER_GRADES:
        return _LETTER_GRADES[text.lower()]
    passed = pass_or_fail(text)
    return json_or_missing(text) if passed is None else int(passed)
