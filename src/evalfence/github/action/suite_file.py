"""Which suite a step is for. This is known even where the suite does not load."""

from pathlib import Path
from typing import Self

from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.project import Project


class SuiteFile(Struct, frozen=True):
    file: Path
    root: Path  # of the checkout that holds it
    path: str  # from that root
    name: str  # which its status and artifacts carry; the path, where the file gives none

    @classmethod
    def at(cls, file: Path) -> Self:
        project = Project.at(file.parent)
        path = project.path_from_root(file.name)
        return cls(file, project.root, path, name_in(file) or path)


def name_in(file: Path) -> str | None:
    """The suite's name, even where the rest of its file is wrong."""
    try:
        settings = Project.at(file.parent).read_value(file.name, "config")
    except ConfigError:
        return None
    if isinstance(settings, dict) and isinstance(settings.get("name"), str | int | float):
        return str(settings["name"])
    return None
