"""Pull requests whose own job has no keys: a maintainer's dispatch evaluates them, and their job adopts that."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.gate.findings.scores import TargetFailed
from evalfence.gate.verdict import Verdict
from evalfence.github.action.acceptance import apply_label
from evalfence.github.action.base import BaseSide
from evalfence.github.action.checkout import fetch, fetched
from evalfence.github.action.findings import BadDispatch, NeedsDispatch, NoRunToAdopt, NoSecrets
from evalfence.github.action.job import Job
from evalfence.github.action.memory import Memory, recall
from evalfence.github.action.result import Gated
from evalfence.github.resources import PullRequest
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check
from evalfence.pipeline.git import git
from evalfence.records.names import fingerprint
from evalfence.records.wording import named
from evalfence.suite.load import Suite, load_suite
from evalfence.targets.model import ModelTarget

_PLAIN_MODES = {"000000", "100644", "100755"}
_NOT_DATA = ("config", "code")
_REMEDY = "Review the change, then push it to a branch of this repository."


def without_secrets(verdict: Verdict, pull: PullRequest) -> Verdict:
    if verdict.verdict == "error" or any(isinstance(finding, TargetFailed) for finding in verdict.findings):
        return Verdict(verdict.suite, [NeedsDispatch(pull.number), *verdict.deciding()])
    if verdict.verdict == "block":
        return replace(verdict, findings=[NoSecrets(), *verdict.findings])
    return verdict


def _tag(job: Job, pull: PullRequest, base: BaseSide) -> list[str]:
    content = base.identity.fingerprint if base.identity else None
    question = fingerprint(pull.head_sha, pull.base_branch, job.inputs.compare_with, job.inputs.trials)
    return [question[:8], fingerprint(content)[:8], base.commit[:12]]


def adoptable(job: Job, pull: PullRequest, base: BaseSide) -> Memory | None:
    """A re-run keeps its old merge commit, so a verdict against a later commit of the base serves too."""
    head, content, _ = _tag(job, pull, base)

    def fits(tag: str) -> bool:
        parts = tag.split()
        if len(parts) != 3 or parts[0] != head:
            return False
        return parts[1] == content or job.repository.is_ancestor(base.commit, parts[2])

    return recall(job, [pull.head_sha], fits)


def gate_by_dispatch(job: Job, pull: PullRequest) -> Gated:
    if not pull.open:
        return _misdirected(job, f"Pull request {pull.number} is closed, so there is nothing to gate.")
    if not (pull.fork or pull.dependabot):
        return _misdirected(job, f"Pull request {pull.number} has keys in its own job. Re-run that job.")
    if job.inputs.compare_with:
        return _misdirected(job, f"A dispatch compares with the base branch, so it takes no `compare-with`. {_REMEDY}")
    commit, merged = _test_merge(job, pull)
    with ExitStack() as stack:
        tree = stack.enter_context(fetched(job, commit))
        trusted = load_suite(tree / job.config_path, job.env)
        job.suite_name = trusted.settings.name
        base = BaseSide(job, pull, commit, stack)
        tag = " ".join(_tag(job, pull, base))
        if memory := recall(job, [pull.head_sha], tag.__eq__):
            verdict = memory.verdict(job.suite_name)
        else:
            suite = _with_their_data(job, trusted, commit, merged)
            options = job.options(tree)
            options.apart_from = job.root
            verdict = wait_for(check(suite, base.resolve(suite, has_secrets=True), options))
    verdict, accept_with = apply_label(job, pull, verdict, memory)
    setting = job.setting(commit, accept_with)
    rerun = None if verdict.verdict == "error" else _own_run(job, pull)
    return Gated(verdict, setting, pull, tag, remembered=memory is not None, rerun=rerun)


def _misdirected(job: Job, message: str) -> Gated:
    """A slip in the dispatch says nothing about the pull request, which keeps its status and comment."""
    verdict = Verdict(job.suite_name, [BadDispatch(message)])
    return Gated(verdict, job.setting(), sets_status=False, exit_code=ConfigError.exit_code)


def _test_merge(job: Job, pull: PullRequest) -> tuple[str, str]:
    """The base commit, and GitHub's merge of the head onto it. That may lag, but only along the base branch."""
    repository, merged = job.repository, pull.merge_sha
    commit, *others = repository.parents(merged) if merged else [""]
    if merged and others == [pull.head_sha]:
        tip = repository.branch_commit(pull.base_branch)
        if tip and (tip == commit or repository.is_ancestor(commit, tip)):
            return commit, merged
    raise CannotEvaluate(
        f"GitHub has not merged the latest commit of pull request {pull.number}. Resolve any conflicts, and try again."
    )


