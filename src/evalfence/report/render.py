"""Each kind of result in each of its formats. This is where a view meets a format."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

from evalfence.calibration.result import CalibrationResult
from evalfence.calibration.sentinel import Recheck
from evalfence.files.outputs import ReportKind, write_output
from evalfence.gate.experiment import Experiment
from evalfence.report.data.junit import junit
from evalfence.report.data.summary import as_json, calibration_summary, experiment_summary, summary
from evalfence.report.document import Document
from evalfence.report.formats import html as html_format
from evalfence.report.formats import markdown as markdown_format
from evalfence.report.formats import terminal as terminal_format
from evalfence.report.views.calibration import calibration_document, recheck_document
from evalfence.report.views.check import run_document, verdict_document, verdict_page
from evalfence.report.views.doctor import Sections, doctor_document
from evalfence.report.views.experiment import experiment_document, experiment_page
from evalfence.report.views.replay import Replay, replay_document
from evalfence.report.views.verdict import Setting, View

Renderers = Mapping[str, Callable[[], str]]  # by format; only those that are asked for run


def write_reports(renderers: Renderers, paths: Mapping[ReportKind, Path]) -> None:
    for name, path in paths.items():
        write_output(path, name, renderers[name]())


def verdict_reports(view: View) -> Renderers:
    return {
        "json": lambda: as_json(summary(view.verdict)),
        "markdown": lambda: markdown(view),
        "html": lambda: html_format.render(verdict_page(view)),
        "junit": lambda: junit(view),
    }


def experiment_reports(experiment: Experiment, setting: Setting) -> Renderers:
    return {
        "json": lambda: as_json(experiment_summary(experiment)),
        "markdown": lambda: markdown_format.render(experiment_document(experiment, setting)),
        "html": lambda: html_format.render(experiment_page(experiment, setting)),
    }


def calibration_reports(result: CalibrationResult) -> Renderers:
    return _reports(calibration_document(result), calibration_summary(result))


def recheck_reports(recheck: Recheck) -> Renderers:
    return _reports(recheck_document(recheck), asdict(recheck))


def _reports(document: Document, data: object) -> Renderers:
    return {
        "json": lambda: as_json(data),
        "markdown": lambda: markdown_format.render(document),
        "html": lambda: html_format.render(document),
    }


def markdown(view: View) -> str:
    return markdown_format.comment(verdict_document(view))


def recheck_markdown(recheck: Recheck) -> str:
    return markdown_format.render(recheck_document(recheck))


def terminal(view: View) -> str:
    return terminal_format.render(verdict_document(view))


def recorded(view: View, out: Path | None) -> str:
    return terminal_format.render(run_document(view, out))


def experiment_terminal(experiment: Experiment, setting: Setting) -> str:
    return terminal_format.render(experiment_document(experiment, setting), rows=500)


def calibration_terminal(result: CalibrationResult) -> str:
    return terminal_format.render(calibration_document(result))


def recheck_terminal(recheck: Recheck) -> str:
    return terminal_format.render(recheck_document(recheck))


def replay_terminal(replay: Replay) -> str:
    return terminal_format.render(replay_document(replay))


def doctor_terminal(sections: Sections) -> str:
    return terminal_format.render(doctor_document(sections))
