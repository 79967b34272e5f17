"""A flow's result as files, so that uploading and publishing can be steps of their own."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from evalfence.errors import CannotEvaluate
from evalfence.files.run_file import save_run
from evalfence.files.text import write_atomically
from evalfence.gate.experiment import Experiment
from evalfence.gate.verdict import Verdict
from evalfence.github.action.baselines import RUN_FILE
from evalfence.github.action.job import Job
from evalfence.github.action.memory import context, describe
from evalfence.github.action.result import Gated, Result, Said
from evalfence.github.artifacts import artifact_name
from evalfence.github.resources import State
from evalfence.report.experiment import experiment_terminal
from evalfence.report.files import Renderers, as_json, experiment_reports, verdict_reports
from evalfence.report.markdown import markdown
from evalfence.report.summary import summary
from evalfence.report.terminal import terminal
from evalfence.report.text import one_line
from evalfence.report.view import View

REPORT_FILES = {"json": "verdict.json", "markdown": "comment.md", "html": "report.html"}
_ANNOTATED_CASES = 9  # the runner shows ten errors of a step, and one is the verdict
_STATES: dict[str, State] = {"allow": "success", "block": "failure", "error": "error"}


@dataclass
class Annotation:
    level: Literal["error", "warning", "notice"]
    message: str
    title: str | None = None
    file: str | None = None
    line: int | None = None


@dataclass
class Comment:
    number: int
    head_sha: str
    text: str
    only_if_present: bool
    tag: str | None  # names the content that it is about
    restates: bool  # if the comment there is about the same content, only its opening changes


@dataclass
class CommitStatus:
    sha: str
    context: str
    state: State
    description: str
    url: str


@dataclass
class Outcome:
    exit_code: int
    log: str
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    annotations: list[Annotation] = field(default_factory=list)
    comment: Comment | None = None
    status: CommitStatus | None = None
    rerun: int | None = None
    artifacts: dict[str, str] = field(default_factory=dict)  # folder to artifact name
    run_needed: bool = False
    started: int = 0  # orders the comments of runs that overlap

    def save(self, folder: Path) -> None:
        write_atomically(folder / "outcome.json", TypeAdapter(Outcome).dump_json(self))

    @staticmethod
    def load(folder: Path) -> "Outcome":
        if not (folder / "outcome.json").exists():
            raise CannotEvaluate("The evaluation did not finish, so there is no verdict. Re-run the job.")
        return TypeAdapter(Outcome).validate_json((folder / "outcome.json").read_bytes())


def report_name(job: Job) -> str:
    return artifact_name("evalfence-report", job.config_path)


def stage(job: Job, result: Result) -> Outcome:
    if isinstance(result, Experiment):
        reports = experiment_reports(result, job.setting())
        cheapest = result.cheapest()
        outcome = Outcome(result.exit_code, experiment_terminal(result, job.setting()), reports["markdown"]())
        outcome.outputs["cheapest"] = cheapest.name if cheapest else ""
        _stage_reports(job, outcome, reports)
        return outcome
    outcome = (
        Outcome(result.exit_code, result.message, result.summary) if isinstance(result, Said) else _gated(job, result)
    )
    if result.upload:
        save_run(result.upload.run, job.folder / "run" / RUN_FILE)
        outcome.artifacts["run"], outcome.run_needed = result.upload.name, result.upload.needed
    return outcome


def _gated(job: Job, result: Gated) -> Outcome:
    verdict = replace(result.verdict, findings=[*result.verdict.findings, *job.notes])
    pull = result.pull
    view = View(verdict, result.setting)
    text = markdown(view)
    outcome = Outcome(verdict.exit_code if result.exit_code is None else result.exit_code, terminal(view), text)
    outcome.outputs, outcome.rerun = _outputs(verdict), result.rerun
    if outcome.exit_code:
        outcome.annotations = _annotations(view)
    if pull and job.event.name != "merge_group":
        outcome.comment = Comment(pull.number, pull.head_sha, text, result.quiet, result.tag, result.remembered)
    if result.sets_status:
        state = "success" if result.setting.report_only else _STATES[verdict.verdict]
        sha, name = pull.head_sha if pull else job.event.sha, context(job.suite_name, recording=pull is None)
        url = result.setting.full_report or job.event.run_url
        outcome.status = CommitStatus(sha, name, state, describe(view, result.tag), url)
    if job.event.name != "workflow_run" and not job.inputs.shard:
        told = {"tag": result.tag, "quiet": result.quiet, "remembered": result.remembered}
        reports = {**verdict_reports(view), "markdown": lambda: text, "json": lambda: as_json(summary(verdict) | told)}
        _stage_reports(job, outcome, reports)
    return outcome


def _stage_reports(job: Job, outcome: Outcome, reports: Renderers) -> None:
    for name, render in reports.items():
        if name in REPORT_FILES:
            write_atomically(job.folder / "report" / REPORT_FILES[name], render())
    outcome.artifacts["report"] = report_name(job)


def _outputs(verdict: Verdict) -> dict[str, str]:
    scores = summary(verdict)
    figures = {"score": "candidate", "baseline-score": "baseline", "change": "change", "margin": "margin"}
    return {
        "verdict": verdict.verdict,
        **{name: "" if (value := scores["overall"][key]) is None else f"{value:.4g}" for name, key in figures.items()},
        "scores": json.dumps({name: row["candidate"] for name, row in scores["categories"].items()}),
    }


def _annotations(view: View) -> list[Annotation]:
    level: Literal["error", "warning"] = "warning" if view.setting.report_only else "error"
    notes = [Annotation(level, view.reasons[0], f"evalfence: {view.title}")]
    for case in [case for _, cases in view.foremost for case in cases][:_ANNOTATED_CASES]:
        facts, why = case.after.case, f" {one_line(case.reason, 500)}" if view.setting.case_text else ""
        notes.append(
            Annotation(level, f"Passed {case.passed}.{why}", f"Case {one_line(facts.id, 80)}", facts.file, facts.line)
        )
    return notes
