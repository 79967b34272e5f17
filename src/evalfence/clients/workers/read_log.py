"""Hashes what workers report that they read, and says whether earlier reads would still give the same."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from evalfence.clients.secrets import user_environment
from evalfence.records.names import fingerprint
from evalfence.records.reads import LOCAL_SERVICE, Reads

_ABSENT = ""
# A larger file, such as a model's weights, is known by its size and date.
_LARGEST_HASHED = 256 * 2**20
# A value may be a password, so guessing it from its hash is made slow.
_HASH_ROUNDS = 20_000
_NOT_LISTED = {"__pycache__", ".git", ".evalfence"}
# These describe the job or the shell, so they differ from run to run where the app does not.
_OF_THE_SESSION = re.compile(
    r"(GITHUB|ACTIONS|RUNNER|SSH|XDG|TERM|TMUX|VSCODE|ITERM|DBUS|EVALFENCE)(_.*)?"
    r"|_|PATH|HOME|HOSTNAME|PWD|OLDPWD|SHLVL|TMPDIR|VIRTUAL_ENV|COLUMNS|LINES|WINDOWID"
    r"|ImageVersion|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID"
)


class ReadLog:
    """The reads of one function. `reads` grows as its workers report, and as stored answers are taken over."""

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self.reads: Reads = {}
        self._root = root
        self._env = {
            name: value for name, value in user_environment(env).items() if not _OF_THE_SESSION.fullmatch(name)
        }
        self._digests: Reads = {}  # each is taken once, so an edit during a run cannot pass for what was read

    def note(self, names: Iterable[str]) -> None:
        for name in names:
            self.reads[name] = self._digest(name)

    def holds(self, earlier: Reads | None) -> bool:
        """Whether all that was read then is the same now. It is not known to be, where nothing was recorded."""
        return earlier is not None and all(self._digest(name) == digest for name, digest in earlier.items())

    def allows_reuse(self, earlier: Reads | None) -> bool:
        """Whether answers with these reads may serve. A service that was called may have changed at any time."""
        return self.holds(earlier) and LOCAL_SERVICE not in (earlier or {})

    def _digest(self, read: str) -> str:
        if read not in self._digests:
            kind, _, name = read.partition(":")
            try:
                self._digests[read] = self._take_digest(kind, name)
            except (OSError, ValueError):
                self._digests[read] = _ABSENT
        return self._digests[read]

    def _take_digest(self, kind: str, name: str) -> str:
        match kind:
            case "file":
                return _file_digest(self._root / name)
            case "folder":
                return fingerprint(sorted({entry.name for entry in (self._root / name).iterdir()} - _NOT_LISTED))
            case "variable" if name in self._env:
                return _slow_digest(name, self._env[name])
            case "environment":
                return _slow_digest(kind, fingerprint(self._env))
        return _ABSENT


def _file_digest(path: Path) -> str:
    status = path.stat()
    if not path.is_file():
        return "present"
    if status.st_size > _LARGEST_HASHED:
        return fingerprint(status.st_size, status.st_mtime_ns)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _slow_digest(salt: str, value: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), os.fsencode(salt), _HASH_ROUNDS, 16).hex()
