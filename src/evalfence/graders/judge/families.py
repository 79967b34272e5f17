"""Which models are kin."""

import re

_FAMILIES = {"gpt": r"gpt|\bo\d\b", "claude": "claude", "gemini": "gemini|gemma", "mistral": "stral|mixtral"}


def family(model: str) -> str:
    """Judges favour text from their own family of models, whichever provider serves it."""
    name = model.lower().rpartition("/")[2]
    known = (known for known, pattern in _FAMILIES.items() if re.search(pattern, name))
    return next(known, None) or next(iter(re.findall(r"[a-z]+", name.removeprefix("meta"))), name)
