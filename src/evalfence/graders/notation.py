"""Mathematics as models write it, in LaTeX or Unicode: its plain spelling, and where a number is only a part of it."""

import re
from collections.abc import Callable
from unicodedata import normalize

from evalfence.graders.lookalikes import fold_lookalikes

_Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]
_ARGUMENT = r"\ ?(?:(\d)|\{\ ?(-?[\d.,_]{1,40})\ ?\})"
_STYLES = "text(?:bf|it|rm)?|math(?:rm|bf|it)|mbox|boldsymbol|num"
_ELEMENT = r"(?:Na|Cl|Ca|Mg|Fe|Al|Cu|Zn|Br|Mn|Ag|Ba|Li|Si|[HCNOSPFKI])"
_FORMULA = rf"\b(?!CHF)(?:(?:{_ELEMENT}(?:[2-9]|[12]\d)?){{2,9}}|[HNO]2)\b"
# Where a text speaks of these, M is molar and K is kelvin, and neither is a scale.
_SUBJECT_OF_UNIT = {
    "M": re.compile(
        rf"\dM (?:of )?(?:{_FORMULA}|solution)|(?i:\bmol(?:e?s?|ar\w*)\b|concentration|acid\b|chloride|hydroxide)"
    ),
    "K": re.compile(r"kelvin|temperature|\b(?:boil|melt|freez)|°", re.IGNORECASE),
}


def _fraction(parts: re.Match[str]) -> str:
    whole = f"{parts[1]} " if parts[1] else ""
    return f"{whole}{parts[2] or parts[3]}/{parts[4] or parts[5]}"


