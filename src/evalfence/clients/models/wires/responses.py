"""OpenAI's Responses, which current models need in order to call tools while they reason."""

from evalfence.clients.models.request import Json, Request, calls_of, function_of, text_of
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import common
from evalfence.clients.models.wires.common import ErrorReply, Reply, count, text
from evalfence.clients.models.wires.finishes import read_finish
from evalfence.records.trials import Output

PATH = "/responses"


def write(settings: ModelSettings, request: Request, custom: bool) -> Json:
    # Unless told not to, OpenAI keeps every request for a month.
    body = {"store": False} | _params(settings.params)
    body["model"] = settings.model_name
    body["input"] = [item for message in request.messages for item in _items(message)]
    if request.tools:
        body["tools"] = [{"type": "function", "strict": False} | function_of(tool) for tool in request.tools]
    if request.schema is not None:
        common.nest(body, "text", "format", {"type": "json_schema"} | common.named_schema(request.schema))
    return body


def _params(given: Json) -> Json:
    """The parameters as Responses names them. Most people know them by their names in Chat Completions."""
    params = common.with_cap_named(given, "max_output_tokens")
    if effort := params.pop("reasoning_effort", None):
        common.nest(params, "reasoning", "effort", effort)
    if verbosity := params.pop("verbosity", None):
        common.nest(params, "text", "verbosity", verbosity)
    if form := params.pop("response_format", None):
        common.nest(params, "text", "format", _flat(form, "json_schema"))
    if choice := params.get("tool_choice"):
        params["tool_choice"] = _flat(choice, "function")
    return params


def _flat(value: object, kind: str) -> object:
    """Moves the fields that Chat Completions nests under `kind` up a level."""
    nested = value.get(kind) if isinstance(value, dict) else None
    return {"type": kind} | nested if isinstance(nested, dict) else value


def _items(message: Json) -> list[Json]:
    role, content = message["role"], message.get("content")
    if role == "tool":
        call_id = str(message["tool_call_id"])
        return [{"type": "function_call_output", "call_id": call_id, "output": text_of(message)}]
    if isinstance(content, list):
        content = text_of(message) if role == "assistant" else [_part(part) for part in content]
    calls = [{"type": "function_call", "call_id": call.pop("id")} | call for call in calls_of(message)]
    return [{"role": role, "content": content}, *calls] if content or not calls else calls


def _part(part: Json) -> Json:
    if part["type"] == "text":
        return {"type": "input_text", "text": part["text"]}
    if common.is_image(part):
        return {"type": "input_image", "image_url": common.data_url(part), "detail": "auto"}
    return {"type": "input_file"} | common.pdf_fields(part)


def read(body: Json, model_name: str = "") -> Reply:
    status = body.get("status") or "completed"
    if status not in ("completed", "incomplete"):
        raise ErrorReply({"code": 503, "message": f"the response is `{status}`"})
    reason = None
    if status == "incomplete":
        reason = (body.get("incomplete_details") or {}).get("reason") or "length"
    finish, problem = read_finish(reason)
    parts: list[Json] = []
    thoughts: list[Json] = []
    calls = []
    for item in body["output"]:
        if item["type"] == "function_call":
            calls.append(common.tool_call(item["name"], item.get("arguments")))
        elif item["type"] == "reasoning" or item.get("phase") == "commentary":
            thoughts += item.get("content") or item.get("summary") or ()
        elif item["type"] == "message":
            parts += item["content"]
    usage = body.get("usage") or {}
    output = Output(
        "".join(text(part.get("text") or part.get("refusal")) for part in parts),
        tuple(calls),
        "refusal" if any(part["type"] == "refusal" for part in parts) else finish,
        "\n\n".join(text(part.get("text")) for part in thoughts) or None,
        text(body.get("model")) or None,
        count(usage, "input_tokens"),
        count(usage, "output_tokens"),
    )
    return Reply(output, common.openai_billing(body, "input_tokens_details"), problem)
