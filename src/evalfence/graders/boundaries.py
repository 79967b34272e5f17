"""Whether a piece of text stands in a longer one, or is only part of a number or a word there."""

import re

# Latin, Greek and Cyrillic. Many other scripts put no space between words, or join particles to them.
_LETTER = r"[A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u052f\u1e00-\u1fff]"
_IN_WORD = re.compile(
    rf"""(?<={_LETTER}) (?:{_LETTER}|_[^\W_]) | (?<=[^\W_]_){_LETTER}
    | (?<={_LETTER}['\u2019]){_LETTER}(?!{_LETTER}{{2}}) | (?<=[nN])['\u2019][tT]""",
    re.VERBOSE,
)
_SHORT_WORD = 3
# top_up_failed is another label, not a form of top_up.
_PAST_AN_ENDING = re.compile(rf"{_LETTER}{{0,20}}_[^\W_]")
_SIGN = r"[-\u2212\u2013]"
_NUMBER_BEFORE = re.compile(
    rf"(?<=\d) | (?<=\d[.,]) | (?<=\.)(?<![\w.)]\.) | (?<={_SIGN})(?<![\w)].) | (?<={_SIGN}[$€£])(?<![\w)]..)",
    re.VERBOSE,
)
_NUMBER_AFTER = re.compile(r"[\d\u00b2\u00b3\u00bc-\u00be\u2070\u2074-\u2079]|,\d{3}(?!\d)|\.0*[1-9]")
# 12.5 is the same number as 12.50.
_DECIMALS_AFTER = re.compile(r"0*[1-9]|\.\d")


def stands_in(piece: str, text: str, whole_words: bool | None = False, at_start: bool = False) -> bool:
    """Whether the text holds the piece. A number counts only whole: 18 is not in 180, 18.5 or -18.

    With `whole_words` None, a word may have an ending unless it is short: refund is in refunded,
    but paid is not in unpaid, nor no in not.
    """
    is_decimal = piece.rstrip("0123456789").endswith(".") and piece.count(".") == 1
    word_start = None if whole_words is False else _IN_WORD
    word_end = _PAST_AN_ENDING if whole_words is None and len(piece) > _SHORT_WORD else word_start
    before = _NUMBER_BEFORE if piece[0].isdigit() else word_start
    number_end = _DECIMALS_AFTER if is_decimal else _NUMBER_AFTER
    after = number_end if piece[-1].isdigit() else word_end
    start = text.find(piece)
    while start == 0 or (start > 0 and not at_start):
        if not ((before and before.match(text, start)) or (after and after.match(text, start + len(piece)))):
            return True
        start = text.find(piece, start + 1)
    return False
