"""The stored run: one JSON document, with a case on each line."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evalfence.errors import ConfigError
from evalfence.files.outputs import write_output
from evalfence.files.text import read_bytes
from evalfence.records.run import Run
from evalfence.records.trials import CaseRun

# Within a case, a field at its default is left out, so those defaults are part of the format.
FORMAT = 2
# Format 2 only added fields, whose defaults say that there is no history.
_READABLE = (1, 2)
MAX_RUN_BYTES = 4 * 2**30

_FORMAT_FIELD = re.compile(rb'"evalfence_run"\s*:\s*(\d{1,9})')
_RECORD_AGAIN = "Record it again with `evalfence run --out`."


@cache
def _runs() -> TypeAdapter[Run]:
    return TypeAdapter(Run)


def encode_run(run: Run) -> Iterator[bytes]:
    head = _runs().dump_json(run, exclude={"cases"})
    yield b'{"evalfence_run":%d,%s,"cases":[' % (FORMAT, head[1:-1])
    dump_case = TypeAdapter(CaseRun).dump_json
    for index, entry in enumerate(run.cases):
        yield (b",\n" if index else b"\n") + dump_case(entry, exclude_defaults=True)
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
        run = _runs().validate_json(content)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        place = ".".join(map(str, problem["loc"])) or "the file"
        raise ConfigError(f"{filename}: the run is damaged ({place}: {problem['msg']}). {_RECORD_AGAIN}") from None
    used_graders = {key for entry in run.cases for key in entry.graders}
    if not used_graders <= run.graders.keys():
        raise ConfigError(f"{filename}: the run is damaged (a case has a grader that the run lacks). {_RECORD_AGAIN}")
    return run


def save_run(run: Run, path: Path) -> None:
    write_output(path, "run", encode_run(run))


def load_run(path: Path) -> Run:
    return decode_run(read_bytes(path, str(path), MAX_RUN_BYTES), str(path))
