"""The code that decides whether a JavaScript test passes, as parts that a comment or a new layout leaves alone.

No parser for TypeScript is at hand, so a test is found by its line and its brackets.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from evalfence.records.names import fingerprint

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
    r"|(?P<pattern>(?<=\()/(?:[^/\\\n]|\\.)+/)|[\w$]+|\S",
    re.DOTALL,
)
_ESCAPED_QUOTE = re.compile(r"""\\(['"])""")
_IMPORT = re.compile(r"""^import\b[^'"]*['"][^'"\n]*['"]""", re.MULTILINE)
_TEST_WORDS = ("test", "it", "describeEval")
_OPENING = "([{"
_CLOSING = ")]}"
# A comma starts no new part, since one more argument or accepted answer can weaken a test.
_DECLARING = ("const", "let", "function", "describe")
_BREAKS = {*_OPENING, *_CLOSING, *_DECLARING, ";", "async", "await", "expect", "console"}
# Added code can weaken a test only by steering round its assertions.
_STEERING = {"return", "catch", "if", "fails", "failing"}
# Every test repeats the parts that it shares, so past these limits they are taken as one.
_MOST_PARTS = 300
_MOST_TITLES_OF_A_ROW = 20

Span = tuple[int, int]  # the first token, and the one after the last


def parts_of_tests(file: Path, tests: Sequence[tuple[int, str]]) -> Iterator[list[object]]:
    """The parts of each test, given its line and title: its own code and row, and the code that the file shares."""
    source = _Source(file.read_text("utf-8", "replace") if file.is_file() else "")
    spans = {line: source.test_at(line) for line, _ in tests}
    rows = source.rows_by_title([title for _, title in tests])
    in_rows = _indexes_in(chain.from_iterable(rows.values()))
    taken = in_rows | _indexes_in(spans.values())
    shared = source.parts([index for index in range(len(source.words)) if index not in taken])
    for span in set(spans.values()):
        source.rename_locals(span)
    own = {line: source.parts([i for i in range(*span) if i not in in_rows]) for line, span in spans.items()}
    for line, title in tests:
        row = [source.words[start:end] for start, end in rows.get(title, ())]
        yield [title, *row, *own[line], *shared]


def _indexes_in(spans: Iterable[Span]) -> set[int]:
    return {index for span in spans for index in range(*span)}


class _Source:
    """A file's tokens, with the line of each and the bracket that closes each opening one."""

    def __init__(self, text: str) -> None:
        text = _IMPORT.sub(lambda match: "\n" * match[0].count("\n"), text)
        line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.words: list[str] = []  # a string stands as its content after a `"`
        self._lines: list[int] = []
        for match in _TOKEN.finditer(text):
            if match["comment"]:
                continue
            word = match[0]
            if match["string"]:
                word = '"' + _ESCAPED_QUOTE.sub(r"\1", word[1:-1])
            self.words.append(word)
            self._lines.append(bisect_right(line_starts, match.start()))
        self._closing: dict[int, int] = {}
        opened = []
        for index, word in enumerate(self.words):
            if word in _OPENING:
                opened.append(index)
            elif word in _CLOSING and opened:
                self._closing[opened.pop()] = index
        calls = [(index, self._end_of_call(index)) for index, word in enumerate(self.words) if word in _TEST_WORDS]
        self._calls = [(start, end) for start, end in calls if end > start + 1]

    def _end_of_call(self, start: int) -> int:
        """The end of a chain such as `test.each([...])("title", () => {...})`."""
        index = start + 1
        while index < len(self.words):
            if self.words[index] == ".":
                index += 2
            elif self.words[index] == "(" and index in self._closing:
                index = self._closing[index] + 1
            else:
                break
        return min(index, len(self.words))

    def test_at(self, line: int) -> Span:
        """The last call of a test that takes in the line. It is empty if there is none, and then all code is shared."""
        for start, end in reversed(self._calls):
            if self._lines[start] <= line <= self._lines[end - 1] and self.words[start - 1] != ".":
                return start, end
        return 0, 0

    def rows_by_title(self, titles: Sequence[str]) -> dict[str, list[Span]]:
        """The rows of the file's tables, each under the titles that quote its most telling value."""
        found = defaultdict(list)
        quoting: dict[str, list[str]] = {}
        for start, end in self._rows():
            values = {word.lstrip('"') for word in self.words[start:end] if word[0] == '"' or word.isdecimal()} - {""}
            for value in values - quoting.keys():
                quoted = re.compile(rf"(?<!\w){re.escape(value)}(?!\w)")
                quoting[value] = [title for title in titles if value in title and quoted.search(title)]
            candidates = [quoting[value] for value in sorted(values) if quoting[value]]
            owners = min(candidates, key=len, default=[])
            if len(owners) <= _MOST_TITLES_OF_A_ROW:
                for title in owners:
                    found[title].append((start, end))
        return found

    def _rows(self) -> Iterator[Span]:
        """Each item of a list that is a string, a list or an object."""
        index = 0
        while index < len(self.words):
            opens_list = self.words[index] == "["
            index += 1
            while opens_list and index < len(self.words) and self.words[index][0] in '"[{':
                end = self._closing.get(index, index) + 1
                yield index, end
                index = end + 1 if self.words[end : end + 1] == [","] else end

    def rename_locals(self, span: Span) -> None:
        """Names each variable of a test by how its value begins, so that renaming one is no edit."""
        names: dict[str, str] = {}
        namesakes: Counter[str] = Counter()
        for index in range(span[0], span[1] - 4):
            keyword, name, equals, first, second = self.words[index : index + 5]
            if keyword in ("const", "let") and equals == "=" and name not in names:
                source = second if first == "await" else first
                source = names.get(source, source)
                namesakes[source] += 1
                names[name] = f"local {source} {namesakes[source]}"
        for index in range(span[0] + 1, span[1] - 1):
            before, word, after = self.words[index - 1 : index + 2]
            may_be_a_key = before == "." or after == ":" or (before in "{," and after in ",}")
            if not may_be_a_key:
                self.words[index] = names.get(word, word)

    def _steering(self, indexes: Sequence[int]) -> list[list[str]]:
        """The words that steer in each outermost statement, after its name, so that a new helper only adds a part."""
        statements: list[list[str]] = [[]]
        nested_until = 0
        for index in indexes:
            word = self.words[index]
            if word in _DECLARING and index >= nested_until:
                statements.append(self.words[index + 1 : index + 2])
            elif word in _STEERING:
                statements[-1].append(word)
            nested_until = max(nested_until, self._closing.get(index, 0))
        return statements

    def parts(self, indexes: Sequence[int]) -> list[object]:
        """The runs of words between brackets, and the words that steer."""
        runs: list[list[str]] = [[]]
        for index in indexes:
            word = self.words[index]
            is_group_title = self.words[max(index - 2, 0) : index] == ["describe", "("]
            if word in _BREAKS:
                runs.append([])
            elif word != "," and not is_group_title:
                runs[-1].append(word)
        steering = [{"steering": words} for words in self._steering(indexes)]
        parts: list[object] = [*filter(None, runs), *steering]
        return parts if len(parts) <= _MOST_PARTS else [fingerprint(parts)]
