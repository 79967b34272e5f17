"""Users' regular expressions, run under a time limit."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from evalfence.errors import Unscored

if TYPE_CHECKING:
    import regex

MATCH_SECONDS = 1.0


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"`{pattern}` is not a regular expression ({error}). Escape literal symbols.") from None
    except RecursionError:
        raise ValueError("the pattern is nested too deeply. Simplify it.") from None


def _checked(pattern: str) -> str:
    _compiled(pattern)
    return pattern


Pattern = Annotated[str, AfterValidator(_checked)]


def _matches(pattern: str, text: str) -> Iterator["regex.Match[str]"]:
    try:
        yield from _compiled(pattern).finditer(text, timeout=MATCH_SECONDS)
    except TimeoutError:
        raise Unscored(f"the pattern took over {MATCH_SECONDS:g} s on this output; simplify it") from None


def first_match(pattern: str, text: str) -> str | None:
    return next((match[0] for match in _matches(pattern, text)), None)


def last_match(pattern: str, text: str) -> str | None:
    """The last match's first group, or the whole match. Models give their final answer last."""
    last = None
    for match in _matches(pattern, text):
        if last is None or match[0]:
            last = match
    if last is None:
        return None
    return next((group for group in last.groups() if group is not None), last[0])
