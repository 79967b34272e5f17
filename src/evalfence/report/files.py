"""Writes a result in each format that was asked for."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from evalfence.files.text import write_atomically
from evalfence.gate.experiment import Experiment
from evalfence.report.experiment import experiment_markdown, experiment_summary
from evalfence.report.html.pages import experiment_html, verdict_html
from evalfence.report.junit import junit
from evalfence.report.markdown import markdown
from evalfence.report.summary import summary
from evalfence.report.view import Setting, View

Renderers = Mapping[str, Callable[[], str]]


def as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def verdict_reports(view: View) -> Renderers:
    return {
        "json": lambda: as_json(summary(view.verdict)),
        "markdown": lambda: markdown(view),
        "html": lambda: verdict_html(view),
        "junit": lambda: junit(view),
    }


def experiment_reports(experiment: Experiment, setting: Setting) -> Renderers:
    return {
        "json": lambda: as_json(experiment_summary(experiment)),
        "markdown": lambda: experiment_markdown(experiment, setting),
        "html": lambda: experiment_html(experiment, setting),
    }


def write_reports(renderers: Renderers, paths: Mapping[str, Path]) -> None:
    for name, path in paths.items():
        write_atomically(path, renderers[name]())