def _own_run(job: Job, pull: PullRequest) -> int | None:
    runs = job.repository.runs(job.workflow, head_sha=pull.head_sha, event="pull_request")
    if run := next((run for run in runs if run.completed), None):
        return run.id
    job.notes.append(NoRunToAdopt(job.workflow))
    return None


def _with_their_data(job: Job, trusted: Suite, commit: str, merged: str) -> Suite:
    """The base's checkout, with the pull request's prompts and cases and nothing else of it."""
    tree, known = trusted.project.root, _roles(trusted)
    fetch(job, tree, merged)
    changed = _changes(tree, commit, merged)
    _refuse([name for name in changed if known.get(name) in _NOT_DATA])
    # Loading runs no code. It shows which files are prompts and cases, new ones included.
    git(tree, "checkout", "--quiet", "--detach", merged)
    try:
        roles = _roles(load_suite(trusted.config, job.env)) | known
    finally:
        git(tree, "checkout", "--quiet", "--detach", commit)
    if trusted.opaque:  # its code may read any file
        _refuse([name for name in changed if name not in roles])
    data = [name for name in changed if name in roles]
    _refuse([name for name in data if roles[name] in _NOT_DATA])
    if job.inputs.requirements or "code" in known.values() or not isinstance(trusted.target, ModelTarget):
        # A prompt can include any file, so a new one proves nothing: that code might import it.
        kinds = {("cases", PurePosixPath(name).suffix) for name, role in known.items() if role == "cases"}
        _refuse([name for name in data if name not in known and (roles[name], PurePosixPath(name).suffix) not in kinds])
    if data:
        git(tree, "--literal-pathspecs", "restore", f"--source={merged}", "--staged", "--worktree", "--", *data)
    suite = load_suite(trusted.config, job.env)
    _refuse_new_graders(suite, trusted)
    return suite


def _roles(suite: Suite) -> dict[str, str]:
    return {name: dependency.role for name, dependency in suite.project.dependencies.items()}


def _refuse_new_graders(suite: Suite, trusted: Suite) -> None:
    """By all of their settings, since a grader's key leaves out some, such as the program that runs it."""
    known = [grader.model_dump() for grader in trusted.grading.graders.values()]
    new = [grader for grader in suite.grading.graders.values() if grader.model_dump() not in known]
    if risky := sorted({grader.title for grader in new if grader.calls_a_model or grader.type == "python"}):
        raise ConfigError(f"Its cases add graders that run code or call a model: {named(risky)}. {_REMEDY}")


def _changes(tree: Path, commit: str, merged: str) -> list[str]:
    fields = git(tree, "diff-tree", "-r", "-z", "--no-renames", commit, merged).decode(errors="replace").split("\0")
    modes = {name: entry.split()[1] for entry, name in zip(fields[::2], fields[1::2], strict=False)}
    if links := sorted(name for name, mode in modes.items() if mode not in _PLAIN_MODES):
        raise ConfigError(f"It changes links or submodules, which could lead anywhere: {named(links)}. {_REMEDY}")
    return sorted(modes)


def _refuse(code: list[str]) -> None:
    if code:
        raise ConfigError(
            "Only prompts and cases are taken from a pull request that has no keys, and this one changes files that "
            f"are, or could be, the suite's config or code: {named(code)}. {_REMEDY}"
        )
