"""How two texts differ. Every report marks the same changes, since each takes them from here."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

from evalfence.report.text import visible, without_blanks

_SENTENCE_START = re.compile(r"(?<=\n)|(?<=[.!?] )|(?<=[\u3002\uff01\uff1f])")
# A number is one word, and so is each character of a script that has no spaces. A very long word, such as a token,
# counts as several, so that an excerpt can leave out the start of it and keep the change.
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W\u3040-\u9fff]{1,40}|\s+|.", re.DOTALL)
# Aligning takes quadratic time, so a changed stretch of more sentences or words than this is marked whole.
_MOST_ALIGNED = 20_000
_SHORT_JSON = 80
_LONGEST_PATH = 200


class Passage(Struct, frozen=True):
    """Sentences that stand side by side. Each side is in pieces, of which every second one is a change."""

    old: list[str]
    new: list[str]

    @property
    def changed(self) -> bool:
        return len(self.old) > 1


def passages(before: str, after: str) -> list[Passage]:
    """Aligns two texts by sentence, and then the sentences that differ by word."""
    before, after = _laid_out(before, after)
    found = []
    for old, new in _aligned(_sentences(before), _sentences(after)):
        if old == new:
            found.append(Passage(["".join(old)], ["".join(new)]))
        elif len(old) == len(new):
            found += map(_by_word, old, new)
        else:
            found.append(_by_word("".join(old), "".join(new)))
    return found


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_START.split(text) if sentence]


def _by_word(before: str, after: str) -> Passage:
    old_pieces = [""]
    new_pieces = [""]
    for old_words, new_words in _aligned(_WORD.findall(before), _WORD.findall(after)):
        old = "".join(old_words)
        new = "".join(new_words)
        if old == new:
            old_pieces[-1] = new_pieces[-1] = old
        elif len(old_pieces) > 1 and old_pieces[-1] == " ":  # changed words with a space between are one change
            old_pieces[-2:] = [f"{old_pieces[-2]} {old}", ""]
            new_pieces[-2:] = [f"{new_pieces[-2]} {new}", ""]
        else:
            old_pieces += [old, ""]
            new_pieces += [new, ""]
    for index in range(1, len(old_pieces), 2):
        if without_blanks(old_pieces[index]) == without_blanks(new_pieces[index]):
            old_pieces[index] = visible(old_pieces[index])
            new_pieces[index] = visible(new_pieces[index])
    return Passage(old_pieces, new_pieces)


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Splits both lists into stretches that are equal and unequal by turns."""
    old_done = 0
    new_done = 0
    for old_start, new_start, size in _shared_stretches(old, new):
        if not size:
            continue
        if old_start > old_done or new_start > new_done:
            yield old[old_done:old_start], new[new_done:new_start]
        old_done = old_start + size
        new_done = new_start + size
        yield old[old_start:old_done], new[new_start:new_done]
    if old_done < len(old) or new_done < len(new):
        yield old[old_done:], new[new_done:]


def _shared_stretches(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int]]:
    """Gives each shared stretch's start in both lists, and its size."""
    from rapidfuzz.distance import LCSseq, Postfix, Prefix

    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    old_middle = old[start : len(old) - end]
    new_middle = new[start : len(new) - end]
    yield 0, 0, start
    if max(len(old_middle), len(new_middle)) <= _MOST_ALIGNED:
        for block in LCSseq.editops(old_middle, new_middle).as_matching_blocks():
            yield start + block.a, start + block.b, block.size
    yield len(old) - end, len(new) - end, end


def _laid_out(before: str, after: str) -> tuple[str, str]:
    """Gives long JSON a line for each value, unless the layout is all that differs."""
    if max(len(before), len(after)) > _SHORT_JSON:
        old = _json_lines(before)
        new = _json_lines(after)
        if old and new and old != new:
            return old, new
    return before, after


class _Number(str):
    """A number of JSON as it was written, so that 1.10 does not become 1.1."""


def _json_lines(text: str) -> str:
    """Empty for anything but a JSON object or list."""
    try:
        value = json.loads(text, parse_float=_Number, parse_int=_Number)
        return "".join(f"{line}\n" for line in value_lines(value)) if isinstance(value, dict | list) else ""
    except (ValueError, RecursionError):
        return ""


def value_lines(value: object, path: str = "") -> Iterator[str]:
    """Gives a line for each value inside a JSON value, under its path, as in `items[31].price: 500`."""
    if value and isinstance(value, dict):
        for key in sorted(value, key=str):
            yield from value_lines(value[key], f"{path}.{key}"[-_LONGEST_PATH:] if path else str(key))
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from value_lines(item, f"{path}[{index}]")
    else:
        written = value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
        yield f"{path}: {written}" if path else written