# These read differences that folding look-alikes would erase.
_BEFORE_FOLDING: list[_Rewrite] = [
    (r"\\[,;: ]", "\u2009"),
    (r"(?<=\d)[\u00a0\u2007-\u200a\u202f~](?=\d{3}(?!\d))", "_"),
    (r"(?<=[^\s\d(=])\u2014", " "),  # punctuation, and no sign
    (r"\u2212\s(?=\d)", "-"),
]
_AFTER_FOLDING: list[_Rewrite] = [
    (r"[\u2070\u00b9\u00b2\u00b3\u2074-\u207b\u207f]+", lambda raised: f"^{{{_flattened(raised[0])}}}"),
    (r"(?<=\d) ?(?=[\u00bc-\u00be\u2150-\u215e])", " "),
    (r"[\u00bc-\u00be\u2150-\u215e]", lambda fraction: _flattened(fraction[0])),
    (r"\{,\}|\u066c", ","),
    (r"\{\.\}|\u066b", "."),
    (r"\\!|\\left\b|\\right\b|\\displaystyle\b|\\(?=[$%])|\$(?=\^)", ""),
    (rf"\\(?:{_STYLES})\{{([^{{}}]{{0,200}})\}}", r"\1"),
    (r"\^\{?(?:\\circ|st|nd|rd|th)\b\}?", "°"),
    (r"(?<=\^\{) ?([-+]?) ?(\d+) ?(?=\})", r"\1\2"),
    (r"(?<=\d) \^ ?|(?<=\d)\^ |(?<=\d)\*\*(?=-?\d)|(?<=\d) \*\* (?=-?\d)", "^"),
    (r"\$?(?:\\times|\\cdot(?!s)|[\u00d7\u00b7\u22c5\u2217\u2715])(?:\$(?!\d))?", " * "),
    (r"(?<=\d) (?:times|multiplied by) (?=\d)", " * "),
    (r"(?<=\d) plus (?=\d)", " + "),
    (r"(?<=\d) divided by (?=\d)", " ÷ "),
    (r"(?<=\d) to the power (?:of )?(?=-?\d)", "^"),
    (r"(?<!\*)-\*\*(?=\d)", "-"),
    (r"\\pi(?![a-z])|(?<![A-Za-z])pi\b", "π"),
    (r"\\pm|\\mp|\u2213|\+/?-", "±"),
    (r"\\div", "÷"),
    (rf"(?:(\d) ?)?\\[dtc]?frac{_ARGUMENT}{_ARGUMENT}", _fraction),
    (r"(?<=\d) and (?=\d/\d)", " "),
    (r"(?<=\d) and a half\b", " 1/2"),
    (
        r"(?<=[^\W_]|[.%])(?:\[\^?\d{1,2}\])+|(?<=[\d.]) (?:\[\^?\d{1,2}\])+|【\d+(?::\d+)?†[^】]{0,80}】",
        "",
    ),  # citations
    (r"(?<=[\d /])([ckm]?m|s|ft)([23])\b", r"\1^\2"),
    (r"(?i)\b(?:negative|minus) (?=[$€£]?\d)", "-"),
    (r"([=${] ?)- (?=\d)", r"\1-"),
    (r"  +", " "),
]
_FUNCTION = r"(?:sqrt|cbrt|[dtc]?frac|binom|overline|bar|dot|log|ln|exp|(?:arc)?(?:sin|cos|tan))"
_VARIABLE = r"(?:(?<![A-Za-z'])[b-z](?![A-Za-z])|[π\u03b1-\u03b8])"
_OPEN = r"[ ({]*"
_PART_BEFORE = re.compile(
    rf"""(?: [±√∛^≤≥≠] | [<>!]= | \\[lgn]eq? | (?<!<)< | (?:\w\ |(?<![\w<])[a-z]|[{{$])>  # a root, a power or a bound
      | (?:\\{_FUNCTION}|\b(?:sqrt|ln|sin|cos|tan))(?:_\S+|\[\d+\])? | \b{_FUNCTION}(?:_?\d+)?\( | \broot\ of
      | \}}\{{  # a second argument
      | (?:[\d)}}%]|{_VARIABLE}) (?:\ ?[+/÷]|\*(?!\ )|\*{{0,2}}\ \*\ )  # an operator
      | (?:\d|{_VARIABLE})\ ?- | \d\ ?x | \d[eE]\+? | [\d)]π?\(
      | [(\[]-?[\d.]+,  # a pair or an interval
      | \d\ (?:thousand|million|billion)\ (?=$) | \d[百千万萬亿億천만억]
      | \d\ ?(?:hours?|hrs?|h|minutes?|min|feet|foot|ft)\ (?:and\ )?(?=$) | \d['°](?=$)  # a mixed unit
      | \d\ out\ of | \bbetween\ \S+\ and | (?<![\d.,/$€£])(?<!from\ )\d+\ (?:or|to)  # a range or a hedge
      | \bnot
    ) {_OPEN} $""",
    re.VERBOSE,
)
_OPERAND_BEFORE = re.compile(r"[\dπ] $")
_PART_AFTER = re.compile(
    rf"""[)}}]*\^ | ![$}}] | [eE][-+]?\d | (?:[eiyz]|x(?!\ [a-z]{{2}}))\b
    | \ ?(?: [±√∛π] | \\(?:{_FUNCTION}|theta|alpha|beta) | sqrt | (?:ln|log|sin|cos|tan)\( | (?:squared|cubed|dozen)\b )
    | [)}}]*\ ?(?: [+*÷]{_OPEN}(?:{_VARIABLE}|[\\√]) | [-/]{_OPEN}(?:[xyzπ]\b|√|\\{_FUNCTION}) )""",
    re.VERBOSE,
)
_CONTEXT = 40


def plain_notation(text: str) -> str:
    """The text with one spelling for each sign, power, fraction and operator."""
    for pattern, plain in _BEFORE_FOLDING:
        text = re.sub(pattern, plain, text)
    text = fold_lookalikes(text)
    for pattern, plain in _AFTER_FOLDING:
        text = re.sub(pattern, plain, text)
    for unit, subject in _SUBJECT_OF_UNIT.items():
        if subject.search(text):
            text = re.sub(rf"(?<=\d){unit}\b", f" {unit}", text)
    text = re.sub(_FORMULA, lambda formula: re.sub(r"\d", "", formula[0]), text)  # the 2 of CO2 is no amount
    return text.strip()


def _flattened(raised_or_fraction: str) -> str:
    return fold_lookalikes(normalize("NFKC", raised_or_fraction))


def is_in_expression(text: str, start: int, end: int) -> bool:
    """Whether the number at this span of plain notation is a part of something larger, as the 3 of 5√3 is."""
    before = text[max(0, start - _CONTEXT) : start]
    is_subtracted = text[start] == "-" and _OPERAND_BEFORE.search(before)
    return bool(is_subtracted or _PART_BEFORE.search(before) or _PART_AFTER.match(text, end))
