"""Bytes to text, and files written whole or not at all."""

import glob
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

import webencodings

from evalfence.errors import CannotEvaluate, ConfigError

MAX_FILE_BYTES = 512 * 2**20
_ABANDONED_SECONDS = 300


def read_bytes(path: Path, shown: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """The file's content. `shown` is its name in messages."""
    try:
        if (size := path.stat().st_size) > limit:
            raise ConfigError(f"{shown}: {size:,} bytes is over the limit of {limit:,}. Split the file.")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{shown}: cannot be read ({error.strerror}). Check the path.") from None
    except ValueError:
        raise ConfigError(f"{shown!r} holds a character that no file name has. Check the path.") from None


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
    parts = [content] if isinstance(content, bytes) else content
    with _writing(path, path.parent) as scratch:
        if is_stream(path):
            with path.open("ab") as file:
                file.writelines(parts)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(path)
        with scratch.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)


def check_writable(path: Path) -> None:
    """Fails now as `write_atomically` would later, after the calls have been paid for."""
    folder = next(filter(os.path.exists, path.absolute().parents))
    with _writing(path, folder) as scratch:
        if not is_stream(path):
            scratch.write_bytes(b"\n")


def is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which is written to and never removed or replaced."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()


@contextmanager
def _writing(path: Path, folder: Path) -> Iterator[Path]:
    scratch = folder / f".{path.name}.{token_hex(4)}.tmp"
    try:
        yield scratch
    except OSError as error:
        raise CannotEvaluate(
            f"{path}: cannot be written ({error.strerror}). Free some space or choose another path."
        ) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def _remove_abandoned(path: Path) -> None:
    """What a killed writer left. A newer file may be that of a live one."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            if scratch.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                scratch.unlink()
