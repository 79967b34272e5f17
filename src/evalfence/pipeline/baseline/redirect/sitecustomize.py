"""Makes a Python of the base import the base's source, and note the services that it calls.

It runs in the user's interpreter, so it needs only the standard library of Python 3.9.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any


class Redirect:
    """An import finder that goes before the others. It notes in `refusals` each module that the base lacks."""

    def __init__(self, working_tree: str, base_tree: str, refusals: str) -> None:
        self._working_tree = Path(working_tree)
        self._base_tree = Path(base_tree)
        self._refusals = Path(refusals)
        # A virtual environment, or another folder that pip has filled, may stand inside the working tree.
        inside = [Path(entry).resolve() for entry in sys.path if self._is_inside(entry)]
        filled = [folder for folder in inside if any(folder.glob("*.dist-info"))]
        folders = [Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve(), self._base_tree, *filled]
        self._not_source = [folder for folder in folders if self._working_tree in folder.parents]
        self._copies = self._installed_copies()

    def moved(self, entry: str) -> str:
        """The same place in the base's checkout, if this is a place in the working tree's source."""
        if not self._is_inside(entry):
            return entry
        path = Path(entry).resolve()
        if any(map(path.is_relative_to, self._not_source)):
            return entry
        return str(self._base_tree / path.relative_to(self._working_tree))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = self._usual_spec(name, path, target)
        if spec is None:
            return None
        if not (spec.has_location and spec.origin):
            if spec.submodule_search_locations and any(map(self._is_inside, spec.submodule_search_locations)):
                spec.submodule_search_locations = [self.moved(entry) for entry in spec.submodule_search_locations]
            return spec
        if spec.origin in self._copies:
            source = Path(self.moved(self._copies[spec.origin]))
            folders = [source / "src", source]
        elif self.moved(spec.origin) != spec.origin:
            file = Path(self.moved(spec.origin))
            folders = [file.parent.parent if spec.submodule_search_locations else file.parent]
        else:
            return spec
        own = PathFinder.find_spec(name, [str(folder) for folder in folders])
        if own and own.has_location:
            return own
        with self._refusals.open("a") as refusals:
            print(name, file=refusals)
        raise ImportError(f"{name} is installed from the change, and the base's source for it was not found")

    def _usual_spec(self, name: str, path: Any, target: Any) -> ModuleSpec | None:
        """What the finders after this one give."""
        finders: list[Any] = sys.meta_path
        for finder in finders[finders.index(self) + 1 :]:
            spec: ModuleSpec | None = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                return spec
        return None

    def _is_inside(self, entry: str) -> bool:
        return Path(entry).is_absolute() and Path(entry).resolve().is_relative_to(self._working_tree)

    def _installed_copies(self) -> dict[str, str]:
        """Each file that pip copied from the working tree, and the project or wheel that it came from."""
        copies = {}
        for entry in sys.path:
            for record in Path(entry).glob("*.dist-info/direct_url.json"):
                source = self._local_source(record)
                if source and self._is_inside(source) and not self._is_same_in_base(source):
                    for line in record.with_name("RECORD").read_text(encoding="utf-8").splitlines():
                        copies[str(Path(entry, line.partition(",")[0]))] = source
        return copies

    def _local_source(self, record: Path) -> str | None:
        """The path that a package was copied from. An editable install copies nothing."""
        import json
        from urllib.parse import unquote

        origin = json.loads(record.read_bytes())
        if not origin["url"].startswith("file://") or origin.get("dir_info", {}).get("editable"):
            return None
        return unquote(origin["url"].removeprefix("file:///" if os.name == "nt" else "file://"))

    def _is_same_in_base(self, source: str) -> bool:
        """Whether this is a wheel that the base has too."""
        theirs = Path(source)
        ours = Path(self.moved(source))
        return theirs.is_file() and ours.is_file() and theirs.read_bytes() == ours.read_bytes()


class Connections:
    """An audit hook that writes to `notes` each `host:port` that is connected to."""

    def __init__(self, notes: str) -> None:
        self._notes = Path(notes)
        self._hosts: dict[str, set[str]] = {}  # by port: a connection itself gives only an IP address
        self._noted: set[str] = set()

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.getaddrinfo" and arguments[0]:
            self._hosts.setdefault(str(arguments[1]), set()).add(os.fsdecode(arguments[0]))
        elif event == "socket.connect" and isinstance(arguments[1], tuple):
            address, port = map(str, arguments[1][:2])
            for host in list(self._hosts.get(port, [address])):
                self._note(f"{host}:{port}")

    def _note(self, place: str) -> None:
        if place not in self._noted:
            self._noted.add(place)
            with suppress(OSError), self._notes.open("a") as notes:  # an error here would fail the app's own call
                print(place, file=notes)


def main() -> None:
    working_tree, base_tree, refusals, connections = os.environ["EVALFENCE_REDIRECT"].split("\n")
    sys.addaudithook(Connections(connections))
    redirect = Redirect(working_tree, base_tree, refusals)
    sys.path[:] = [redirect.moved(entry) for entry in sys.path if Path(entry) != Path(__file__).parent]
    sys.meta_path.insert(0, redirect)
    # This module hides any other of its name, which the working tree's side does run.
    hidden = PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        from importlib.util import module_from_spec

        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize":
    main()
