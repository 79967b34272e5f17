"""Sees what the code in a worker imports and reads.

It gives names alone, as `records.reads` describes them, and never a value.
"""

# pathlib would come back here through `os.stat`, and frames and `os.environ` have no public hooks.
# ruff: noqa: PTH100, PTH109, PTH118, PTH120, PTH206, PTH207, SLF001

from __future__ import annotations

import functools
import glob
import importlib.util
import json
import os
import pathlib
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

# Installed packages are not followed. The files that pin them stand in.
PINS = ("requirements.txt", "pyproject.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys", "/usr")
SPAWNS = ("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn")
# Modules that only pass a caller's wish on.
GO_BETWEENS = {__name__, "os", "collections.abc", "_collections_abc", "subprocess", "pathlib", "pathlib._local"}
# Modules that look through folders, variables or the machine for their own ends, whatever the app is.
BYSTANDERS = (
    "importlib._bootstrap",
    "importlib.metadata",
    "urllib.request",
    "platform",
    "uuid",
    "ctypes.util",
    "_evalfence.forks",
)


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any((path + os.sep).startswith(folder + os.sep) for folder in folders)


def is_for_a_bystander() -> bool:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") in GO_BETWEENS:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith(BYSTANDERS)


def installed_copies(checkout: Path) -> Iterator[Path]:
    """The files that pip has copied from this checkout."""
    from importlib.metadata import distributions
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    for package in distributions():
        origin = urlsplit(json.loads(package.read_text("direct_url.json") or "{}").get("url", ""))
        if origin.scheme == "file" and Path(url2pathname(origin.path)).resolve().is_relative_to(checkout):
            yield from (Path(str(file.locate())) for file in package.files or () if "__editable__" not in file.name)


class Tracer:
    """Traces the whole process from when it is made."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._copies = {os.path.abspath(file) for file in installed_copies(Path(root)) if file.suffix == ".py"}
        self._pythons = [sys.prefix, sys.base_prefix, os.path.dirname(__file__)]
        self._seen: set[str] = set()
        self._news: deque[str] = deque()
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "import": self._imported,
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "sqlite3.connect": self._file,
            "socket.connect": self._connected,
            **dict.fromkeys(SPAWNS, self._spawned),
        }
        for folder in (os.getcwd(), root):
            for name in (*PINS, *glob.glob(os.path.join(glob.escape(folder), "requirements*.txt"))):
                self._file(os.path.join(folder, name))
        self._note("variable:PYTHONPATH")
        self._trace_variables()
        self._trace_stat()
        sys.meta_path.append(self)
        sys.addaudithook(self._audit)

    def news(self) -> list[str]:
        """What was read since it was last asked."""
        return [self._news.popleft() for _ in range(len(self._news))]

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> None:
        """As the last finder, it hears of the imports that fail. A file that is added later would make them work."""
        for folder in sys.path if path is None else path:
            if is_within(os.path.abspath(folder), [self._root]):
                module = os.path.join(folder, name.rpartition(".")[2])
                self._file(module)
                self._file(f"{module}.py")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers:
            with suppress(Exception):  # an odd argument is for the call itself to refuse
                self._handlers[event](*arguments)

    def _opened(self, path: Any, mode: Any, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):  # all that can be read from it later is the app's own
            self._seen.add(f"file:{self._name(path)}")
        elif not flags & os.O_WRONLY:
            self._file(path)

    def _imported(self, module: str, extension_file: str | None, *_: object) -> None:
        if extension_file:
            self._file(extension_file)
        if module.startswith("multiprocessing.popen_"):  # it starts processes with no audit event
            self._note("unseen:a child process")

    def _listed(self, path: Any) -> None:
        if not is_for_a_bystander():
            self._path("folder", path or ".")

    def _connected(self, socket: object, address: Any) -> None:
        if str(address[0]).startswith(("127.", "::1", "localhost", "0.0.0.0")):
            self._note("unseen:a local service")

    def _spawned(self, *_: object) -> None:
        if not is_for_a_bystander():
            self._note("unseen:a child process")

    def _file(self, path: Any) -> None:
        self._path("file", path)

    def _path(self, kind: str, path: Any) -> None:
        name = self._name(path)
        if name in self._copies:
            self._note("unseen:a package installed from this repository")
        elif name and not self._is_installed(os.path.join(self._root, name)):
            self._note(f"{kind}:{name}")

    def _name(self, path: Any) -> str:
        """The path from the root where it is within it, and otherwise the whole path. A descriptor has none."""
        if isinstance(path, int):
            return ""
        whole = os.path.abspath(os.fsdecode(path))
        with suppress(ValueError):
            whole = importlib.util.source_from_cache(whole)
        if whole in self._copies or not is_within(whole, [self._root]):
            return whole
        return os.path.relpath(whole, self._root).replace(os.sep, "/")

    def _is_installed(self, path: str) -> bool:
        """Whether it belongs to Python, a package or the system. The root may itself stand in such a folder."""
        folders = [*self._pythons, *SYSTEM_FOLDERS]
        if is_within(path, [self._root]):
            folders = [folder for folder in folders if not is_within(self._root, [folder])]
        return is_within(path, folders) or not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))

    def _note(self, read: str) -> None:
        if read not in self._seen:
            self._seen.add(read)
            self._news.append(read.encode(errors="replace").decode())  # a run is stored as UTF-8

    def _trace_variables(self) -> None:
        note = self._note

        class Environment(type(os.environ)):  # type: ignore[misc]
            def __getitem__(self, name: Any) -> Any:
                if not is_for_a_bystander():
                    note(f"variable:{os.fsdecode(name)}")
                return super().__getitem__(name)

            def __iter__(self) -> Any:
                if not is_for_a_bystander():  # a variable that is set later would show too
                    note("environment:")
                return super().__iter__()

        os.environ.__class__ = Environment
        if os.supports_bytes_environ:
            os.environb.__class__ = Environment

    def _trace_stat(self) -> None:
        """Notes each file that is looked for, which raises no audit event."""
        plain_stat = os.stat

        @functools.wraps(plain_stat)
        def stat(path: Any, **options: Any) -> os.stat_result:
            with suppress(Exception):
                self._file(path)
            return plain_stat(path, **options)

        for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if plain_stat in supported:
                supported.add(stat)
        os.stat = stat
        accessor = getattr(pathlib, "_NormalAccessor", None)  # before Python 3.11, it keeps its own reference
        if accessor:
            accessor.stat = staticmethod(stat)
