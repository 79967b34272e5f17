"""The files that a suite depends on, noted as they are read."""

import glob
import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from evalfence.errors import ConfigError
from evalfence.files.text import MAX_FILE_BYTES, decode, read_bytes
from evalfence.files.yaml import Document, parse_yaml

DEFAULT_CONFIG = "evalfence.yaml"

Role = Literal["config", "code", "prompt", "cases"]


class Dependency(Struct, frozen=True):
    role: Role
    digest: str


class Project(Struct):
    """Resolves names against the config's folder. `dependencies` is keyed by path from `root`."""

    folder: Path
    root: Path
    dependencies: dict[str, Dependency] = field(default_factory=dict)

    @classmethod
    def at(cls, folder: Path) -> "Project":
        """The project in `folder`. Its root is the git repository's, or the folder itself if there is none."""
        folder = folder.resolve()
        for root in (folder, *folder.parents):
            if (root / ".git").exists():
                return cls(folder, root)
        return cls(folder, folder)

    def path_from_root(self, name: str) -> str:
        """The path from the repository's root, as messages and annotations give it."""
        return Path(os.path.relpath(self.folder / name, self.root)).as_posix()

    def confine(self, name: str) -> str:
        """Returns `name`, unless it leads out of the repository. Strangers may write cases and prompts."""
        path = (self.folder / name).resolve()
        # .git holds the checkout's token
        if not path.is_relative_to(self.root) or ".git" in path.relative_to(self.root).parts:
            raise ConfigError(f"`{name}` is outside the repository's files. Move the file into the repository.")
        return name

    def read_bytes(self, name: str, role: Role, limit: int = MAX_FILE_BYTES) -> bytes:
        """Reads a file, and notes it as a dependency."""
        filename = self.path_from_root(name)
        content = read_bytes(self.folder / name, filename, limit)
        known = self.dependencies.get(filename)
        # A file that is also config or code must never pass for mere data.
        if known is None or known.role in ("prompt", "cases"):
            self.dependencies[filename] = Dependency(role, sha256(content).hexdigest())
        return content

    def read_text(self, name: str, role: Role) -> str:
        """Reads a file as text with LF line ends, so that a checkout on Windows sends the same requests."""
        return decode(self.read_bytes(name, role), self.path_from_root(name)).replace("\r\n", "\n")

    def read_document(self, name: str, role: Role) -> Document:
        return parse_yaml(self.read_text(name, role), self.path_from_root(name))

    def read_value(self, value: Any, role: Role) -> Any:
        """A setting's value, read from the JSON or YAML file that it names if it is text."""
        return self.read_document(value, role).value if isinstance(value, str) else value

    def digest(self, name: str, role: Role, limit: int = MAX_FILE_BYTES) -> str:
        return sha256(self.read_bytes(name, role, limit)).hexdigest()

    def watch(self, *names: str, globs: Sequence[str]) -> dict[str, str]:
        """Notes files of the user's code as dependencies, and returns the digest of each."""
        files = list(names)
        for pattern in globs:
            files += self.glob(pattern)
        return {name: self.digest(name, "code") for name in files}

    def glob(self, pattern: str) -> list[str]:
        """The files that a path or glob names, in a fixed order. There is at least one."""
        if "\0" in pattern or os.path.isfile(self.folder / pattern):  # noqa: PTH113 (a long name is no error)
            return [pattern]
        names = sorted(
            name
            for name in glob.iglob(pattern, root_dir=self.folder, recursive=True)  # noqa: PTH207 (may be absolute)
            if (self.folder / name).is_file() and "__pycache__" not in name
        )
        if not names and os.path.isdir(self.folder / pattern):  # noqa: PTH112 (a long name is no error)
            raise ConfigError(f"`{pattern}` is a folder. Name its files with a glob, as `{pattern.rstrip('/')}/**`.")
        if not names:
            raise ConfigError(f"`{pattern}` matches no file. Paths are relative to the config file.")
        return names
