"""Foreign text, cut to size and made harmless."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from os.path import commonprefix

# Control characters, and those that reverse the direction of what follows.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WIDTH, _CONTEXT, _LINES, _COMPARED_LINES = 160, 40, 8, 500


def printable(text: str) -> str:
    return _INVISIBLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = _WIDTH) -> str:
    flat = " ".join(printable(text[: limit * 4]).split())
    return flat if len(flat) <= limit and len(text) <= limit * 4 else flat[: limit - 1] + "…"


def for_log(text: str) -> str:
    """A GitHub runner obeys `::` at the start of a line, and `##[` anywhere."""
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")


def changed_part(before: str, after: str) -> list[tuple[str, str]]:
    """The lines that differ, each marked `-` or `+`, and each cut to the place where it differs."""
    old, new = before.splitlines() or [""], after.splitlines() or [""]
    skipped = len(commonprefix([old, new]))
    old, new = old[skipped:][:_COMPARED_LINES], new[skipped:][:_COMPARED_LINES]
    lines = list(islice(_differing(old, new), _LINES + 1)) or [
        ("-", one_line(before)),
        ("+", one_line(after)),
    ]
    return [*[(" ", "…")] * bool(skipped), *lines[:_LINES], *[(" ", "…")] * (len(lines) > _LINES)]


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            continue
        pairs = list(zip_longest(old[old_start:old_end], new[new_start:new_end]))
        for sign, side in (("-", 0), ("+", 1)):
            lines = [_from_difference(pair[side], pair[1 - side] or "") for pair in pairs if pair[side] is not None]
            shown = _LINES // 2
            yield from ((sign, line) for line in (lines if len(lines) <= shown else [*lines[: shown - 1], "…"]))


def _from_difference(line: str, other: str) -> str:
    start = len(commonprefix([line, other])) - _CONTEXT if max(len(line), len(other)) > _WIDTH else 0
    return one_line("…" + line[start:] if start > 0 else line)
