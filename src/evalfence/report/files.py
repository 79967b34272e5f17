"""Writes a verdict in each format that was asked for."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from evalfence.files.text import write_atomically
from evalfence.report.markdown import markdown
from evalfence.report.summary import summary
from evalfence.report.view import View


def as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


FORMATS: dict[str, Callable[[View], str]] = {
    "json": lambda view: as_json(summary(view.verdict)),
    "markdown": markdown,
}


def write_reports(view: View, paths: Mapping[str, Path]) -> None:
    for name, path in paths.items():
        write_atomically(path, FORMATS[name](view))
