"""Reads which of a few options a reply picks."""

import re
from collections.abc import Sequence
from functools import lru_cache

from evalfence.graders.lookalikes import fold_lookalikes

_BOXED = re.compile(r"\\boxed\b|<answer>", re.IGNORECASE)
_MARKUP = re.compile(r"""\\[a-zA-Z]+|\\[()\[\]]|</?[a-z]{2,}>|</?b>|[*`$"{}\\]|(?<!\w)['_#>]+|['_](?!\w)|\r""")
_ANSWER_IS = r"""(?<!wrong\ )(?<!incorrect\ )(?<!not\ think\ the\ )(?<!n't\ think\ the\ )(?<!\bif\ the\ )
    (?<!whether\ the\ )
    \b(?: (?:answer|(?:correct|right|best|final|my)\ (?:option|choice|letter|label))
          (?:\ (?:here|to\ (?:the|this)\ question))? \ ?
          (?:[:=\n-]|(?:is|(?:would|should|must)\ be)\b:?(?:\ (?:\w+ly|therefore|thus)\b)?)
        | I(?:\ would|\ will|'d|'ll)?\ (?:choose|pick|select|go\ with)\b ) | 答案(?:是|为)?:?"""
_OPEN = r"\s{0,4}(?:(?:option|choice|letter)\ )?[(\[]?\ ?"
_STOP = r"(?=\ ?(?:$|[)\]:;!(。]|[.,](?!\w)|-\ )|\ (?:because|since|as|or|and)\b|\ ?[/,&])"
_IS_WRONG = r"[)\]]?\ (?:is|was)(?:\ not|n't|\ wrong|\ incorrect)"
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|hardly|far from|wrong|incorrect|out)\b|n't|\?", re.IGNORECASE
)
_SECOND_THOUGHT = r"""\b(?:wait|actually|no|but|however|sorry|correction)\b[,.:!]*[ ]
    (?:it(?:'s|\ is|\ (?:should|must)\ be)\ (?:actually\ )?|I\ meant?\ )?"""
_SENTENCE = re.compile(r"(?<=[.!?;])\s|\n")
_SHORT_LABEL = 3
_FLAGS = re.VERBOSE | re.IGNORECASE | re.MULTILINE


def option_key(option: str) -> str:
    """The form in which two spellings of one option are equal."""
    return " ".join(_without_markup(option).replace("_", " ").split()).casefold()


def chosen_option(reply: str, options: Sequence[str], are_all: bool) -> str | None:
    """The option that a reply picks, or None if it picks none or several.

    Unless the options `are_all` that there are, it may return other words that the reply gives as its answer.
    """
    return _reader(tuple(options), are_all).read(_without_markup(reply))


def _without_markup(text: str) -> str:
    text = _BOXED.sub(" answer: ", fold_lookalikes(text))
    text = _MARKUP.sub("", text)
    return re.sub(r"[ \t]+", " ", text).strip()


