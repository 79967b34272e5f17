"""Comments for pull requests whose own job may not. Their artifact is a stranger's data, and decides nothing."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evalfence.gate.verdict import Decision, Row, Verdict
from evalfence.github.action.acceptance import current_labelling, how_to_accept, may_accept
from evalfence.github.action.findings import (
    ReportedAllow,
    ReportedBlock,
    ReportedError,
    ReportedWarning,
    UncheckedJudges,
    UntrustedReport,
)
from evalfence.github.action.job import Job
from evalfence.github.action.memory import own_statuses, recall
from evalfence.github.action.outcome import REPORT_FILES, report_name
from evalfence.github.action.result import Gated, Result, Said
from evalfence.github.resources import DEPENDABOT, PullRequest, WorkflowRun
from evalfence.records.findings import Finding
from evalfence.records.run import Trust

_MAX_ARTIFACT_BYTES = 64 * 2**20  # it holds the HTML report too
_MAX_REPORT_BYTES = 16 * 2**20
_REASONS = {"allow": ReportedAllow, "block": ReportedBlock, "error": ReportedError}
_WITHHELD = "Its report says more, in words that may quote a case."
_Share = Annotated[float, Field(ge=0, le=1)]


class _Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    cases: int = Field(ge=0, le=10**9)
    candidate: _Share | None
    baseline: _Share | None
    change: float | None = Field(ge=-1, le=1)
    margin: _Share | None
    rule: str | None = Field(max_length=20)


class _Judge(BaseModel):
    name: str
    trust: Trust


class _Finding(BaseModel):
    sentence: str
    text: str


class _Report(BaseModel):
    verdict: Decision
    reasons: list[str] = Field(min_length=1)
    warnings: list[str]
    findings: list[_Finding] = Field(default_factory=list)
    accepted_by: str | None
    overall: _Row
    categories: dict[str, _Row]
    judges: list[_Judge] = Field(default_factory=list)
    tag: str | None = Field(pattern=r"^[0-9a-f ]{1,40}$")
    quiet: bool
    remembered: bool


def comment_for(job: Job, run: WorkflowRun) -> Result:
    if run.event != "pull_request" or not (run.fork or _is_silenced_dependabot(job, run)):
        return Said("That run could comment for itself.")
    artifacts = job.repository.run_artifacts(run.id, report_name(job))
    if not artifacts or not (pull := _pull_request(job, run)):
        return Said("That run left no report, or its pull request has moved on.")
    content = job.downloader.download(artifacts[0], REPORT_FILES["json"], _MAX_ARTIFACT_BYTES, _MAX_REPORT_BYTES)
    try:
        report = _Report.model_validate_json(content)
    except ValidationError:
        return Said("That run's report cannot be read, so there is no comment.")
    # A report that claims to repeat a dispatch's verdict is believed only as far as the status bears it out.
    memory = recall(job, [pull.head_sha], lambda tag: tag == report.tag) if report.remembered else None
    verdict = memory.verdict(job.suite_name) if memory else _as_reported(job, report)
    if report.accepted_by and (labelling := current_labelling(job, pull.number)) and may_accept(job, labelling):
        verdict = verdict.accepted(labelling.by or "")
    setting = job.setting(accept_with=how_to_accept(job))
    setting = replace(setting, full_report=job.event.artifacts_url(run.id), side="This PR")
    tag = memory.tag if memory else None  # so that no trusted verdict is ever restated over a stranger's figures
    return Gated(verdict, setting, pull, tag, report.quiet, memory is not None, sets_status=False, exit_code=0)


def _is_silenced_dependabot(job: Job, run: WorkflowRun) -> bool:
    """`permissions` can give its job a token that writes, and then it has told more than a companion could."""
    return run.actor == DEPENDABOT and not own_statuses(job, run.head_sha)


def _as_reported(job: Job, report: _Report) -> Verdict:
    sentences = {finding.text: finding.sentence for finding in report.findings}
    reason = _REASONS["block" if report.accepted_by else report.verdict]
    findings: list[Finding] = [reason(sentences.get(text, _WITHHELD), detail=text) for text in report.reasons]
    findings.append(UntrustedReport())
    if unchecked := [judge.name for judge in report.judges if judge.trust == "unchecked"]:
        findings.append(UncheckedJudges(unchecked))
    findings += [ReportedWarning(sentences.get(text, _WITHHELD), detail=text) for text in report.warnings]
    verdict = Verdict(job.suite_name, findings)
    verdict.overall = Row(**report.overall.model_dump())
    verdict.categories = {name: Row(**row.model_dump()) for name, row in report.categories.items()}
    return verdict


def _pull_request(job: Job, run: WorkflowRun) -> PullRequest | None:
    """From GitHub's own record of the run. A number in the artifact could name any pull request."""
    owner = (run.head_repository or "").partition("/")[0]
    pulls = job.repository.open_pull_requests(owner, run.head_branch or "") if owner else []
    return next((pull for pull in pulls if pull.head_sha == run.head_sha), None)
