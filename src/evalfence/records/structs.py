"""Copies records, which are msgspec Structs, and turns them into JSON and back."""

import re
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from pydantic import BaseModel, ValidationError

if TYPE_CHECKING:
    from dataclasses import replace  # mypy checks the fields that are passed to this one
else:
    from msgspec.structs import replace

__all__ = ["Damaged", "Unstored", "from_json", "replace", "to_json", "to_plain"]

T = TypeVar("T")

_LONGEST_PROBLEM = 200


class Damaged(Exception):
    """The JSON is not a record of the kind that was asked for. The message says what is wrong, and where."""


class Unstored(Generic[T]):
    """A value that may hold a secret. It is written as null, and its `repr` does not show it."""

    def __init__(self, value: T) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        """It never tells two records apart, so a record equals its stored copy."""
        return other is None or isinstance(other, Unstored)


def to_json(record: object) -> bytes:
    return msgspec.json.encode(record, enc_hook=_encodable)


def from_json(content: bytes | str, kind: type[T]) -> T:
    try:
        # Not strict, so that a count which an app reported as 12.0 is read as 12.
        return msgspec.json.decode(content, type=kind, strict=False, dec_hook=_decoded)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Damaged(_with_line(str(error), content)[:_LONGEST_PROBLEM]) from None
    except RecursionError:
        raise Damaged("it is nested too deeply") from None


def to_plain(value: Any) -> Any:
    """The value as plain data for a report. A record has each field, even at its default, but its `unreported` ones."""
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value)
        return {name: to_plain(item) for name, item in fields.items() if name not in getattr(value, "unreported", ())}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return msgspec.to_builtins(value, enc_hook=_encodable)


def _with_line(problem: str, content: bytes | str) -> str:
    """Names the line where msgspec names a byte, which no editor shows."""
    place = re.search(r"\(byte (\d+)\)$", problem)
    if not place:
        return problem
    raw = content.encode() if isinstance(content, str) else content
    line = 1 + raw.count(b"\n", 0, int(place[1]))
    return f"{problem[: place.start()]}on line {line}"


def _encodable(value: object) -> object:
    """Stands in for a value of a type that msgspec does not know."""
    match value:
        case Unstored():
            return None
        case BaseModel():
            return value.model_dump(mode="json")
        case str():  # msgspec takes no subclass of text or of a number
            return str(value)
        case float():
            return float(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored")


def _decoded(kind: type, value: object) -> object:
    """Reads the settings that a record holds."""
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
        raise TypeError("Expected `null`")
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(": ".join([*map(str, problem["loc"]), problem["msg"]])) from None
