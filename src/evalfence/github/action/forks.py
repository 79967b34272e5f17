"""Pull requests whose own job has no keys: a maintainer's dispatch evaluates them, and their job adopts that."""

from collections.abc import Mapping
from typing import Self

from github.PullRequest import PullRequest
from msgspec import Struct

from evalfence.clients.secret_values import secrets_in
from evalfence.clients.secrets import user_environment
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.gate.findings.scores import TargetFailed
from evalfence.gate.verdict import Verdict
from evalfence.github.action.acceptance import Acceptance
from evalfence.github.action.failures import failed
from evalfence.github.action.findings import BadDispatch, NeedsDispatch, NoRunToAdopt, NoSecrets, Unrelated
from evalfence.github.action.fork_data import REMEDY, refuse_read_files, with_fork_data
from evalfence.github.action.inputs import Inputs
from evalfence.github.action.memory import Memory, Remembered
from evalfence.github.action.result import GateResult
from evalfence.github.action.sources import BaseCheckout, resolver_for
from evalfence.github.action.step import Step
from evalfence.github.action.store import ArtifactStore
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.event import Event, Proposal
from evalfence.github.provenance import DEPENDABOT, is_fork_pull, login_of
from evalfence.github.repository import Repository
from evalfence.pipeline.baseline.source import BaseSuite
from evalfence.pipeline.baseline.tree import BaseTree
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check
from evalfence.pipeline.reuse import reasons_to_skip, untouched_since
from evalfence.pipeline.session import new_run
from evalfence.records.names import fingerprint
from evalfence.records.structs import replace
from evalfence.suite.load import Suite, load_suite


class DispatchKey(Struct, frozen=True):
    """The content key of a dispatch's verdict. It has parts, since the job that adopts it may have an older base."""

    question: str  # the pull request's head, and the inputs that bear on the verdict
    base_files: str
    base_commit: str

    @classmethod
    def of(cls, proposal: Proposal, inputs: Inputs, base_commit: str, base: BaseSuite) -> Self:
        question = fingerprint(proposal.head_sha, proposal.base_branch, inputs.compare_with, inputs.trials)
        return cls(question[:8], fingerprint(base.files)[:8], base_commit)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        parts = text.split(".")
        return cls(*parts) if len(parts) == 3 else None

    def __str__(self) -> str:
        return f"{self.question}.{self.base_files}.{self.base_commit[:12]}"


def has_secrets(event: Event, env: Mapping[str, str]) -> bool:
    """Whether the job has its keys. Dependabot's has only its own secrets, and GitHub leaves the others blank."""
    if event.proposal and event.proposal.fork:
        return False
    if event.actor != DEPENDABOT:
        return True
    has_key = False
    for name, value in user_environment(env).items():
        if name.startswith(("GITHUB_", "RUNNER_")):
            continue
        if not value:
            return False
        if secrets_in(name, value, ()):
            has_key = True
    return has_key


def without_secrets(verdict: Verdict, proposal: Proposal) -> Verdict:
    """Adds what the job's lack of keys means for its verdict."""
    if verdict.verdict == "error" or any(isinstance(finding, TargetFailed) for finding in verdict.findings):
        return Verdict(verdict.suite, [NeedsDispatch(proposal.number), *verdict.deciding()])
    if verdict.verdict == "block":
        return replace(verdict, findings=[NoSecrets(), *verdict.findings])
    return verdict


def dispatched_verdict(
    memory: Memory, repository: Repository, proposal: Proposal, wanted: DispatchKey
) -> Remembered | None:
    """The verdict that a dispatch left for the pull request's own job."""

    def fits(text: str) -> bool:
        key = DispatchKey.parse(text)
        if key is None or key.question != wanted.question:
            return False
        # A re-run keeps its old merge commit, so a verdict against a later commit of the base serves too.
        return key.base_files == wanted.base_files or repository.is_ancestor(wanted.base_commit, key.base_commit)

    return memory.recall_where([proposal.head_sha], fits)


