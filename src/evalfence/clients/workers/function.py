"""A function of the user's, as a config names it, and the program that runs it."""

import os
import re
import sys
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evalfence.clients.workers.read_log import ReadLog
from evalfence.errors import ConfigError
from evalfence.files.project import Project

Language = Literal["python", "node"]

_NODE_FILE = re.compile(r".+\.([cm]?[jt]s|[jt]sx)")
_DOTTED = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")
_NODE_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")
_FORMS = {"python": "`file.py:function` or `package.module:function`", "node": "`file.ts:function`"}


class Function(Struct, frozen=True, eq=False, dict=True):
    project: Project
    language: Language
    reference: str  # `file.py:name`, `package.module:name` or `file.ts:name`
    interpreter: str | None = None
    timeout: float = 120
    isolate: bool = False
    read_log: ReadLog | None = None  # with one, its workers trace what they read

    def __post_init__(self) -> None:
        if self.language == "node":
            is_valid = bool(_NODE_FILE.fullmatch(self.source) and _NODE_NAME.fullmatch(self.name))
        else:
            is_source = self.source.endswith(".py") or _DOTTED.fullmatch(self.source)
            is_valid = bool(is_source and _DOTTED.fullmatch(self.name)) and not self._is_for_node()
        if not is_valid:
            other = " JavaScript and TypeScript run under `node`." if self._is_for_node() else ""
            raise ConfigError(
                f"`{self.reference}` names no function in a file. Write it as {_FORMS[self.language]}.{other}"
            )

    def _is_for_node(self) -> bool:
        return self.language == "python" and bool(_NODE_FILE.fullmatch(self.source)) and self.file is None

    @cached_property
    def source(self) -> str:
        """The file or the module, as it was written."""
        return self.reference.rpartition(":")[0]

    @cached_property
    def name(self) -> str:
        return self.reference.rpartition(":")[2]

    @cached_property
    def module(self) -> str | None:
        """The name to import it by, where the config gives no file."""
        return None if self.language == "node" or self.source.endswith(".py") else self.source

    @cached_property
    def file(self) -> str | None:
        """Its file, from the config's folder. A module that has none is left to the interpreter to find."""
        if self.module is None:
            return self.source
        stem = self.module.replace(".", "/")
        for folder in import_path(self.project):
            for path in (folder / stem / "__init__.py", folder / f"{stem}.py"):
                if path.is_file():
                    return Path(os.path.relpath(path, self.project.folder)).as_posix()
        return None

    @property
    def display_name(self) -> str:
        """Its file or module, for a message."""
        return self.project.path_from_root(self.file) if self.file else self.source


def import_path(project: Project) -> list[Path]:
    """The folders that a Python function can import from, beside its own."""
    return [project.folder, project.root / "src", project.root]


class Interpreter(Struct, frozen=True):
    default: str | None = None
    working_tree: Path | None = None  # set only in a checkout of the base: the change's root

    def command(self, function: Function) -> str:
        if function.language == "node":
            return function.interpreter or "node"
        return self.program_path(function.interpreter or self.default or sys.executable, function.project)

    def program_path(self, program: str, project: Project) -> str:
        """The program's path. A base uses the working tree's Python where that stands beside the repository."""
        is_python = "/" in program and Path(program).name.startswith("python")
        if self.working_tree and is_python and not (project.folder / program).exists():
            return str(self.working_tree / project.path_from_root(program))
        return program
