"""Answers that were paid for, kept in SQLite so that a second or a killed run does not pay again."""

import asyncio
import sqlite3
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from evalfence.records.structs import Damaged, from_json, to_json

T = TypeVar("T")

# Providers change their models without notice, so an old answer stops being evidence.
LIFETIME_SECONDS = 7 * 24 * 3600
FILE_NAME = "cache.sqlite"
_FLUSH_SECONDS = 0.1
# Faults of the disk or of another process, which a new file would not mend.
_NOT_DAMAGE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_CANTOPEN", "SQLITE_PROTOCOL")
_KEYS_A_QUERY = 500


class Cache:
    """Stores values by key, or nothing if it has no folder. A fault in the cache costs calls, and never the run."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._database: sqlite3.Connection | None = None
        self._unsaved: list[tuple[str, bytes, float]] = []
        self._rebuilt = False
        self._saving = True

    def get(self, key: str, kind: type[T]) -> T | None:
        return self.get_all([key], kind).get(key)

    def get_all(self, keys: Sequence[str], kind: type[T]) -> dict[str, T]:
        """The value of each key that has a sound one."""
        found = {}
        for start in range(0, len(keys), _KEYS_A_QUERY):
            batch = keys[start : start + _KEYS_A_QUERY]
            rows = self._use(partial(_select, batch)) or {}
            for key in batch:
                row = rows.get(key.encode())
                if row and row[:4] == _checksum(key, row[4:]):
                    with suppress(Damaged):
                        found[key] = from_json(row[4:], kind)
        return found

    def put(self, key: str, value: object) -> None:
        if self._folder is None or not self._saving:
            return
        if not self._unsaved:
            asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self._flush)
        content = to_json(value)
        self._unsaved.append((key, _checksum(key, content) + content, time.time()))

    def close(self) -> None:
        self._flush()
        self._disconnect()
        self._folder = None

    def _flush(self) -> None:
        def save(database: sqlite3.Connection) -> None:
            try:
                with database:
                    database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", self._unsaved)
            except sqlite3.Error as error:
                if _is_damage(error):
                    raise
                self._saving = False  # what it holds can still be read

        if self._unsaved:
            self._use(save)
            self._unsaved = []

    def _use(self, action: Callable[[sqlite3.Connection], T]) -> T | None:
        while self._folder:
            try:
                self._database = self._database or _connect(self._folder)
                return action(self._database)
            except (sqlite3.Error, OSError, UnicodeDecodeError) as error:  # SQLite quotes a damaged schema
                self._disconnect()
                if _is_damage(error) and not self._rebuilt:
                    self._rebuilt = True
                    for path in self._folder.glob(f"{FILE_NAME}*"):
                        with suppress(OSError):
                            path.unlink()
                else:  # a full or read-only disk
                    self._folder = None
        return None

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
            self._database = None


def _select(keys: Sequence[str], database: sqlite3.Connection) -> dict[bytes, bytes]:
    marks = ", ".join("?" * len(keys))
    query = f"SELECT CAST(key AS BLOB), CAST(value AS BLOB) FROM answers WHERE key IN ({marks})"
    return dict(database.execute(query, keys))


def _checksum(key: str, content: bytes) -> bytes:
    """A CRC of a row, as SQLite keeps none. It covers the key, since a damaged index may lead to another row."""
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)


def _is_damage(error: Exception) -> bool:
    if isinstance(error, OSError):
        return False
    code = getattr(error, "sqlite_errorname", None) or ""
    return not code.startswith(_NOT_DAMAGE)


def _connect(folder: Path) -> sqlite3.Connection:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    database = sqlite3.connect(folder / FILE_NAME, timeout=30)
    try:
        # Two processes that switch to WAL at once get no wait; the mode stays with the file, so one is enough.
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = OFF")
        with database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value BLOB, saved REAL)")
            database.execute("CREATE INDEX IF NOT EXISTS by_age ON answers (saved)")
            database.execute("DELETE FROM answers WHERE saved < ?", (time.time() - LIFETIME_SECONDS,))
    except BaseException:
        database.close()
        raise
    return database