def gate_by_dispatch(step: Step, suite_file: SuiteFile, pull: PullRequest) -> GateResult:
    """The flow for a maintainer's dispatch: gates the pull request's prompts and cases with the base's code."""
    mistake = _mistake_in_dispatch(pull, step.inputs)
    if mistake:
        # That says nothing about the pull request, which keeps its status and comment.
        verdict = Verdict(suite_file.name, [BadDispatch(mistake)])
        return GateResult(verdict, sets_status=False, exit_code=ConfigError.exit_code)
    proposal = Proposal.of(pull)
    base, merged = _test_merge(step.repository, pull)
    with step.workspace.fetched(base) as tree:
        trusted = load_suite(tree / suite_file.path, step.app.variables)
        # The workspace may hold another branch, so from here on even a failure goes under the base's name.
        suite_file = replace(suite_file, name=trusted.settings.name)
        try:
            return _gate(step, suite_file, proposal, trusted, base, merged)
        except Exception as error:
            return failed(step, suite_file.name, proposal, error)


def _mistake_in_dispatch(pull: PullRequest, inputs: Inputs) -> str | None:
    if pull.state == "closed":
        return f"Pull request {pull.number} is closed, so there is nothing to gate."
    if not (is_fork_pull(pull) or login_of(pull.user) == DEPENDABOT):
        return f"Pull request {pull.number} needs no dispatch, because its own job has the keys. Re-run that job."
    if inputs.compare_with:
        return f"The workflow for forks always compares with the base branch, so it takes no `compare-with`. {REMEDY}"
    return None


def _test_merge(repository: Repository, pull: PullRequest) -> tuple[str, str]:
    """The base commit, and GitHub's merge of the head onto it. That may lag, but only along the base branch."""
    merged = pull.merge_commit_sha
    parents = repository.parents(merged) if merged else []
    if merged and parents[1:] == [pull.head.sha]:
        base = parents[0]
        tip = repository.branch_commit(pull.base.ref)
        if tip and (tip == base or repository.is_ancestor(base, tip)):
            return base, merged
    raise CannotEvaluate(
        f"GitHub has not merged the latest commit of pull request {pull.number}. Resolve any conflicts, and try again."
    )


def _gate(step: Step, suite_file: SuiteFile, proposal: Proposal, trusted: Suite, base: str, merged: str) -> GateResult:
    """Gates one suite of the dispatch. `trusted` is loaded from `base`, and `merged` is the pull request on top."""
    inputs = step.inputs
    store = ArtifactStore(step.repository, step.history, step.event, suite_file, proposal.base_branch)
    memory = Memory(step.repository, suite_file.name)
    checkout = BaseCheckout(step.workspace, step.app, suite_file, base, has_secrets=True)
    with resolver_for(step, store, proposal, checkout) as resolver:
        content_key = str(DispatchKey.of(proposal, inputs, base, resolver.base_suite))
        remembered = memory.recall([proposal.head_sha], content_key)
        if remembered:
            verdict = remembered.verdict(suite_file.name)
        else:
            tree = trusted.project.root
            step.workspace.fetch(tree, merged)
            suite = with_fork_data(trusted, base, merged, step.app.variables, bool(inputs.requirements))
            recorded = resolver.recorded_run if resolver.is_recorded else None
            if recorded and untouched_since(recorded, new_run(suite), suite, files_only=True):
                refuse_read_files(recorded, suite, base, merged)
                verdict = Verdict(suite_file.name, reasons_to_skip(Unrelated(), suite, recorded))
                return GateResult(verdict, proposal, base_commit=base, quiet=True)
            options = BaseTree(tree, step.workspace.root).ready(suite, step.app.prepare_base(tree))
            baseline = wait_for(resolver.resolve(suite))
            verdict = wait_for(check(suite, baseline, options))
            if verdict.candidate:
                refuse_read_files(verdict.candidate, suite, base, merged)
    acceptance = Acceptance(inputs.accept_label, step.event, step.repository, step.history, memory)
    verdict, accept_with = acceptance.apply(proposal, verdict, remembered)
    findings = [*verdict.findings, *store.refusals]
    rerun = None
    if verdict.verdict != "error":
        workflow = step.history.baseline_workflow
        rerun = _finished_run(step.repository, workflow, proposal)
        if rerun is None:
            findings.append(NoRunToAdopt(workflow))
    return GateResult(
        replace(verdict, findings=findings),
        proposal,
        content_key=content_key,
        base_commit=base,
        accept_with=accept_with,
        remembered=remembered is not None,
        rerun=rerun,
    )


def _finished_run(repository: Repository, workflow: str, proposal: Proposal) -> int | None:
    """The pull request's latest run that can be run again."""
    for run in repository.runs(workflow, head_sha=proposal.head_sha, event="pull_request"):
        if run.status == "completed":
            return run.id
    return None