class _Reader:
    """Looks for a stated answer, then for an option that opens or closes the reply, then for the only one named."""

    def __init__(self, options: Sequence[str], are_all: bool) -> None:
        self._options = {option_key(option): option for option in options}
        longest_first = sorted(self._options, key=len, reverse=True)
        spellings = [re.escape(key).replace(r"\ ", "[ _]") for key in longest_first]
        known = rf"(?<![A-Za-z0-9_])(?<!non-)(?:{'|'.join(spellings)})(?![A-Za-z0-9_\u00c0-\u052f+#]|['.-]\w)"
        are_letters = all(len(key) == 1 and key.isalpha() for key in self._options)
        # "A" and "I" are words too, and a label may be the start of a longer one.
        option = rf"(?:{known}{_STOP}|(?![ai])(?-i:(?=[A-Z])){known})" if are_letters else known + _STOP
        stated = option if are_all else rf"(?:{option}|\w+(?:\ \w+)?{_STOP})"
        other = option if are_all else r"\w"
        joiner = r"(?:,?\ (?:or|and)\ (?:maybe\ |possibly\ )?|\ ?[/,&]\ ?)" if are_all else r"(?:,?\ or\ |\ ?/\ ?)"
        hedge = rf"(?P<hedge>[)\]]?(?:{joiner}|(?=\()){_OPEN}{other}(?!\ (?:is|was|would)\b)|{_IS_WRONG})?"
        is_right = r"[)\]]?\ is\ (?:the\ )?(?:correct|right|best|answer)\b(?!\?)"
        self._stated = re.compile(rf"(?:{_ANSWER_IS}){_OPEN}(?P<option>{stated}){hedge}", _FLAGS)
        self._approved = re.compile(rf"(?P<option>{known}){is_right}", _FLAGS)
        self._corrected = re.compile(rf"{_SECOND_THOUGHT}{_OPEN}(?P<option>{known})(?:[)\]]?[.!]?$|{is_right})", _FLAGS)
        self._opening = re.compile(
            rf"(?:[\w ]{{1,20}}(?<!s)(?<!wrong)(?<!incorrect):)??{_OPEN}(?P<option>{known}{_STOP}){hedge}", _FLAGS
        )
        self._listed = re.compile(rf"^\ ?(?:-\ )?{_OPEN}(?P<option>{known})(?:[).:\]]|$)", _FLAGS)
        self._alone = re.compile(rf"{_OPEN}(?P<option>{known})[)\].!]*", _FLAGS)
        lead = r"(?:\(|\b(?:option|choice|is|it's|be|say|with|think|so|therefore,?)\ |(?<!s):\ )"
        self._named = re.compile(rf"{lead}(?P<option>{known}{_STOP}){hedge}", _FLAGS)
        if are_all and not are_letters:
            self._named = re.compile(rf"(?P<option>{known}{_STOP}|(?=\S{{{_SHORT_LABEL + 1}}}){known}){hedge}", _FLAGS)

    def read(self, text: str) -> str | None:
        statements = list(self._stated.finditer(text))
        if statements:
            return self._unless_taken_back(statements[-1])
        approved = self._unnegated(self._approved, text)
        if approved:
            return self._only(approved)
        lines = text.split("\n")
        closing = self._alone.fullmatch(lines[-1])
        follows_an_option = len(lines) > 1 and self._alone.fullmatch(lines[-2])
        if closing and not follows_an_option:
            return self._option(closing)
        opening = self._opening.match(text)
        if opening:
            opens_a_list = self._lists_options([line for line in lines if line.strip()][:2])
            return None if opens_a_list else self._unless_taken_back(opening)
        if self._lists_options(lines):
            return None
        return self._only(self._unnegated(self._named, text))

    def _unless_taken_back(self, match: re.Match[str]) -> str | None:
        """The match's option, or None if the reply goes on to another, as in "B. No wait, C."."""
        corrections = self._corrected.finditer(match.string, match.end())
        return self._only([match, *corrections])

    def _lists_options(self, lines: Sequence[str]) -> bool:
        matches = filter(None, map(self._listed.match, lines))
        return len({self._option(match) for match in matches}) > 1

    def _unnegated(self, pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
        """The matches in the sentences that neither deny nor ask anything."""
        matches: list[re.Match[str]] = []
        for sentence in _SENTENCE.split(text):
            if not _NEGATION.search(pattern.sub("", sentence)):
                matches += pattern.finditer(sentence)
        return matches

    def _only(self, matches: Sequence[re.Match[str]]) -> str | None:
        options = {self._option(match) for match in matches}
        return options.pop() if len(options) == 1 else None

    def _option(self, match: re.Match[str]) -> str | None:
        if match.groupdict().get("hedge"):
            return None
        return self._options.get(option_key(match["option"]), match["option"])


_reader = lru_cache(maxsize=1024)(_Reader)
