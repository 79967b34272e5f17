"""The variables in a project's `.env` files, which an app may load for itself."""

import os
import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path

import webencodings

from evalfence.files.project import Project

_FILE_NAME = re.compile(r"\.env(rc)?|\.env\.(?!example|sample|template|dist).+|.+\.env")
_LEVELS_SEARCHED = 2


def dotenv_variables(project: Project) -> list[tuple[str, str]]:
    """Each name with its value. A name may have several, as the app may load any of the files."""
    variables: list[tuple[str, str]] = []
    for folder in _folders(project):
        for entry in _entries(folder):
            if _FILE_NAME.fullmatch(entry.name) and os.access(entry, os.R_OK) and entry.is_file():
                variables += _read(Path(entry))
    return variables


def _folders(project: Project) -> set[Path]:
    """Where loaders look: in and above the folders of the suite's files, and in the repository's top levels."""
    folders = {project.folder, *project.folder.parents}
    for name in project.dependencies:
        folders.update((project.root / name).parents)
    level = [project.root]
    for _ in range(_LEVELS_SEARCHED):
        level = [Path(entry) for folder in level for entry in _entries(folder) if _may_hold_an_app(entry)]
        folders.update(level)
    return folders


def _may_hold_an_app(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".") and entry.name != "node_modules"


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:  # the app cannot read it either
        return []


def _read(file: Path) -> Iterator[tuple[str, str]]:
    from dotenv.parser import parse_stream  # `dotenv_values` keeps only a name's last value, and logs bad lines

    text, _ = webencodings.decode(file.read_bytes(), "utf-8")
    for binding in parse_stream(StringIO(text, newline=None)):
        if binding.key and binding.value:
            yield binding.key, binding.value
