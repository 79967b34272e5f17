"""The files of a repository, read only for what they suggest. One that cannot be read suggests nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from evalfence.authoring.repository import mapping
from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.pipeline.git import ask

_NOT_THEIR_OWN = {"node_modules", "site-packages", "vendor", "third_party", "examples", "fixtures", "templates"}


class Tree:
    def __init__(self, project: Project) -> None:
        self.root = project.root
        self.folder = project.folder

    @cached_property
    def files(self) -> list[Path]:
        """The team's own files in and under the folder, less those that git ignores."""
        listing = ask(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = self._walk() if listing is None else (self.root / name for name in listing.split("\0") if name)
        inside = (path for path in paths if path.is_relative_to(self.folder))
        return sorted(path for path in inside if not any(map(_is_foreign, path.relative_to(self.folder).parts[:-1])))

    def _walk(self) -> Iterator[Path]:
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not _is_foreign(name)]
            yield from (Path(parent, name) for name in names)

    def text(self, path: Path) -> str:
        with suppress(ConfigError):
            return Project(self.root, self.root).read_text(str(path), "config")
        return ""

    def package(self, folder: Path) -> dict[str, Any]:
        """The folder's package.json."""
        with suppress(ConfigError):
            return mapping(Project(folder, self.root).read_value("package.json", "config"))
        return {}

    def nearest(self, folder: Path, *patterns: str) -> Path | None:
        """The first file that a pattern matches, looking from `folder` up to the root."""
        for parent in (folder, *folder.parents):
            if not parent.is_relative_to(self.root):
                break
            for pattern in patterns:
                for path in sorted(parent.glob(pattern)):
                    return path
        return None

    def path_from_root(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()


def _is_foreign(folder_name: str) -> bool:
    return folder_name in _NOT_THEIR_OWN or folder_name.startswith(".")
