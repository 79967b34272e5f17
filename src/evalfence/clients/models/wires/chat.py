"""Chat Completions, as spoken by OpenAI and by nearly everyone else."""

import re

from evalfence.clients.models.request import Json, Request, calls_of, function_of
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import common
from evalfence.clients.models.wires.common import ErrorReply, Reply, count, text
from evalfence.records.trials import Finish, Output

PATH = "/chat/completions"

_FINISHES: dict[str, Finish] = {"length": "length", "model_length": "length", "content_filter": "refusal"}
_FAILURES = ("error", "abort", "insufficient_system_resource")
_THOUGHT = re.compile(r"\s*<(think|thought)(?:\s[^<>]*)?>(.*?)(?:</\1>|\Z)", re.DOTALL)
# Some chat templates put the opening tag in the prompt. An answer that only quotes the closing one
# has it within a line.
_THOUGHT_END = re.compile(r"^</think>|</think>$", re.MULTILINE)


def write(settings: ModelSettings, request: Request, custom: bool) -> Json:
    # OpenAI's reasoning models refuse the old name of the cap, and most other servers ignore the new one.
    is_openai = settings.provider == "azure" or (settings.provider == "openai" and not custom)
    new_name = is_openai or "max_completion_tokens" in settings.params
    body = common.with_cap_named(settings.params, "max_completion_tokens" if new_name else "max_tokens")
    body["model"] = settings.model_name
    body["messages"] = [_turn(message, is_openai) for message in request.messages]
    if request.tools:
        body["tools"] = [{"type": "function", "function": function_of(tool)} for tool in request.tools]
    if request.schema is not None:
        body["response_format"] = {"type": "json_schema", "json_schema": common.named_schema(request.schema)}
    return body


def _turn(message: Json, is_openai: bool) -> Json:
    role, content = message["role"], message.get("content")
    turn = {
        "role": "system" if role == "developer" and not is_openai else role,
        "content": [_part(part) for part in content] if isinstance(content, list) else content,
    }
    if role == "tool":
        turn["tool_call_id"] = str(message["tool_call_id"])
    elif message.get("name"):
        turn["name"] = message["name"]
    if calls := calls_of(message):
        turn["tool_calls"] = [{"id": call.pop("id"), "type": "function", "function": call} for call in calls]
    return turn


def _part(part: Json) -> Json:
    if part["type"] == "text":
        return part
    if common.is_image(part):
        return {"type": "image_url", "image_url": {"url": common.data_url(part)}}
    return {"type": "file", "file": common.pdf_fields(part)}


def read(body: Json) -> Reply:
    choice = body["choices"][0]
    reason = choice.get("finish_reason") or "stop"
    if choice.get("error") or reason in _FAILURES:
        raise ErrorReply(choice.get("error") or f"the reply ended with `{reason}`")
    # Gemini adds its cause after a colon, and may leave a filtered message out.
    finish = _FINISHES.get(reason.partition(":")[0], "stop")
    message = choice["message"] if finish == "stop" else choice.get("message") or {}
    answer, reasoning = _answer_and_reasoning(message)
    if refusal := text(message.get("refusal")):
        answer, finish = answer or refusal, "refusal"
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    usage = body.get("usage") or {}
    sent, received = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    total = count(usage, "total_tokens") or 0
    if sent is not None and total > sent:
        received = max(received or 0, total - sent)  # Gemini counts thinking in the total alone
    output = Output(
        answer,
        tuple(common.tool_call(function["name"], function.get("arguments")) for function in functions),
        finish,
        reasoning or None,
        text(body.get("model")) or None,
        sent,
        received,
    )
    return common.openai_reply(output, usage, "prompt_tokens_details")


def _answer_and_reasoning(message: Json) -> tuple[str, str]:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    answer = text(content)
    reasoning = text(message.get("reasoning") or message.get("reasoning_content"))
    if thought := _THOUGHT.match(answer):
        return answer[thought.end() :].lstrip(), reasoning or thought[2].strip()
    lacks_opening_tag = "</think>" in answer and "<think" not in answer
    end = _THOUGHT_END.search(answer) if lacks_opening_tag and not reasoning else None
    if end:
        return answer[end.end() :].lstrip(), answer[: end.start()].strip()
    return answer, reasoning
