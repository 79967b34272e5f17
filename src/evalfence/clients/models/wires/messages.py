"""Anthropic's Messages."""

import json

from evalfence.clients.models.prices import Billing
from evalfence.clients.models.request import Json, Request, calls_of, function_of, parts_of, text_of
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import common
from evalfence.clients.models.wires.common import Reply, count, label, text
from evalfence.clients.models.wires.finishes import read_finish
from evalfence.clients.models.wires.schemas import for_anthropic
from evalfence.records.trials import Output

PATH = "/messages"

_REQUIRED_CAP = 8192  # it includes thinking, so a small one buys an empty answer
# A reply may take longer than an idle connection lasts. Anthropic's SDK insists on a stream above this cap
# for its slowest models, and above 21,333 for all.
_LONGEST_WHOLE_REPLY = 8192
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
        common.nest(body, "output_config", "format", {"type": "json_schema", "schema": for_anthropic(request.schema)})
    if (count(body, "max_tokens") or 0) > _LONGEST_WHOLE_REPLY:
        body["stream"] = True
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
    tool = {"input_schema" if key == "parameters" else key: value for key, value in function.items()}
    if tool.get("strict"):
        tool["input_schema"] = for_anthropic(tool["input_schema"])
    return tool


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


def read(body: Json, model_name: str = "") -> Reply:
    finish, problem = read_finish(body.get("stop_reason"))
    blocks = body["content"]
    answer = "".join(text(block["text"]) for block in blocks if block["type"] == "text")
    explanation = label(body.get("stop_details"), "explanation") or answer
    if problem and explanation:
        problem += f": {explanation}"
    usage = body.get("usage") or {}
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    uncached = count(usage, "input_tokens")
    output = Output(
        answer,
        tuple(common.tool_call(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"),
        finish,
        "\n\n".join(text(block["thinking"]) for block in blocks if block["type"] == "thinking") or None,
        text(body.get("model")) or None,
        None if uncached is None else uncached + (cached or 0) + (written or 0),
        count(usage, "output_tokens"),
    )
    billing = Billing(
        cached_tokens=cached,
        cache_write_tokens=written,
        hour_cache_write_tokens=count(usage.get("cache_creation"), "ephemeral_1h_input_tokens"),
        service_tier=label(usage, "service_tier"),
        speed=label(usage, "speed"),
    )
    return Reply(output, billing, problem)
