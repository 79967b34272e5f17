"""Which models belong to one family."""

import re

_FAMILIES = {"gpt": r"gpt|\bo\d\b", "claude": "claude", "gemini": "gemini|gemma", "mistral": "stral|mixtral"}


def family(model: str) -> str:
    """The family of a model, whichever provider serves it. Judges favour text from their own."""
    name = model.lower().rpartition("/")[2]
    for known, pattern in _FAMILIES.items():
        if re.search(pattern, name):
            return known
    first_word = re.search(r"[a-z]+", name.removeprefix("meta"))
    return first_word[0] if first_word else name
