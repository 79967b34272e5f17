"""Folds the characters that a reader cannot tell apart, such as curly and straight apostrophes."""

import re
import unicodedata
from functools import lru_cache

_PLAIN = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u2039\u203a\u02b9\u02bb\u02bc\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb", '"'),
    **dict.fromkeys("\u2212\u2043\u02d7", "-"),
    **dict.fromkeys("\u2044\u2215", "/"),
    **dict.fromkeys("\u034f\ufe0e\ufe0f", ""),  # invisible, though Unicode does not class them so
}
# By Unicode's categories: dashes, spaces, line breaks and invisible characters.
_PLAIN_BY_CATEGORY = {"Pd": "-", "Zs": " ", "Zl": "\n", "Zp": "\n", "Cf": ""}
# NFKC would turn ten squared into 102, and two and a half into 21/2.
_MEANINGFUL_FORMS = ("<super>", "<sub>", "<fraction>")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_APOSTROPHE = re.compile(r"(?<=\w)\u2019(?=\w)")
# Escapes and ranges by which a pattern can tell a look-alike from its plain form.
_NAMES_CHARACTERS = re.compile(r"\\[uUxN]|\\[pP](?!\{?L)|\[:\^?ascii:\]|[ !]-~")


def fold_lookalikes(text: str) -> str:
    """The text with plain quotes, dashes, spaces, letters and digits, and with no invisible characters."""
    if text.isascii():
        return text
    plain = _NOT_ASCII.sub(lambda character: _plain(character[0]), text)
    return unicodedata.normalize("NFC", plain)


@lru_cache(maxsize=2**14)
def _plain(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    category = unicodedata.category(character)
    if category in _PLAIN_BY_CATEGORY:
        return _PLAIN_BY_CATEGORY[category]
    if unicodedata.decomposition(character).startswith(_MEANINGFUL_FORMS):
        return character
    return unicodedata.normalize("NFKC", character)


def comparable(text: str, *, ignore_case: bool, verbatim: bool) -> str:
    """The form in which every grader compares text."""
    text = text.replace("\r\n", "\n")
    if not verbatim:
        text = fold_lookalikes(text)
    if ignore_case:
        text = text.casefold()
    return unicodedata.normalize("NFC", text)


def is_lookalike(piece: str) -> bool:
    """Whether a piece of text is about the character itself, as an em dash that stands alone is."""
    return fold_lookalikes(piece) != piece and not any(map(str.isalnum, piece))


def folded_for_pattern(pattern: str, text: str) -> tuple[str, str]:
    """The pattern and the text with look-alikes folded, except where the pattern asks about look-alikes."""
    straight = _APOSTROPHE.sub("'", pattern)
    if "\u2019" in straight or _NAMES_CHARACTERS.search(straight):
        return pattern, text
    if fold_lookalikes(straight) != straight:  # it asks about others, such as an em dash
        return straight, _APOSTROPHE.sub("'", text)
    return straight, fold_lookalikes(text)
