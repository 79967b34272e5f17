"""YAML that keeps text as typed, knows its lines, and refuses repeated keys and alias bombs.

ruamel.yaml knows lines too, but reads 010 as 10 and 1.10 as 1.1, and takes some 20 times as long.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, Self

import yaml
from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.json_values import UntypedText

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 5_000_000
TOO_DEEP = f"the data is nested over the limit of {MAX_DEPTH} levels. Flatten it."

Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Those of YAML 1.2, in which `no` and `on` are text.
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_CORE_TAG = "tag:yaml.org,2002:"
_FALSE_SPACE = re.compile(r"^ *(\t)|^[ -]*(?:\w+:)?\xa0")
_TAGS = ("str", "seq", "map")
# No leading zeros, sexagesimals or underscores: 010, 12:30 and 1_000 are text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(?P<fraction>(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?)")


class SpelledFloat(float):
    """A number such as 1.10, which prints as it was typed."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = str(spelling)
        return number

    def __str__(self) -> str:
        return self.spelling


def as_typed(value: Any) -> Any:
    """Turns a number that YAML spelled as 1.10 back into the text "1.10". Other values stay as they are."""
    if isinstance(value, list):
        return [as_typed(item) for item in value]
    return UntypedText(value) if isinstance(value, SpelledFloat) else value


class _Node(Struct):
    value: Any
    line: int
    children: "dict[str | int, _Node] | None" = None
    size: int = 1
    depth: int = 0


class Document(Struct, frozen=True):
    """The value in a YAML file, and the line of each part of it."""

    filename: str
    _root: _Node

    @property
    def value(self) -> Any:
        return self._root.value

    def line(self, path: Sequence[str | int]) -> int:
        """The line of the value at `path`. Steps that the file lacks are skipped."""
        node = self._root
        for step in path:
            node = (node.children or {}).get(step, node)
        return node.line

    def where(self, path: Sequence[str | int]) -> str:
        return f"{self.filename}:{self.line(path)}"


def parse_yaml(text: str, filename: str) -> Document:
    # Built from events: libyaml's own composer recurses in C, and deep nesting crashes it.
    try:
        return Document(filename, _Builder(text, filename).document())
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = " ".join(filter(None, (error.problem, error.context)))
        line = mark.line + 1 if mark else 1
        raise ConfigError(f"{filename}:{line}: this is not valid YAML ({problem}). {_advice(text, line)}") from None
    except yaml.YAMLError as error:
        raise ConfigError(f"{filename}: this is not valid YAML ({error}). Remove that character.") from None


def _advice(text: str, line: int) -> str:
    """What to do about a syntax error on this line."""
    lines = text.split("\n", line)[:line]
    if lines[-1].startswith("```"):
        return "This line is a Markdown code fence. Remove the lines of backticks."
    for number, content in list(enumerate(lines, 1))[-2:]:  # the parser may notice a false space a line late
        found = _FALSE_SPACE.search(content)
        if found:
            return f"Line {number} has {'a tab' if found[1] else 'a no-break space'} where YAML needs spaces."
    return "Check the indentation, and put quotes round text that holds `: ` or starts with a symbol."


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag == f"{_CORE_TAG}str":
        return text
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if not number or text == "-0":
        return text
    if not number["fraction"]:
        return int(text)
    return float(text) if repr(float(text)) == text else SpelledFloat(text)


class _Builder:
    def __init__(self, text: str, filename: str) -> None:
        self._events = yaml.parse(text, Loader)
        self._filename = filename
        self._anchors: dict[str | None, _Node] = {}
        self._aliased = 0

    def document(self) -> _Node:
        root = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if root and node.value is not None:
                    raise self._error(node.line, "a second YAML document starts here. Remove the `---` above it.")
                root = root or node
        return root or _Node(None, 1)

    def _error(self, line: int, message: str) -> ConfigError:
        return ConfigError(f"{self._filename}:{line}: {message}")

    def _node(self, event: Any, depth: int) -> _Node:
        line = _line(event)
        # A tag would vanish from the text: `!important` would read as nothing.
        tag = getattr(event, "tag", None)
        if tag and tag.removeprefix(_CORE_TAG) not in _TAGS:
            raise self._error(line, f"the tag `{tag}` is not supported. Quote text that starts with `!`.")
        if isinstance(event, yaml.AliasEvent):
            node = self._alias(event.anchor, line)
        elif isinstance(event, yaml.ScalarEvent):
            node = _Node(_scalar(event), line, size=1 + len(event.value) // 100)  # long text weighs more
        elif depth >= MAX_DEPTH:
            node = _Node(None, line, depth=1)  # not read, as it is refused below
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            children = self._items(depth + 1) if is_list else self._entries(depth + 1)
            values = {key: child.value for key, child in children.items()}
            node = _Node(list(values.values()) if is_list else values, line, children)
            node.size += sum(child.size for child in children.values())
            node.depth = 1 + max((child.depth for child in children.values()), default=0)
        if depth + node.depth > MAX_DEPTH:
            raise self._error(line, TOO_DEEP)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str | None, line: int) -> _Node:
        node = self._anchors.get(anchor)
        if node is None:
            raise self._error(line, f"`*{anchor}` names no earlier anchor. If it is text, put it in quotes.")
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(line, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values. Use fewer.")
        return _Node(node.value, line, node.children, node.size, node.depth)

    def _events_until_end(self) -> Iterator[yaml.Event]:
        """The events up to the end of the list or mapping that is being read."""
        return takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), self._events)

    def _items(self, depth: int) -> dict[str | int, _Node]:
        items: dict[str | int, _Node] = {}
        for event in self._events_until_end():
            items[len(items)] = self._node(event, depth)
        return items

    def _entries(self, depth: int) -> dict[str | int, _Node]:
        entries: dict[str | int, _Node] = {}
        merged: dict[str | int, _Node] = {}
        for key in self._events_until_end():
            line = _line(key)
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(line, "a key must be plain text. Put quotes round text that starts with `{{`.")
            if key.value in entries:
                first = entries[key.value].line
                raise self._error(line, f"the key `{key.value}` is already on line {first}. Remove one of them.")
            node = self._node(next(self._events), depth)
            node.line = line
            if key.value == "<<" and not key.style:
                merged = self._merged(node) | merged
            else:
                entries[key.value] = node
        return merged | entries

    def _merged(self, node: _Node) -> dict[str | int, _Node]:
        sources = list((node.children or {}).values()) if isinstance(node.value, list) else [node]
        if not all(isinstance(source.value, dict) for source in sources):
            raise self._error(node.line, "`<<` merges mappings only. Point it at a mapping's anchor.")
        entries: dict[str | int, _Node] = {}
        for source in reversed(sources):  # an earlier mapping wins
            entries.update(source.children or {})
        return entries
