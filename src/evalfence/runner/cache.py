"""Answers that were paid for, kept in SQLite so that a second or a killed run does not pay again."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from evalfence.records.trials import CaseRun

T = TypeVar("T")

# Providers change their models without notice, so an old answer stops being evidence.
LIFETIME_SECONDS = 7 * 24 * 3600
_FLUSH_SECONDS = 0.02

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def trial_key(entry: CaseRun, trial: int) -> str | None:
    # The id keeps two cases with one request independent, as the noise rules take them to be.
    return entry.request_key and f"{entry.request_key}:{trial}:{entry.case.id}"


class Cache:
    """With no folder it keeps nothing. A fault in the cache costs calls, and never the run."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._database: sqlite3.Connection | None = None
        self._unsaved: list[tuple[str, bytes, float]] = []
        self._rebuilt = False

    def get(self, key: str, kind: type[T]) -> T | None:
        row = self._use(lambda db: db.execute("SELECT value FROM answers WHERE key = ?", (key,)).fetchone())
        try:
            return _adapter(kind).validate_json(row[0]) if row else None
        except ValidationError:
            return None

    def put(self, key: str, value: object) -> None:
        if self._folder is None:
            return
        if not self._unsaved:
            asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self._flush)
        self._unsaved.append((key, _adapter(type(value)).dump_json(value, exclude_defaults=True), time.time()))

    def close(self) -> None:
        self._flush()
        self._disconnect()
        self._folder = None

    def _flush(self) -> None:
        def save(database: sqlite3.Connection) -> None:
            with database:
                database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", self._unsaved)

        if self._unsaved:
            self._use(save)
            self._unsaved = []

    def _use(self, action: Callable[[sqlite3.Connection], T]) -> T | None:
        while self._folder:
            try:
                self._database = self._database or _connect(self._folder)
                return action(self._database)
            except (sqlite3.Error, OSError) as error:
                self._disconnect()
                damaged = getattr(error, "sqlite_errorname", "").startswith(
                    ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
                )
                if damaged and not self._rebuilt:
                    self._rebuilt = True
                    for path in self._folder.glob("cache.sqlite*"):
                        with suppress(OSError):
                            path.unlink()
                else:  # a full or read-only disk
                    self._folder = None
        return None

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
            self._database = None


def _connect(folder: Path) -> sqlite3.Connection:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    database = sqlite3.connect(folder / "cache.sqlite", timeout=30)
    try:
        # Two processes that switch to WAL at once get no wait; the mode stays with the file, so one is enough.
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = OFF")
        with database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value BLOB, saved REAL)")
            database.execute("CREATE INDEX IF NOT EXISTS by_age ON answers (saved)")
            database.execute("DELETE FROM answers WHERE saved < ?", (time.time() - LIFETIME_SECONDS,))
    except sqlite3.Error:
        database.close()
        raise
    return database
