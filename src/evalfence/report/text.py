"""Foreign text, cut to size and made harmless."""

import re

# Control characters, and those that reverse the direction of what follows.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WIDTH = 160


def printable(text: str) -> str:
    return _INVISIBLE.sub("\ufffd", text.replace("\r\n", "\n"))


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = _WIDTH) -> str:
    start = cut(text, limit * 4)  # so that a huge text costs no more than a short one
    return cut(" ".join(printable(start).split()), limit)


def for_log(text: str) -> str:
    """Disarms commands to a GitHub runner, which obeys `::` at the start of a line and `##[` anywhere."""
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")
