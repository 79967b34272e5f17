"""A judge's reply: exactly one verdict from a closed set, or nothing."""

import json
import re
from collections.abc import Sequence
from typing import Any

from evalfence.records.names import as_text
from evalfence.records.trials import Output


def reply_schema(verdicts: Sequence[str]) -> dict[str, Any]:
    """The JSON Schema of a reply. The reasoning comes first, so that the verdict can follow from it."""
    return {
        "type": "object",
        "properties": {"reasoning": {"type": "string"}, "verdict": {"type": "string", "enum": list(verdicts)}},
        "required": ["reasoning", "verdict"],
        "additionalProperties": False,
    }


def read_reply(reply: Output, verdicts: Sequence[str]) -> tuple[str, str]:
    """The verdict and the reasoning. Raises ValueError with what is wrong."""
    if reply.finish != "stop":
        raise ValueError("it was cut off at the token limit" if reply.finish == "length" else "the judge refused")
    text = as_text(reply.value)
    start = text.find("{")
    end = text.rfind("}") + 1
    try:
        pairs = json.loads(text[start:end], object_pairs_hook=list, strict=False)
    except (ValueError, RecursionError):
        raise ValueError("it is not one JSON object") from None
    given = [as_text(value).strip().lower() for key, value in pairs if key.lower() == "verdict"]
    if not given:
        raise ValueError("it has no verdict")
    verdict = given[0]
    words_outside = set(re.findall(r"\w+", f"{text[:start]} {text[end:]}".lower()))
    contradicted = any(other in words_outside for other in verdicts if other != verdict)
    if len(given) > 1 or contradicted:
        raise ValueError("it has more than one verdict")
    if verdict not in verdicts:
        raise ValueError(f"its verdict is not {' or '.join(verdicts)}")
    return verdict, next((as_text(value) for key, value in pairs if key.lower() == "reasoning"), "")
