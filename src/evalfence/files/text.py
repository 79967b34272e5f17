"""Bytes to text, and files written whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path
from secrets import token_hex

import webencodings

from evalfence.errors import CannotEvaluate, ConfigError

MAX_FILE_BYTES = 512 * 2**20


def read_bytes(path: Path, shown: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """The file's content. `shown` is its name in messages."""
    try:
        if (size := path.stat().st_size) > limit:
            raise ConfigError(f"{shown}: {size:,} bytes is over the limit of {limit:,}. Split the file.")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{shown}: cannot be read ({error.strerror}). Check the path.") from None


def decode(content: bytes, shown: str, encoding: str = "utf-8", remedy: str = "Save it as UTF-8.") -> str:
    """A byte-order mark wins over `encoding`."""
    try:
        text, _ = webencodings.decode(content, encoding, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = error.object[error.start]
        raise ConfigError(f"{shown}:{line}: byte 0x{byte:02x} is not {error.encoding} text. {remedy}") from None
    return text


def write_atomically(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    """A reader, or a run after a crash, sees the old file or the new one and never a part."""
    if isinstance(content, str):
        content = content.encode(errors="replace")
    scratch = path.with_name(f".{path.name}.{token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise CannotEvaluate(
            f"{path}: cannot be written ({error.strerror}). Free some space or choose another path."
        ) from None
    finally:
        if scratch.exists():
            scratch.unlink()
