"""A judge's reply: exactly one verdict of its own from a closed set, or nothing."""

import json
import re
from collections.abc import Sequence
from typing import Any

from evalfence.records.names import as_text, fold
from evalfence.records.trials import Output

_OBJECT_START = re.compile(r"""\{\s*(?:"[^"\n]*"|'[^'\n]*'|\w+)\s*:""")
_VERDICT_KEY = r"""(?:["']verdict["']|[{,]\s*verdict)\s*:"""


def reply_schema(verdicts: Sequence[str]) -> dict[str, Any]:
    """The JSON Schema of a reply. The reasoning comes first, so that the verdict can follow from it."""
    return {
        "type": "object",
        "properties": {"reasoning": {"type": "string"}, "verdict": {"type": "string", "enum": list(verdicts)}},
        "required": ["reasoning", "verdict"],
        "additionalProperties": False,
    }


def read_reply(reply: Output, verdicts: Sequence[str], graded: str) -> tuple[str, str]:
    """The verdict and the reasoning, in a reply about the text `graded`. Raises ValueError with what is wrong."""
    if reply.finish != "stop":
        raise ValueError("it was cut off at the token limit" if reply.finish == "length" else "the judge refused")
    body, words_outside = _object_and_other_words(as_text(reply.value))
    try:
        pairs = json.loads(body, object_pairs_hook=list, strict=False)
        well_formed = True
    except (ValueError, RecursionError):
        pairs = _repaired_pairs(body)
        well_formed = False
    given = [as_text(value).strip().lower() for key, value in pairs if key.lower() == "verdict"]
    if not given:
        raise ValueError("it has no verdict")
    verdict = given[0]
    contradicted = any(other in words_outside for other in verdicts if other != verdict)
    if len(given) > 1 or contradicted:
        raise ValueError("it has more than one verdict")
    if verdict not in verdicts or not (well_formed or _states(body, verdict)):
        raise ValueError(f"its verdict is not {' or '.join(verdicts)}")
    reasoning = next((as_text(value) for key, value in pairs if key.lower() == "reasoning"), "")
    if re.search(rf"{_VERDICT_KEY}\W*{verdict}", graded.replace("\\", ""), re.IGNORECASE):
        # Only a whole, valid object in the judge's own words cannot be a quotation.
        own_words = _letters(reasoning) not in _letters(graded)
        if words_outside or not well_formed or not own_words:
            raise ValueError("its verdict may be quoted from the output that it was judging")
    return verdict, reasoning


def _object_and_other_words(text: str) -> tuple[str, set[str]]:
    """The text of the reply's object, and the words around it, apart from a code fence's."""
    opening = _OBJECT_START.search(text)
    end = text.rfind("}") + 1
    if opening is None or end <= opening.start():
        raise ValueError("it is not one JSON object")
    outside = f"{text[: opening.start()]} {text[end:]}".lower()
    return text[opening.start() : end], set(re.findall(r"\w+", outside)) - {"json"}


def _repaired_pairs(body: str) -> list[tuple[str, Any]]:
    """The keys and values of an object that has bad escapes, quotes or commas."""
    import json_repair

    # A repair would choose between two verdicts without saying so.
    if len(re.findall(_VERDICT_KEY, body, re.IGNORECASE)) > 1:
        raise ValueError("it has more than one verdict")
    try:
        repaired = json_repair.loads(body, skip_json_loads=True)
    except (ValueError, RecursionError):
        repaired = None
    if not isinstance(repaired, dict):
        raise ValueError("it is not one JSON object")
    return list(repaired.items())


def _states(text: str, verdict: str) -> bool:
    """Whether the text has a `verdict` key whose whole value is this verdict."""
    return bool(re.search(rf"""{_VERDICT_KEY}[\s"']*{verdict}[\s"']*[,}}]""", text, re.IGNORECASE))


def _letters(text: str) -> str:
    """The text without the spacing, punctuation and escapes that change when it is quoted."""
    return re.sub(r"\\[nrt]|\W", "", fold(text))
