"""Each kind of result in each of its formats. This is where a view meets a format.

Every command prints to the terminal, and most print a verdict. Any other view or format is imported where it is used.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from evalfence.files.outputs import ReportKind, write_output
from evalfence.records.structs import to_plain
from evalfence.report.data.summary import as_json, calibration_summary, experiment_summary, summary
from evalfence.report.document import Document
from evalfence.report.formats import terminal as terminal_format
from evalfence.report.views.check import run_document, verdict_document, verdict_page
from evalfence.report.views.verdict import Setting, View

if TYPE_CHECKING:
    from evalfence.calibration.result import CalibrationResult
    from evalfence.calibration.sentinel import Recheck
    from evalfence.gate.experiment import Experiment
    from evalfence.report.views.doctor import Sections
    from evalfence.report.views.replay import Replay

Renderers = Mapping[str, Callable[[], str]]  # by format; only those that are asked for run


def write_reports(renderers: Renderers, paths: Mapping[ReportKind, Path]) -> None:
    for name, path in paths.items():
        write_output(path, name, renderers[name]())


def verdict_reports(view: View) -> Renderers:
    def junit() -> str:
        from evalfence.report.data.junit import junit

        return junit(view)

    return {
        "json": lambda: as_json(summary(view.verdict)),
        "markdown": lambda: markdown(view),
        "html": lambda: _html(verdict_page(view)),
        "junit": junit,
    }


def markdown(view: View) -> str:
    from evalfence.report.formats.markdown import comment

    return comment(verdict_document(view))


def terminal(view: View) -> str:
    return terminal_format.render(verdict_document(view))


def recorded(view: View, out: Path | None) -> str:
    return terminal_format.render(run_document(view, out))


def experiment_reports(experiment: "Experiment", setting: Setting) -> Renderers:
    from evalfence.report.views.experiment import experiment_document, experiment_page

    return {
        "json": lambda: as_json(experiment_summary(experiment)),
        "markdown": lambda: _markdown(experiment_document(experiment, setting)),
        "html": lambda: _html(experiment_page(experiment, setting)),
    }


def experiment_terminal(experiment: "Experiment", setting: Setting) -> str:
    from evalfence.report.views.experiment import experiment_document

    return terminal_format.render(experiment_document(experiment, setting), rows=500)


def calibration_reports(result: "CalibrationResult") -> Renderers:
    from evalfence.report.views.calibration import calibration_document

    return _reports(calibration_document(result), calibration_summary(result))


def calibration_terminal(result: "CalibrationResult") -> str:
    from evalfence.report.views.calibration import calibration_document

    return terminal_format.render(calibration_document(result))


def recheck_reports(recheck: "Recheck") -> Renderers:
    from evalfence.report.views.calibration import recheck_document

    return _reports(recheck_document(recheck), to_plain(recheck))


def recheck_markdown(recheck: "Recheck") -> str:
    return recheck_reports(recheck)["markdown"]()


def recheck_terminal(recheck: "Recheck") -> str:
    from evalfence.report.views.calibration import recheck_document

    return terminal_format.render(recheck_document(recheck))


def replay_terminal(replay: "Replay") -> str:
    from evalfence.report.views.replay import replay_document

    return terminal_format.render(replay_document(replay))


def doctor_terminal(sections: "Sections") -> str:
    from evalfence.report.views.doctor import doctor_document

    return terminal_format.render(doctor_document(sections))


def _reports(document: Document, data: object) -> Renderers:
    return {
        "json": lambda: as_json(data),
        "markdown": lambda: _markdown(document),
        "html": lambda: _html(document),
    }


def _markdown(document: Document) -> str:
    from evalfence.report.formats.markdown import render

    return render(document)


def _html(document: Document) -> str:
    from evalfence.report.formats.html import render

    return render(document)
