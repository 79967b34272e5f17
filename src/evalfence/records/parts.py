"""The parts of a reply, beside the output, that a target may report and a grader may read."""

from typing import Literal

Part = Literal["context", "reply", "tool_calls", "tool_results"]

PART_NAMES: dict[Part, str] = {
    "context": "retrieved context",
    "reply": "whole reply",
    "tool_calls": "tool calls",
    "tool_results": "tool results",
}
