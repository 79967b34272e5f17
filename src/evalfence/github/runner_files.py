"""Talking to the runner: step outputs, the job summary and log commands."""

import sys
from collections.abc import Mapping
from pathlib import Path
from secrets import token_hex
from typing import Literal

from evalfence.errors import CannotEvaluate

# Past this size the runner drops the whole summary.
MAX_SUMMARY_BYTES = 2**20
# The runner masks secrets before it measures, and `***` can be longer than a short one.
SUMMARY_SLACK_BYTES = 4096
CUT_NOTE = b"\n\n(Cut here, at GitHub's size limit for a summary.)\n"

DATA_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
PROPERTY_ESCAPES = {**DATA_ESCAPES, ":": "%3A", ",": "%2C"}


def set_outputs(environment: Mapping[str, str], outputs: Mapping[str, str]) -> None:
    delimiter = token_hex(16)
    text = "".join(f"{name}<<{delimiter}\n{value}\n{delimiter}\n" for name, value in outputs.items())
    _append(environment, "GITHUB_OUTPUT", text.encode(errors="replace"))


def add_summary(environment: Mapping[str, str], markdown: str) -> None:
    """Adds to the job's summary. What does not fit beside the step's earlier summaries is cut."""
    path = Path(environment.get("GITHUB_STEP_SUMMARY", ""))
    room = MAX_SUMMARY_BYTES - SUMMARY_SLACK_BYTES - (path.stat().st_size if path.is_file() else 0)
    content = f"{markdown}\n\n".encode(errors="replace")
    if room <= 0:
        return
    if len(content) > room:
        content = content[:room].decode(errors="ignore").encode() + CUT_NOTE
    _append(environment, "GITHUB_STEP_SUMMARY", content)


def annotate(
    level: Literal["error", "warning", "notice"],
    message: str,
    *,
    title: str | None = None,
    file: str | None = None,
    line: int | None = None,
) -> None:
    """Prints an annotation. `file` is relative to the repository. The runner shows ten of each level for a step."""
    given = {"title": title, "file": file, "line": line}
    properties = ",".join(f"{key}={_escape(str(value), PROPERTY_ESCAPES)}" for key, value in given.items() if value)
    command = f"{level} {properties}".rstrip(" ")
    sys.stderr.flush()
    print(f"::{command}::{_escape(message, DATA_ESCAPES)}".encode(errors="replace").decode(), flush=True)


def _escape(text: str, escapes: dict[str, str]) -> str:
    return text.translate(str.maketrans(escapes))


def _append(environment: Mapping[str, str], variable: str, content: bytes) -> None:
    path = environment.get(variable)
    if not path:
        return  # a runner without the file shows none, and the exit code is still the verdict
    try:
        with Path(path).open("ab") as file:
            file.write(content)
    except OSError as error:
        raise CannotEvaluate(f"{path} ({variable}): cannot be written ({error.strerror}).") from None
