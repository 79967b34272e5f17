"""The files that are being converted, and the list of what could not be."""

import json
from collections.abc import Container
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct, field

from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.files.yaml import Document, parse_yaml
from evalfence.records.names import as_text

FILE = "file://"
_CODE = (".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".go", ".sh")


class Unconvertible(Exception):
    """A part of the config has no equivalent. The message says why, as the end of a sentence."""


class Part(Struct, frozen=True):
    """A value in a promptfoo file, with its file and line."""

    value: Any
    where: str
    document: Document | None = None
    path: tuple[str | int, ...] = ()

    def __getitem__(self, key: str | int) -> "Part":
        value = self.value[key] if isinstance(key, int) else self.mapping().get(key)
        if not self.document:
            return Part(value, self.where)
        path = (*self.path, key)
        return Part(value, self.document.where(path), self.document, path)

    def mapping(self) -> dict[str, Any]:
        if not isinstance(self.value, dict | None):
            raise ConfigError(f"{self.where}: found `{as_text(self.value)[:60]}`. Write `key: value` pairs here.")
        return self.value or {}

    def listed(self) -> list["Part"]:
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        return [] if self.value is None else [self]


class Source(Struct):
    """The project that is being converted, and notes on what was left out or changed."""

    project: Project
    notes: dict[str, None] = field(default_factory=dict)  # in order, each once

    def note(self, where: str, text: str) -> None:
        self.notes[f"{where}: {text}"] = None

    def note_copy(self, where: str, reference: str) -> None:
        """Notes a file of the app's that is copied, since later edits to it would go untested."""
        name = reference.removeprefix(FILE)
        self.note(where, f"`{name}` could only be copied, so later edits to it would not be tested.")

    def note_others(self, part: Part, known: Container[str]) -> None:
        """Notes each key of `part` that is not a known one."""
        for key in part.mapping():
            if key not in known:
                self.note(part[key].where, f"`{key}` was not converted.")

    def files(self, reference: str, folder: str = "") -> list[str]:
        """The local files that a `file://` reference or glob names."""
        name = reference.removeprefix(FILE)
        if "://" in name:
            raise Unconvertible("it is not a local file")
        if is_code(name):
            raise Unconvertible("it is made by code")
        try:
            return self.project.glob(str(PurePosixPath(folder, name)))
        except ConfigError:
            raise Unconvertible(f"`{name}` matches no file") from None

    def text(self, name: str) -> str:
        try:
            return self.project.read_text(name, "config")
        except ConfigError as error:
            raise Unconvertible(f"it is not text ({error})") from None

    def document(self, name: str) -> Part:
        document = parse_yaml(self.project.read_text(name, "config"), self.project.path_from_root(name))
        # Through JSON, since to promptfoo 1.10 is the number 1.1.
        return Part(json.loads(json.dumps(document.value)), f"{document.filename}:1", document)

    def value(self, reference: str) -> Any:
        name = self.files(reference)[0]
        return self.document(name).value if is_data(name) else self.text(name).strip()


def is_code(name: str) -> bool:
    """Whether the name is that of a program, or of a function in one, as in `checks.py:function`."""
    return PurePosixPath(name).suffix.partition(":")[0].lower() in _CODE


def is_data(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml", ".json"))


def is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)
