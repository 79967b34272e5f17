"""Compares two JSON values, and says where they differ."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from msgspec import Struct

from evalfence.files.json_values import MISSING, UntypedText, json_or_missing
from evalfence.graders.base import quoted
from evalfence.graders.lookalikes import comparable
from evalfence.graders.pairing import pair_up


class Equality(Struct, frozen=True):
    """The rules by which two values are equal. Text never equals a number or a bool, unless it is UntypedText."""

    ignore_case: bool = False
    ignore_extra: bool = False
    ignore_order: bool = False
    ignore_types: bool = False
    verbatim: bool = False

    def holds(self, found: Any, expected: Any) -> bool:
        return next(self.differences(found, expected), None) is None

    def differences(self, found: Any, expected: Any, path: str = "") -> Iterator[str]:
        """Describes each place where the values differ."""
        if isinstance(found, dict) and isinstance(expected, dict):
            yield from self._in_objects(found, expected, path)
        elif isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
            yield from self._in_lists(found, expected, path)
        elif not self._same_scalar(found, expected):
            yield _at(path, f"expected {quoted(expected)}, got {quoted(found)}")

    def fields(self, found: Any, expected: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, bool]]:
        """The path of each expected field, and whether it was found equal. A list is one field."""
        for key, wanted in expected.items():
            value = found.get(key, MISSING) if isinstance(found, dict) else MISSING
            if isinstance(wanted, dict) and wanted:
                yield from self.fields(value, wanted, f"{prefix}{key}.")
            else:
                yield prefix + key, value is not MISSING and self.holds(value, wanted)

    def _same_scalar(self, found: Any, expected: Any) -> bool:
        if isinstance(found, str) and isinstance(expected, str):
            return self._text(found) == self._text(expected)
        left = self._typed_like(found, expected)
        right = self._typed_like(expected, found)
        return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)

    def _text(self, text: str) -> str:
        return comparable(text, ignore_case=self.ignore_case, verbatim=self.verbatim).strip()

    def _typed_like(self, value: Any, other: Any) -> Any:
        """The value that untyped text spells, if any. Against a bool, `True` and `TRUE` count too."""
        if not isinstance(value, str if self.ignore_types else UntypedText):
            return value
        text = self._text(value)
        parsed = json_or_missing(text.lower() if isinstance(other, bool) else text)
        return value if parsed is MISSING else parsed

    def _in_objects(self, found: dict[str, Any], expected: dict[str, Any], path: str) -> Iterator[str]:
        prefix = f"{path}." if path else ""
        for key, value in expected.items():
            if key in found:
                yield from self.differences(found[key], value, prefix + key)
            else:
                yield f"{prefix}{key}: missing"
        if not self.ignore_extra:
            yield from (f"{prefix}{key}: not expected" for key in found if key not in expected)

    def _in_lists(self, found: list[Any], expected: list[Any], path: str) -> Iterator[str]:
        if not self.ignore_order:
            for index, (item, wanted) in enumerate(zip(found, expected, strict=True)):
                yield from self.differences(item, wanted, f"{path}[{index}]")
            return
        lacking = self._item_without_partner(found, expected)
        if lacking is not MISSING:
            yield _at(path, f"lacks the item {quoted(lacking)}")

    def _item_without_partner(self, found: list[Any], expected: list[Any]) -> Any:
        """An expected item for which no found one is left, or MISSING."""
        # Equal items pair off by their keys, which spares a long list the comparison of each with each.
        by_key = defaultdict(list)
        for item in found:
            by_key[self._key(item)].append(item)
        wanted = []
        for item in expected:
            equals = by_key[self._key(item)]
            if equals:
                equals.pop()
            else:
                wanted.append(item)
        spare = [item for equals in by_key.values() for item in equals]
        fitting = []
        for item in wanted:
            fitting.append([index for index, other in enumerate(spare) if self.holds(other, item)])
            if not fitting[-1]:
                return item
        paired = set(pair_up(fitting).values())
        return next((item for index, item in enumerate(wanted) if index not in paired), MISSING)

    def _key(self, value: Any) -> Hashable:
        """Values with one key are equal. Some with different keys are too."""
        if isinstance(value, dict):
            return frozenset((key, self._key(item)) for key, item in value.items())
        if isinstance(value, list):
            return ("list", *map(self._key, value))
        if isinstance(value, str):
            return self._text(value)
        return (isinstance(value, bool), value)


def _at(path: str, problem: str) -> str:
    return f"{path}: {problem}" if path else problem
