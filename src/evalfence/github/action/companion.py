"""Comments for pull requests whose own job may not. Their artifact is a stranger's data, and decides nothing."""

from typing import Annotated

from github.WorkflowRun import WorkflowRun
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evalfence.gate.verdict import Decision, Row, Verdict
from evalfence.github.action.acceptance import Acceptance
from evalfence.github.action.findings import (
    ReportedAllow,
    ReportedBlock,
    ReportedError,
    ReportedWarning,
    UncheckedJudges,
    UntrustedReport,
)
from evalfence.github.action.memory import Memory
from evalfence.github.action.publication import REPORT_FILES, report_name
from evalfence.github.action.result import GateResult, Message
from evalfence.github.action.step import Step
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.event import Proposal
from evalfence.github.provenance import DEPENDABOT, is_fork_run, login_of
from evalfence.github.repository import Repository
from evalfence.records.findings import Finding
from evalfence.records.run import Trust

_MAX_ARTIFACT_BYTES = 64 * 2**20  # it holds the HTML report too
_MAX_REPORT_BYTES = 16 * 2**20
_REASONS = {"allow": ReportedAllow, "block": ReportedBlock, "error": ReportedError}
_WITHHELD = "The job's report says more, which is left out here because it may quote a case."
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


class _Moved(BaseModel):
    kind: str


class _Report(BaseModel):
    verdict: Decision
    reasons: list[str] = Field(min_length=1)
    warnings: list[str]
    findings: list[_Finding] = Field(default_factory=list)
    accepted_by: str | None
    overall: _Row
    categories: dict[str, _Row]
    judges: list[_Judge] = Field(default_factory=list)
    moved: list[_Moved] = Field(default_factory=list)
    content_key: str | None = Field(alias="tag", max_length=40)
    quiet: bool
    remembered: bool


def comment_for(step: Step, suite_file: SuiteFile, run: WorkflowRun) -> GateResult | Message:
    """The flow for `workflow_run`: comments with the report that `run` uploaded."""
    repository = step.repository
    memory = Memory(repository, suite_file.name)
    if not _could_not_comment(run, memory):
        return Message("There is nothing to do, because the run that started this one was allowed to comment itself.")
    artifacts = repository.run_artifacts(run.id, report_name(suite_file.path))
    proposal = _proposal_of(run, repository) if artifacts else None
    if proposal is None:
        return Message("There is no comment, because the pull request's job left no report, or is not its latest.")
    content = repository.downloader.download(artifacts[0], REPORT_FILES["json"], _MAX_ARTIFACT_BYTES, _MAX_REPORT_BYTES)
    try:
        report = _Report.model_validate_json(content)
    except ValidationError:
        return Message("There is no comment, because the report of the pull request's job cannot be read.")
    # A report that claims to repeat a dispatch's verdict is believed only as far as the status bears it out.
    remembered = memory.recall([proposal.head_sha], report.content_key) if report.remembered else None
    verdict = remembered.verdict(suite_file.name) if remembered else _as_reported(suite_file.name, report)
    acceptance = Acceptance(step.inputs.accept_label, step.event, repository, step.history, memory)
    accepter = acceptance.labelled_by(proposal.number) if report.accepted_by else None
    if accepter:
        verdict = verdict.accepted(accepter)
    return GateResult(
        verdict,
        proposal,
        # A stranger's figures get no key, so that no trusted verdict is ever restated over them.
        content_key=remembered.payload.content_key if remembered else None,
        accept_with=acceptance.instruction,
        report_run=run.id,
        quiet=report.quiet,
        remembered=remembered is not None,
        sets_status=False,
        exit_code=0,
    )


def _could_not_comment(run: WorkflowRun, memory: Memory) -> bool:
    if run.event != "pull_request":
        return False
    if is_fork_run(run):
        return True
    # `permissions` can give Dependabot's job a token that writes, and then it has set a status.
    return login_of(run.actor) == DEPENDABOT and not memory.statuses(run.head_sha)


def _as_reported(suite: str, report: _Report) -> Verdict:
    sentences = {finding.text: finding.sentence for finding in report.findings}
    reason = _REASONS["block" if report.accepted_by else report.verdict]
    findings: list[Finding] = [reason(sentences.get(text, _WITHHELD), detail=text) for text in report.reasons]
    findings.append(UntrustedReport())
    unchecked = [judge.name for judge in report.judges if judge.trust == "unchecked"]
    if unchecked:
        findings.append(UncheckedJudges(unchecked))
    findings += [ReportedWarning(sentences.get(text, _WITHHELD), detail=text) for text in report.warnings]
    categories = {name: Row(**row.model_dump()) for name, row in report.categories.items()}
    overall = Row(**report.overall.model_dump())
    broken = sum(moved.kind == "broke" for moved in report.moved)
    return Verdict(suite, findings, overall=overall, categories=categories, broken_unlisted=broken)


def _proposal_of(run: WorkflowRun, repository: Repository) -> Proposal | None:
    """The run's pull request, from GitHub's own record. A number in the artifact could name any pull request."""
    if not run.head_repository:  # a deleted fork
        return None
    owner, _, _ = run.head_repository.full_name.partition("/")
    for pull in repository.open_pull_requests(owner, run.head_branch or ""):
        if pull.head.sha == run.head_sha:
            return Proposal.of(pull)
    return None
