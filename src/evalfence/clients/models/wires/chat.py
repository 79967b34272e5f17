"""Chat Completions, as spoken by OpenAI and by nearly everyone else."""

import re

from evalfence.clients.models.request import Json, Request, calls_of, function_of
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires import common
from evalfence.clients.models.wires.common import ErrorReply, Reply, count, text
from evalfence.clients.models.wires.finishes import read_finish
from evalfence.records.trials import Output

PATH = "/chat/completions"

_THOUGHT = re.compile(r"\s*<(think|thought)(?:\s[^<>]*)?>(.*?)(?:</\1>|\Z)", re.DOTALL)
# gpt-oss on Bedrock. From any other model, such tags are what the prompt asked for.
_BEDROCK_THOUGHT = re.compile(r"\s*<(reasoning)>(.*?)(?:</\1>|\Z)", re.DOTALL)
# Some chat templates put the opening tag in the prompt. An answer that only quotes the closing one
# has it within a line.
_THOUGHT_END = re.compile(r"^</think>|</think>$", re.MULTILINE)
# Gemini 3 refuses a tool call without a signature. Google documents this one for calls that it did not write.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def write(settings: ModelSettings, request: Request, custom: bool) -> Json:
    # OpenAI's reasoning models refuse the old name of the cap, and most other servers ignore the new one.
    is_openai = settings.provider == "azure" or (settings.provider == "openai" and not custom)
    new_name = is_openai or ("max_completion_tokens" in settings.params and settings.provider != "ollama")
    body = common.with_cap_named(settings.params, "max_completion_tokens" if new_name else "max_tokens")
    body["model"] = settings.model_name
    body["messages"] = [_turn(message, is_openai) for message in request.messages]
    if settings.provider == "gemini" or "gemini" in settings.model_name.lower():
        needs_signature = settings.provider == "gemini" and not re.search(r"gemini-[12]\b", settings.model_name)
        for message, turn in zip(request.messages, body["messages"], strict=True):
            _copy_signatures(message, turn, needs_signature)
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


def _copy_signatures(message: Json, turn: Json, needs_signature: bool) -> None:
    """Gives a turn and its calls the `extra_content` of the message, which servers other than Gemini may refuse."""
    calls = turn.get("tool_calls", [])
    if calls and needs_signature:
        calls[0]["extra_content"] = _UNSIGNED  # of parallel calls, only the first is signed
    for given, sent in zip([message, *(message.get("tool_calls") or ())], [turn, *calls], strict=True):
        if given.get("extra_content"):
            sent["extra_content"] = given["extra_content"]


def _part(part: Json) -> Json:
    if part["type"] == "text":
        return part
    if common.is_image(part):
        return {"type": "image_url", "image_url": {"url": common.data_url(part)}}
    return {"type": "file", "file": common.pdf_fields(part)}


def read(body: Json, model_name: str = "") -> Reply:
    choice = body["choices"][0]
    if choice.get("error"):
        raise ErrorReply(choice["error"])
    finish, problem = read_finish(choice.get("finish_reason"))
    message = choice.get("message") or {}  # Gemini may leave it out
    names = f"{model_name} {body.get('model')}"
    answer, reasoning = _answer_and_reasoning(message, _BEDROCK_THOUGHT if "openai.gpt-oss" in names else _THOUGHT)
    if problem and answer:
        problem += f": {answer}"  # it may be a filter's message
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
    return Reply(output, common.openai_billing(body, "prompt_tokens_details"), problem)


def _answer_and_reasoning(message: Json, leading_thought: re.Pattern[str]) -> tuple[str, str]:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    answer = text(content)
    reasoning = text(message.get("reasoning") or message.get("reasoning_content"))
    thoughts = []
    start = 0
    while thought := leading_thought.match(answer, start):
        thoughts.append(thought[2].strip())
        start = thought.end()
    if thoughts:
        return answer[start:].lstrip(), reasoning or "\n\n".join(thoughts)
    lacks_opening_tag = "</think>" in answer and "<think" not in answer
    end = _THOUGHT_END.search(answer) if lacks_opening_tag and not reasoning else None
    if end:
        return answer[end.end() :].lstrip(), answer[: end.start()].strip()
    return answer, reasoning
