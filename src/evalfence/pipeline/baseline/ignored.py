"""Gives a checkout of the base the working tree's ignored files, without the change's source that is among them."""

import filecmp
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalfence.pipeline.git import names

_PACKAGE_FOLDERS = {"node_modules", "site-packages", "vendor", "bower_components", ".yarn", ".bundle"}
_PACKAGE_MARKS = ("pyvenv.cfg", "conda-meta", "*.dist-info")
_LEFT_OUT = {".git", ".evalfence", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_CODE = {".js", ".mjs", ".cjs", ".py", ".pyc", ".pyz", ".whl", ".so", ".pyd", ".node", ".wasm", ".jar", ".class"}
_CODE |= {".dll", ".exe", ".beam", ".tsbuildinfo"}
_COMPILED_FROM = (".ts", ".tsx", ".mts", ".cts", ".java", ".pyx")
# Files in which an install, or a person, writes the working tree's own path.
_HOLDS_PATHS = re.compile(r"(.*\.(pth|egg-link)|__editable__.*\.py|\.env(\..*)?)$")
_SCRIPT_FOLDERS = ("bin", ".bin")
_LARGEST_SCRIPT = 2**20


class IgnoredFiles:
    """Copies ignored files from `working_tree` to `tree`. `changed` names the files that differ between the two.

    Built code is left out, since it was built from the change. Links and installs are pointed at `tree`.
    """

    def __init__(self, working_tree: Path, tree: Path, changed: Iterable[str]) -> None:
        self._working_tree = working_tree
        self._tree = tree
        self._changed: dict[str, list[str]] = {}
        for name in changed:
            self._changed.setdefault(Path(name).name, []).append(name)
        self.replaced: list[str] = []  # copies of changed files, for which the base's version was put in

    def copy(self) -> None:
        """Makes real copies. With hard links, an app that edits a file in place would change the other side's."""
        others = ("ls-files", "--others", "--exclude-standard", "--directory")
        ignored = names(self._working_tree, *others, "--ignored")
        forgotten = [name for name in names(self._working_tree, *others) if self._is_no_source(name)]
        for name in sorted({*ignored, *forgotten}):
            source = self._working_tree / name
            parents = [self._working_tree / parent for parent in Path(name).parents[:-1]]
            # The base may have a link where the change has a folder, and that could lead anywhere.
            destination = self._tree / name
            if destination.parent.resolve().is_relative_to(self._tree) and not destination.parent.is_file():
                destination.parent.mkdir(parents=True, exist_ok=True)
                self._copy(source, destination, any(map(_holds_packages, parents)), listed=True)

    def _is_no_source(self, name: str) -> bool:
        """Whether an untracked file is of a kind that is ignored elsewhere."""
        path = self._working_tree / name
        return path.name == ".env" or _holds_packages(path)

    def _copy(self, source: Path, destination: Path, in_packages: bool, listed: bool = False) -> None:
        """Copies a file, link or folder. `listed` says that git named it, and not a folder that it is in."""
        if source.name in _LEFT_OUT or destination.is_symlink() or destination.is_file():
            return
        # What we cannot read, or what has just been deleted, the change's side lacks too.
        with suppress(PermissionError, FileNotFoundError):
            if source.is_symlink():
                destination.symlink_to(self._moved(Path(os.path.realpath(source))), source.is_dir())
            elif source.is_dir() and source != self._tree:
                destination.mkdir(exist_ok=True)
                in_packages = in_packages or _holds_packages(source)
                for child in source.iterdir():
                    self._copy(child, destination / child.name, in_packages)
            elif source.is_file() and (in_packages or not _is_built(source, listed)):
                self._copy_file(source, destination)

    def _copy_file(self, source: Path, destination: Path) -> None:
        original = self._original_of(source)
        if original:
            shutil.copy(original, destination)
            self.replaced.append(str(source.relative_to(self._working_tree)))
        elif _may_hold_paths(source):
            content = source.read_bytes()
            if b"\0" not in content:
                content = self._with_paths_moved(content)
            destination.write_bytes(content)
            shutil.copymode(source, destination)
        else:
            shutil.copy2(source, destination)

    def _original_of(self, source: Path) -> Path | None:
        """The base's version of the changed file that this is a copy of, as a build makes of a prompt."""
        for name in self._changed.get(source.name, ()):
            changed = self._working_tree / name
            original = self._tree / name
            on_both_sides = changed.is_file() and original.is_file()
            if on_both_sides and changed.stat().st_size and filecmp.cmp(source, changed, shallow=False):
                return original
        return None

    def _moved(self, path: Path) -> Path:
        return self._tree / path.relative_to(self._working_tree) if path.is_relative_to(self._working_tree) else path

    def _with_paths_moved(self, content: bytes) -> bytes:
        whole_path = rb"(?<![\w.-])" + re.escape(os.fsencode(self._working_tree)) + rb"(?![\w.-])"
        return re.sub(whole_path, lambda _: os.fsencode(self._tree), content)


def _holds_packages(folder: Path) -> bool:
    return folder.name in _PACKAGE_FOLDERS or any(next(folder.glob(mark), None) for mark in _PACKAGE_MARKS)


def _may_hold_paths(file: Path) -> bool:
    if file.parent.name in _SCRIPT_FOLDERS or _HOLDS_PATHS.match(file.name):
        return file.stat().st_size < _LARGEST_SCRIPT  # PyTorch's weights end in .pth too
    return False


def _is_built(file: Path, listed: bool) -> bool:
    """Whether an ignored file is a build's code. One that stands among the source may be a person's own settings."""
    if not file.suffix and not file.name.startswith(".") and file.stat().st_mode & 0o100:
        return True
    if file.suffix not in _CODE:
        return False
    if listed and file.suffix in (".py", ".js", ".mjs", ".cjs"):
        return any(file.with_suffix(suffix).exists() for suffix in _COMPILED_FROM)
    return True
