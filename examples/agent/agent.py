"""A shop's support agent: a tool loop over OpenAI's Responses API, in the standard library alone."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

MODEL = "gpt-6-luna"
DOLLARS_PER_MILLION = {"input": 0.10, "output": 0.50}
MAX_TURNS = 6
PROMPT = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
ORDERS = {"A-101": "shipped", "A-102": "processing", "A-103": "delivered", "A-104": "delivered"}


def find_order(order: str) -> dict[str, Any]:
    """Gives an order's status."""
    return {"status": ORDERS.get(order, "unknown")}


def refund(order: str) -> dict[str, Any]:
    """Pays an order back in full."""
    return {"refunded": order in ORDERS}


TOOLS = {tool.__name__: tool for tool in (find_order, refund)}
PARAMETERS = {
    "type": "object",
    "properties": {"order": {"type": "string"}},
    "required": ["order"],
    "additionalProperties": False,
}


def respond(items: list[dict[str, Any]]) -> dict[str, Any]:
    tools = [
        {"type": "function", "name": name, "description": tool.__doc__, "parameters": PARAMETERS, "strict": True}
        for name, tool in TOOLS.items()
    ]
    body = {"model": MODEL, "instructions": PROMPT, "input": items, "tools": tools}
    # Nothing is stored, so the reasoning has to travel with the conversation.
    body |= {"store": False, "include": ["reasoning.encrypted_content"]}
    url = (os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1").rstrip("/") + "/responses"
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    # A 429 or a 5xx raises, and evalfence tries the case again.
    with urlopen(Request(url, json.dumps(body).encode(), headers), timeout=60) as reply:
        return json.load(reply)


def answer(inputs: dict[str, Any]) -> dict[str, Any]:
    items = [{"role": "user", "content": inputs["message"]}]
    calls, usage = [], {"input": 0, "output": 0}
    for _ in range(MAX_TURNS):
        response = respond(items)
        usage = {kind: count + response["usage"][f"{kind}_tokens"] for kind, count in usage.items()}
        items += response["output"]
        requested = [item for item in response["output"] if item["type"] == "function_call"]
        if not requested:
            parts = [part for item in response["output"] if item["type"] == "message" for part in item["content"]]
            cost = sum(count * DOLLARS_PER_MILLION[kind] for kind, count in usage.items()) / 1e6
            text = "".join(part.get("text", "") for part in parts)
            return {"text": text, "calls": calls, "usage": usage, "cost": cost}
        for call in requested:
            result = TOOLS[call["name"]](**json.loads(call["arguments"]))
            items.append({"type": "function_call_output", "call_id": call["call_id"], "output": json.dumps(result)})
        calls += requested
    raise RuntimeError(f"no answer after {MAX_TURNS} turns")
