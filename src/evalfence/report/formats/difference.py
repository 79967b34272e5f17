"""The part of an output that changed: the fields of long JSON, and the sentences of long prose."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from os.path import commonprefix

from evalfence.report.text import one_line

_LINES, _COMPARED_LINES, _PATH = 8, 500, 200
_SENTENCE_END = re.compile(r"(?<=[.!?])[ \t]+|(?<=[\u3002\uff01\uff1f])")
_GAP = (" ", "…")


def changed_part(before: str, after: str, width: int = 100) -> list[tuple[str, str]]:
    """Gives the lines that differ, each marked `-` or `+`, and each cut to the place where it differs."""
    if max(len(before), len(after)) <= width and "\n" not in before + after:
        return [("-", one_line(before)), ("+", one_line(after))]
    old, new = _fields(before), _fields(after)
    if not (old and new) or old == new:
        old, new = _sentences(before), _sentences(after)
    start = len(commonprefix([old, new]))
    end = len(commonprefix([old[start:][::-1], new[start:][::-1]]))
    old = old[start : len(old) - end]
    new = new[start : len(new) - end]
    lines = list(islice(_differing(old[:_COMPARED_LINES], new[:_COMPARED_LINES], width), _LINES + 1))
    if not lines:
        return [("-", one_line(before, width)), ("+", one_line(after, width))]
    opening = [_GAP] if start else []
    ending = [_GAP] if end or len(lines) > _LINES else []
    return [*opening, *lines[:_LINES], *ending]


def _sentences(text: str) -> list[str]:
    return [part for line in text.splitlines() for part in _SENTENCE_END.split(line) if part.strip()]


def _fields(text: str) -> list[str]:
    """Gives a line for each value, under its path, or none for anything but a JSON object or list."""
    try:
        value = json.loads(text)
        return list(_leaves(value, "")) if value and isinstance(value, dict | list) else []
    except (ValueError, RecursionError):
        return []


def _leaves(value: object, path: str) -> Iterator[str]:
    if value and isinstance(value, dict):
        for key in sorted(value):
            yield from _leaves(value[key], f"{path}.{key}"[-_PATH:] if path else key)
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield f"{path}: {json.dumps(value, ensure_ascii=False)}"


def _differing(old: list[str], new: list[str], width: int) -> Iterator[tuple[str, str]]:
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            continue
        removed, added = old[old_start:old_end], new[new_start:new_end]
        for sign, ours, theirs in (("-", removed, added), ("+", added, removed)):
            pairs = zip_longest(ours, theirs[: len(ours)], fillvalue="")
            lines = [_from_difference(line, other, width) for line, other in pairs]
            if len(lines) > _LINES // 2:
                lines = [*lines[: _LINES // 2 - 1], "…"]
            yield from ((sign, line) for line in lines)


def _from_difference(line: str, other: str, width: int) -> str:
    shared = len(commonprefix([line, other]))
    quarter = width // 4
    if max(len(line), len(other)) <= width or shared <= 3 * quarter:
        return one_line(line, width)
    # The opening says which field or sentence this is.
    return one_line(f"{line[:quarter]}…{line[shared - quarter :]}", width)
