"""The Vercel AI SDK: the UI message stream of version 5 and later, and the data stream of version 4."""

from collections.abc import Sequence
from typing import Any

from evalfence.clients.models.wires.common import count, text, tool_call
from evalfence.clients.streams.format import Cut, Format, Part
from evalfence.errors import TrialFailed
from evalfence.files.json_values import MISSING, json_or_missing
from evalfence.records.structs import replace
from evalfence.records.trials import Output, ToolCall

_ANSWER_PREFIXES = ("text-", "reasoning-", "tool-input-", "tool-output-")
_SIGNS = ("text-start", "tool-input-available", "start-step")
_STEPS = ("start", "start-step", "finish-step", "finish", "abort")


class Vercel(Format):
    def owns(self, part: Part) -> bool:
        return part.type.startswith(_ANSWER_PREFIXES) or (part.type in _STEPS and "messageMetadata" not in part.value)

    def recognizes(self, part: Part) -> bool:
        return part.type in _SIGNS or (part.type == "text-delta" and part.get("delta") is not None)

    def has_text(self, part: Part) -> bool:
        return part.type == "text-delta" and bool(part.get("delta"))

    def read(self, parts: Sequence[Part]) -> Output:
        texts: dict[str, list[str]] = {"text-delta": [], "reasoning-delta": []}
        calls: dict[str, ToolCall] = {}
        results: dict[str, Any] = {}
        metadata: dict[str, Any] = {}
        reason = None
        closed = False
        for part in parts:
            event = part.value
            if part.type in texts:
                texts[part.type].append(text(event["delta"]))
                closed = False
            elif part.type in ("tool-input-available", "tool-input-error"):
                calls[event["toolCallId"]] = tool_call(event["toolName"], event.get("input"))
            elif part.type in ("tool-output-available", "tool-output-error"):
                results[event["toolCallId"]] = event.get("output", event.get("errorText"))
            elif part.type == "abort":
                raise Cut
            elif part.type == "finish" or part.is_done:
                reason = part.get("finishReason") or reason
                closed = True
            if isinstance(part.get("messageMetadata"), dict):
                metadata |= event["messageMetadata"]
        if not closed:
            raise Cut
        if reason in ("content-filter", "error"):
            raise TrialFailed(f"the stream holds no answer: the reply ended with `{reason}`")
        usage = metadata.get("totalUsage") or metadata.get("usage")
        return Output(
            "".join(texts["text-delta"]),
            tuple(calls.values()),
            tool_results=tuple(map(results.get, calls)) if results else (),
            finish="length" if reason == "length" else "stop",
            reasoning="".join(texts["reasoning-delta"]) or None,
            input_tokens=count(usage, "inputTokens"),
            output_tokens=count(usage, "outputTokens"),
        )


def from_data_stream(part: Part) -> Part:
    """A line of version 4, `code:JSON`, as the event that took its place in version 5."""
    code, _, data = part.event.data.partition(":")
    value = json_or_missing(data)
    if len(code) != 1:
        return part
    if value is MISSING:
        raise Cut
    return replace(part, value=_event(code, value))


def _event(code: str, value: Any) -> dict[str, Any]:
    match code:
        case "0":
            return {"type": "text-delta", "delta": value}
        case "g":
            return {"type": "reasoning-delta", "delta": value}
        case "3":
            return {"type": "error", "errorText": value}
        case "9":
            return {"type": "tool-input-available", "input": value["args"], **value}
        case "a":
            return {"type": "tool-output-available", "output": value.get("result"), **value}
        case "b" | "c":
            return {"type": "tool-input-delta"}
        case "e" | "f":
            return {"type": "start-step" if code == "f" else "finish-step"}
        case "d":
            counts = value.get("usage")
            usage = {"inputTokens": count(counts, "promptTokens"), "outputTokens": count(counts, "completionTokens")}
            return {"type": "finish", "finishReason": value.get("finishReason"), "messageMetadata": {"usage": usage}}
        case "h":
            return {**value, "type": "source-url"}
    return {"type": "data", "data": value}
