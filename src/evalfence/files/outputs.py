"""The rule for every file that a command is told to write: it may replace only an earlier output of its own kind.

Nobody can list all that an app reads, but evalfence knows what it writes. So a file is judged by what it holds.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from evalfence.errors import ConfigError
from evalfence.files.text import check_writable, is_stream, write_atomically

ReportKind = Literal["json", "markdown", "html", "junit"]
Kind = Literal["run", "shard", "replay", "labels"] | ReportKind

_OPENING_BYTES = 2**20
_RUN = r'\{\s*"evalfence_run"\s*:'
# The first two keys of the JSON of a verdict, several, a dry run, a replay, an experiment, a calibration and a recheck.
_JSON_KEYS = (
    ("suite", "verdict"),
    ("verdict", "suites"),
    ("dry_run", "(saved|suites)"),
    ("partial", "warnings"),
    ("cheapest_passing", "baseline"),
    ("split", "kappa"),
    ("judge", "outcome"),
)
_KINDS: dict[str, tuple[str, str]] = {  # what each is called, and how it begins
    "run": ("a stored run", _RUN),
    "shard": ("a shard", _RUN + r'.*?"partial":\s*"shard '),
    "replay": ("a replay", _RUN + r'.*?"partial":\s*"a replay '),
    "json": ("a JSON report", "|".join(rf'\{{\n  "{first}": [^\n]*\n  "{second}": ' for first, second in _JSON_KEYS)),
    "markdown": ("a Markdown report", r"### (?:[^\n]*\n\n\[//\]: # \(evalfence\)|(?:✅|❌|⚠️) [^\n]*`\n)"),
    "html": ("an HTML report", r"<!doctype html>.*? · evalfence</title>"),
    "junit": ("a JUnit report", r'<\?xml[^>]*>\s*<testsuites [^>]*name="evalfence"'),
    "labels": ("a file of labels", r'\s*\{(?=[^\n]*"output"\s*:)(?=[^\n]*"label"\s*:)'),
}
# These mean something to their readers even when they are empty, as `__init__.py` does.
_SOURCE_SUFFIXES = (".py", ".js", ".ts", ".yaml", ".yml", ".csv", ".tsv", ".jsonl")


def check_output(option: str, path: Path, kind: Kind, others: Mapping[str, Iterable[Path]]) -> None:
    """Refuses a path before any call is paid for. `others` holds the command's other files, by their option."""
    if is_stream(path):
        return
    for other, files in others.items():
        if any(same_file(path, file) for file in files):
            raise ConfigError(
                f"{option} and {other} both name {path}. Nothing was changed. Give {option} another name."
            )
    _check_replaceable(path, kind)
    check_writable(path)


def write_output(path: Path, kind: Kind, content: str | Iterable[bytes]) -> None:
    """Writes the file, unless something else has come to stand there while the command ran."""
    _check_replaceable(path, kind)
    write_atomically(path, content)


def holds(path: Path, kind: Kind) -> bool:
    """Whether the file is an output of that kind."""
    if is_stream(path):
        return False
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return False
    _, beginning = _KINDS[kind]
    return re.match(beginning, opening.replace("\r\n", "\n"), re.DOTALL) is not None


def same_file(one: Path, other: Path) -> bool:
    """Whether two paths lead to one file, which need not exist yet."""
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _check_replaceable(path: Path, kind: Kind) -> None:
    if is_stream(path) or not os.path.exists(path) or holds(path, kind):  # noqa: PTH110 (a long name is no error)
        return
    is_source = path.resolve().suffix in _SOURCE_SUFFIXES and kind != "labels"
    if path.stat().st_size == 0 and not is_source:  # as `mktemp` makes it
        return
    name, _ = _KINDS[kind]
    raise ConfigError(
        f"{path} is there already, and is not {name} from evalfence, so it was not replaced. "
        "Give another name, or delete the file if you no longer need it."
    )
