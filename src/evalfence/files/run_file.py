"""The stored run: one JSON document, with a case on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from evalfence.errors import ConfigError
from evalfence.files.outputs import write_output
from evalfence.files.text import read_bytes
from evalfence.records.run import Run
from evalfence.records.structs import Damaged, from_json, to_json

# Within a case, a field at its default may be left out, so those defaults are part of the format.
FORMAT = 2
# Format 2 only added fields, whose defaults say that there is no history.
_READABLE = (1, 2)
MAX_RUN_BYTES = 4 * 2**30

_FORMAT_FIELD = re.compile(rb'"evalfence_run"\s*:\s*(\d{1,9})')
_RECORD_AGAIN = "Record it again with `evalfence run --out`."


def encode_run(run: Run) -> Iterator[bytes]:
    head = asdict(run)
    del head["cases"]
    yield b'{"evalfence_run":%d,%s,"cases":[' % (FORMAT, to_json(head)[1:-1])
    for index, entry in enumerate(run.cases):
        yield (b",\n" if index else b"\n") + to_json(entry)
    yield b"\n]}\n"


def decode_run(content: bytes, filename: str) -> Run:
    version = _FORMAT_FIELD.search(content)
    if not version:
        raise ConfigError(f"{filename}: this is not a run file. {_RECORD_AGAIN}")
    if int(version[1]) not in _READABLE:
        raise ConfigError(
            f"{filename}: the run has format {int(version[1])}, and this release reads up to {FORMAT}. "
            "Upgrade evalfence."
        )
    try:
        run = from_json(content, Run)
    except Damaged as damage:
        raise ConfigError(f"{filename}: the run is damaged ({damage}). {_RECORD_AGAIN}") from None
    used_graders = {key for entry in run.cases for key in entry.graders}
    if not used_graders <= run.graders.keys():
        raise ConfigError(f"{filename}: the run is damaged (a case has a grader that the run lacks). {_RECORD_AGAIN}")
    return run


def save_run(run: Run, path: Path) -> None:
    write_output(path, "run", encode_run(run))


def load_run(path: Path) -> Run:
    return decode_run(read_bytes(path, str(path), MAX_RUN_BYTES), str(path))
