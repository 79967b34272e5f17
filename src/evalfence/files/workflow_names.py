"""A workflow's schedule has a file of its own, which is known by its name."""

import posixpath
import re


def schedule_workflow(path: str) -> str:
    """The file that holds a workflow's schedule: `evals-schedule.yml` for `evals.yml`."""
    stem, extension = posixpath.splitext(path)
    return f"{stem}-schedule{extension}"


def gate_workflow(path: str) -> str:
    """The workflow whose schedule this file holds or, for any other, the file itself."""
    return re.sub(r"-schedule(\.ya?ml)$", r"\1", path)
