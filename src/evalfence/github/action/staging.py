"""Renders a flow's result into a publication."""

import json
import shlex
from typing import Literal

from msgspec import Struct

from evalfence.files.project import DEFAULT_CONFIG
from evalfence.gate.experiment import Experiment
from evalfence.gate.verdict import Verdict
from evalfence.github.action.inputs import Inputs
from evalfence.github.action.publication import (
    REPORT_FILES,
    Annotation,
    Comment,
    Publication,
    Status,
    report_name,
)
from evalfence.github.action.result import FlowResult, GateResult, Message, Upload
from evalfence.github.action.status import Payload, describe, status_context
from evalfence.github.event import Event
from evalfence.github.repository import State
from evalfence.records.structs import replace
from evalfence.records.wording import short_name
from evalfence.report.data.summary import as_json, summary
from evalfence.report.render import (
    Renderers,
    experiment_reports,
    experiment_terminal,
    markdown,
    terminal,
    verdict_reports,
)
from evalfence.report.text import one_line
from evalfence.report.views.verdict import Setting, View

_ANNOTATED_CASES = 9  # the runner shows ten errors of a step, and one is the verdict
_STATES: dict[str, State] = {"allow": "success", "block": "failure", "error": "error"}
_OUTPUT_FIGURES = {"score": "candidate", "baseline-score": "baseline", "change": "change", "margin": "margin"}


class Staging(Struct, frozen=True):
    """Stages the results of one suite."""

    inputs: Inputs
    event: Event
    suite_path: str

    def stage(self, result: FlowResult) -> Publication:
        if isinstance(result, Message):
            return Publication(result.exit_code, result.text, result.summary, uploads=list(result.uploads))
        publication = self._experiment(result) if isinstance(result, Experiment) else self._verdict(result)
        if not publication.reports:
            return publication
        report = Upload(report_name(self.suite_path), publication.reports, self.inputs.retention_days)
        return replace(publication, uploads=[report, *publication.uploads])

    def _experiment(self, experiment: Experiment) -> Publication:
        setting = self._setting()
        reports = experiment_reports(experiment, setting)
        cheapest = experiment.cheapest()
        return Publication(
            exit_code=experiment.exit_code,
            log=experiment_terminal(experiment, setting),
            summary=reports["markdown"](),
            outputs={"cheapest": cheapest.name if cheapest else ""},
            reports=report_files(reports),
        )

    def _verdict(self, result: GateResult) -> Publication:
        view = View(result.verdict, self._setting_for(result))
        text = markdown(view)
        exit_code = result.verdict.exit_code if result.exit_code is None else result.exit_code
        reports = {}
        if self.event.name != "workflow_run" and not self.inputs.shard:
            reports = report_files(_reports(result, view, text))
        return Publication(
            exit_code=exit_code,
            log=terminal(view),
            summary=text,
            outputs=_outputs(result.verdict),
            annotations=_annotations(view) if exit_code else [],
            comment=self._comment(result, text),
            statuses=[self._status(result, view)] if result.sets_status else [],
            rerun=result.rerun,
            uploads=list(result.uploads),
            reports=reports,
            view=view,
        )

    def _setting(self) -> Setting:
        return Setting(
            full_report=self.event.artifacts_url(self.event.run_id),
            case_text=self.inputs.case_text,
            report_only=self.inputs.mode == "report",
            side="This commit",
        )

    def _setting_for(self, result: GateResult) -> Setting:
        return replace(
            self._setting(),
            command=self._command(result.base_commit) if result.base_commit else None,
            full_report=self.event.artifacts_url(result.report_run or self.event.run_id),
            accept_with=result.accept_with,
            side="This PR" if result.proposal else "This commit",
        )

    def _command(self, base_commit: str) -> str:
        """The command that repeats the check on a person's machine."""
        words = ["evalfence", "check"]
        if self.suite_path != DEFAULT_CONFIG:
            words += ["--config", self.suite_path]
        if self.inputs.trials:
            words += ["--trials", str(self.inputs.trials)]
        return shlex.join([*words, "--base", base_commit[:12]])

    def _comment(self, result: GateResult, text: str) -> Comment | None:
        if result.proposal is None or self.event.name == "merge_group" or not self.inputs.comment:
            return None
        return Comment(
            number=result.proposal.number,
            head_sha=result.proposal.head_sha,
            suite_path=self.suite_path,
            text=text,
            only_if_present=result.quiet,
            content_key=result.content_key,
            restates=result.remembered,
        )

    def _status(self, result: GateResult, view: View) -> Status:
        verdict = result.verdict
        return Status(
            sha=result.proposal.head_sha if result.proposal else self.event.sha,
            context=status_context(verdict.suite, recording=result.proposal is None),
            state="success" if self.inputs.mode == "report" else _STATES[verdict.verdict],
            description=describe(view.title, view.reasons[0], _payload(verdict, result.content_key)),
            url=self.event.artifacts_url(result.report_run or self.event.run_id),
        )


def report_files(reports: Renderers) -> dict[str, bytes]:
    """Renders the reports that the Action keeps, and gives them by file name."""
    return {file_name: reports[kind]().encode(errors="replace") for kind, file_name in REPORT_FILES.items()}


def _payload(verdict: Verdict, content_key: str | None) -> Payload | None:
    """What later runs may take from the status. An error is never kept."""
    if content_key is None or verdict.verdict == "error":
        return None
    blocked = verdict.verdict == "block" or verdict.accepted_by is not None
    return Payload(blocked, content_key, verdict.accepted_by, broken=0 if blocked else verdict.broken)


def _reports(result: GateResult, view: View, comment: str) -> Renderers:
    """The verdict's reports. Its JSON also holds what the companion needs to comment for a fork."""
    for_companion = {"tag": result.content_key, "quiet": result.quiet, "remembered": result.remembered}
    return {
        **verdict_reports(view),
        "markdown": lambda: comment,
        "json": lambda: as_json(summary(result.verdict) | for_companion),
    }


def _outputs(verdict: Verdict) -> dict[str, str]:
    scores = summary(verdict)
    outputs: dict[str, str] = {"verdict": verdict.verdict}
    for name, figure in _OUTPUT_FIGURES.items():
        value = scores["overall"][figure]
        outputs[name] = "" if value is None else f"{value:.4g}"
    outputs["scores"] = json.dumps({name: row["candidate"] for name, row in scores["categories"].items()})
    return outputs


def _annotations(view: View) -> list[Annotation]:
    level: Literal["error", "warning"] = "warning" if view.setting.report_only else "error"
    annotations = [Annotation(level, view.reasons[0], f"evalfence: {view.title}")]
    shown = [case for _, cases in view.foremost for case in cases]
    for moved in shown[:_ANNOTATED_CASES]:
        case = moved.after.case
        message = f"Passed {moved.passed}."
        if view.setting.case_text:
            message += f" {one_line(moved.reason, 500)}"
        annotations.append(
            Annotation(level, message, f"Case {one_line(short_name(case.id), 210)}", case.file, case.line)
        )
    return annotations
