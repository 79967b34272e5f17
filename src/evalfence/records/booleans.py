"""The words that people and other tools write for yes and no."""

_YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "0", "0.0"), False),
}
_PASS_OR_FAIL = {**_YES_OR_NO, "pass": True, "fail": False}


def yes_or_no(word: str) -> bool | None:
    """True for true, yes or 1, False for false, no or 0, and None for any other word. Letter case is ignored."""
    return _YES_OR_NO.get(word.strip().lower())


def pass_or_fail(word: str) -> bool | None:
    """Reads a verdict: the words of `yes_or_no`, and also pass and fail."""
    return _PASS_OR_FAIL.get(word.strip().lower())
