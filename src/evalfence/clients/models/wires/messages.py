"""Anthropic's Messages."""

import json
from typing import Any

from evalfence.clients.models.request import Json, Request, calls_of, function_of, parts_of, text_of
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import common
from evalfence.clients.models.wires.common import ErrorReply, Reply, count, text
from evalfence.records.trials import Finish, Output

PATH = "/messages"

_REQUIRED_CAP = 8192  # it includes thinking, so a small one buys an empty answer
_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
_FAILURES = ("pause_turn", "schema_enforcement_failed")
_TOOL_CHOICES = {"auto": "auto", "none": "none", "required": "any"}


def version(body: Json) -> str:
    """The API version to ask for. Only the older one takes sampling fields."""
    return "2023-06-01" if body.keys() & {"temperature", "top_p", "top_k"} else "2026-10-21"


def write(settings: ModelSettings, request: Request, custom: bool) -> Json:
    body = {"max_tokens": _REQUIRED_CAP} | _params(settings.params)
    body["model"] = settings.model_name
    system = []
    turns: list[Json] = []
    for message in request.messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message["role"] in ("system", "developer"):
            system.append(text_of(message))
        elif turns and turns[-1]["role"] == role:  # the results of parallel calls belong in one turn
            turns[-1]["content"] += _blocks(message)
        else:
            turns.append({"role": role, "content": _blocks(message)})
    body["messages"] = turns
    if any(system):
        body["system"] = "\n\n".join(system)
    if request.tools:
        body["tools"] = [_tool(function_of(tool)) for tool in request.tools]
    if request.schema is not None:
        common.nest(body, "output_config", "format", {"type": "json_schema", "schema": _closed(request.schema)})
    return body


def _params(given: Json) -> Json:
    """The parameters under Anthropic's names. Most people know them by their names in Chat Completions."""
    params = common.with_cap_named(given, "max_tokens")
    if effort := params.pop("reasoning_effort", None):
        common.nest(params, "output_config", "effort", effort)
    if stop := params.pop("stop", None):
        params["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    match params.get("tool_choice"):
        case str(choice):
            params["tool_choice"] = {"type": _TOOL_CHOICES.get(choice, choice)}
        case {"function": {"name": name}}:
            params["tool_choice"] = {"type": "tool", "name": name}
    return params


def _tool(function: Json) -> Json:
    return {"input_schema" if key == "parameters" else key: value for key, value in function.items()}


def _closed(schema: Any) -> Any:
    """The schema with unlisted properties forbidden by default, since Anthropic refuses an object otherwise."""
    if isinstance(schema, list):
        return [_closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    default = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return default | {key: _closed(value) for key, value in schema.items()}


def _blocks(message: Json) -> list[Json]:
    if message["role"] == "tool":
        call_id = str(message["tool_call_id"])
        return [{"type": "tool_result", "tool_use_id": call_id, "content": text_of(message)}]
    blocks = [_block(part) for part in parts_of(message) if part.get("text") != ""]
    for call in calls_of(message):
        arguments = json.loads(call["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": call["name"], "input": arguments})
    return blocks


def _block(part: Json) -> Json:
    if part["type"] == "text":
        return part
    source = {"type": "base64", "media_type": part["media_type"], "data": part["data"]}
    return {"type": "image" if common.is_image(part) else "document", "source": source}


def read(body: Json) -> Reply:
    reason = body.get("stop_reason") or "end_turn"
    blocks = body["content"]
    if reason in _FAILURES:
        raise ErrorReply(f"the reply ended with `{reason}`")
    answer = "".join(text(block["text"]) for block in blocks if block["type"] == "text")
    if reason == "refusal" and not answer:
        answer = text((body.get("stop_details") or {}).get("explanation"))
    usage = body.get("usage")
    cached, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    uncached = count(usage, "input_tokens")
    output = Output(
        answer,
        tuple(common.tool_call(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"),
        _FINISHES.get(reason, "stop"),
        "\n\n".join(text(block["thinking"]) for block in blocks if block["type"] == "thinking") or None,
        text(body.get("model")) or None,
        None if uncached is None else uncached + (cached or 0) + (written or 0),
        count(usage, "output_tokens"),
    )
    return Reply(output, cached, written)
