"""Text from users and models, cut to size and made harmless."""

import re
from collections import defaultdict
from collections.abc import Sequence

# Control characters, and those that reverse the direction of what follows.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BLANK = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]")
_BLANK_SIGNS = {" ": "·", "\t": "⇥", "\n": "↵\n"}
_WIDTH = 160


def printable(text: str) -> str:
    return _INVISIBLE.sub("\ufffd", text.replace("\r\n", "\n"))


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def cut_and_say(text: str, limit: int) -> str:
    """Cuts a text that a reader would otherwise take to be whole."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{len(text) - limit:,} more characters were cut]"


def one_line(text: str, limit: int = _WIDTH) -> str:
    start = cut(text, limit * 4)  # so that a huge text costs no more than a short one
    return cut(" ".join(printable(start).split()), limit)


def without_blanks(text: str) -> str:
    return _BLANK.sub("", text)


def visible(text: str) -> str:
    """Gives each space, line end and character of no width a sign."""
    return _BLANK.sub(lambda blank: _BLANK_SIGNS.get(blank[0], f"<U+{ord(blank[0]):04X}>"), text)


def told_apart(texts: Sequence[str]) -> list[str]:
    """Makes whitespace visible in those of the texts that differ from another in nothing else."""
    keys = [without_blanks(text) for text in texts]
    spellings = defaultdict(set)
    for key, text in zip(keys, texts, strict=True):
        spellings[key].add(text)
    return [visible(text) if key and len(spellings[key]) > 1 else text for key, text in zip(keys, texts, strict=True)]


def quotes_told_apart(reason: str) -> str:
    """The same for the texts that a reason quotes, so that it never reads `expected "a b", got "a b"`."""
    return '"'.join(told_apart(reason.split('"'))) if '"' in reason else reason


def for_log(text: str) -> str:
    """Disarms commands to a GitHub runner, which obeys `::` at the start of a line and `##[` anywhere."""
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")
