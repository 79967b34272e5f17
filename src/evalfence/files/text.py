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


def read_bytes(path: Path, filename: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """The file's content. `filename` is its name in messages."""
    try:
        size = path.stat().st_size
        if size > limit:
            raise ConfigError(f"{filename}: the file has {size:,} bytes, over the limit of {limit:,}. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{filename}: the file cannot be read ({error.strerror}). Check the path.") from None
    except ValueError:
        raise ConfigError(f"{filename!r} holds a character that no file name has. Check the path.") from None


def decode(content: bytes, filename: str, encoding: str = "utf-8", remedy: str = "Save it as UTF-8.") -> str:
    """The text in `content`. A byte-order mark wins over `encoding`."""
    try:
        text, _ = webencodings.decode(content, encoding, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = error.object[error.start]
        raise ConfigError(
            f"{filename}:{line}: byte 0x{byte:02x} is not {error.encoding} text, so the file has another encoding. "
            f"{remedy}"
        ) from None
    return text


def write_atomically(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    """Writes a file so that a reader, or a run after a crash, sees the old one or the new and never a part."""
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
    """Raises the error that `write_atomically` would, before any call has been paid for."""
    folder = next(filter(os.path.exists, path.absolute().parents))
    with _writing(path, folder) as scratch:
        if not is_stream(path):
            scratch.write_bytes(b"\n")


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe or a device, such as /dev/stdout, which must never be removed or replaced."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()


@contextmanager
def _writing(path: Path, folder: Path) -> Iterator[Path]:
    """Yields a scratch path in `folder`, removes it afterwards, and reports an OSError as one about `path`."""
    scratch = folder / f".{path.name}.{token_hex(4)}.tmp"
    try:
        yield scratch
    except OSError as error:
        raise CannotEvaluate(
            f"{path}: the file cannot be written ({error.strerror}). Free some space or choose another path."
        ) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def _remove_abandoned(path: Path) -> None:
    """Removes the scratch files that a killed writer left. A recent one may be that of a live writer."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            if scratch.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                scratch.unlink()
