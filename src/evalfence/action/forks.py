"""Pull requests whose own job has no keys: a maintainer's dispatch evaluates them, and their job adopts that."""

from contextlib import ExitStack
from pathlib import Path

from evalfence.action.acceptance import apply_label
from evalfence.action.base import BaseSide
from evalfence.action.job import Job
from evalfence.action.memory import Memory, recall
from evalfence.action.result import Gated
from evalfence.config.suite import Suite, load_suite
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.gate.decide import crashed_throughout
from evalfence.gate.verdict import Verdict, named
from evalfence.github.resources import PullRequest
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check
from evalfence.pipeline.git import git
from evalfence.records.names import fingerprint

_PLAIN_MODES = {"000000", "100644", "100755"}
_REMEDY = "Review the change, then push it to a branch of this repository."


def without_secrets(verdict: Verdict, pull: PullRequest) -> Verdict:
    advice = (
        "This pull request changes the suite, and its job gets no model keys, as none from a fork or Dependabot does. "
        f"A maintainer can run the gate for it by dispatching the workflow with `pull-request: {pull.number}`."
    )
    if verdict.verdict == "error" or (verdict.candidate and crashed_throughout(verdict.candidate.cases)):
        return Verdict(verdict.suite, "error", [advice, *verdict.reasons])
    if verdict.verdict == "block":
        verdict.warnings.insert(0, "This job had no secrets. If the target needs any, that may be why cases fail.")
    return verdict


def _tag(pull: PullRequest, base: BaseSide) -> list[str]:
    content = base.identity.fingerprint if base.identity else None
    return [fingerprint(pull.head_sha, pull.base_branch)[:8], fingerprint(content)[:8], base.commit[:12]]


def adoptable(job: Job, pull: PullRequest, base: BaseSide) -> Memory | None:
    """A re-run keeps its old merge commit, so a verdict against a later commit of the base serves too."""
    head, content, _ = _tag(pull, base)

    def fits(tag: str) -> bool:
        parts = tag.split()
        if len(parts) != 3 or parts[0] != head:
            return False
        return parts[1] == content or job.repository.compare(base.commit, parts[2]).is_ancestor

    return recall(job, [pull.head_sha], fits)


def gate_by_dispatch(job: Job, pull: PullRequest) -> Gated:
    if not pull.open or not (commit := job.repository.branch_commit(pull.base_branch)):
        raise ConfigError(f"Pull request {pull.number} is closed, so there is nothing to gate.")
    with ExitStack() as stack:
        tree = stack.enter_context(job.fetched(commit))
        trusted = load_suite(tree / job.config_path, job.env)
        job.suite_name = trusted.settings.name
        base = BaseSide(job, pull, commit, stack)
        tag = " ".join(_tag(pull, base))
        if memory := recall(job, [pull.head_sha], tag.__eq__):
            verdict = memory.verdict(job.suite_name)
        else:
            suite = _with_their_data(job, pull, trusted, commit)
            options = job.options(tree)
            options.apart_from = job.root
            verdict = wait_for(check(suite, base.resolve(suite, has_secrets=True), options))
    setting = job.setting(commit, apply_label(job, pull, verdict, memory))
    runs = job.repository.runs(job.workflow, head_sha=pull.head_sha, event="pull_request")
    waiting = next((run.id for run in runs if run.completed), None) if verdict.verdict != "error" else None
    return Gated(verdict, setting, pull, tag, remembered=memory is not None, rerun=waiting)


def _with_their_data(job: Job, pull: PullRequest, trusted: Suite, commit: str) -> Suite:
    """The base's checkout, with the pull request's prompts and cases and nothing else of it."""
    tree = trusted.project.root
    merged, changed = _changes(job, pull, tree, commit)
    _refuse_code(changed, trusted, known_only=True)
    # Loading runs no code. It shows which files are prompts and cases, new ones included.
    git(tree, "checkout", "--quiet", "--detach", merged)
    try:
        theirs = load_suite(trusted.config, job.env)
    finally:
        git(tree, "checkout", "--quiet", "--detach", commit)
    theirs.project.dependencies = trusted.project.dependencies | theirs.project.dependencies
    _refuse_code(changed, theirs, known_only=not trusted.opaque)
    new = [grader for key, grader in theirs.grading.graders.items() if key not in trusted.grading.graders]
    if risky := sorted({grader.title for grader in new if grader.calls_a_model or grader.type == "python"}):
        raise ConfigError(f"Its cases add graders that run code or call a model: {named(risky)}. {_REMEDY}")
    if data := [name for name in changed if name in theirs.project.dependencies]:
        git(tree, "--literal-pathspecs", "restore", f"--source={merged}", "--staged", "--worktree", "--", *data)
    return load_suite(trusted.config, job.env)


def _changes(job: Job, pull: PullRequest, tree: Path, commit: str) -> tuple[str, list[str]]:
    try:
        job.fetch(tree, f"refs/pull/{pull.number}/merge")
    except CannotEvaluate:
        raise CannotEvaluate(f"Pull request {pull.number} has no merge commit. Resolve its conflicts.") from None
    merged = git(tree, "rev-parse", "FETCH_HEAD").decode().strip()
    if job.repository.parents(merged) != [commit, pull.head_sha]:
        raise CannotEvaluate(f"GitHub is still merging the latest commits of pull request {pull.number}. Try again.")
    fields = git(tree, "diff-tree", "-r", "-z", "--no-renames", commit, merged).decode(errors="replace").split("\0")
    modes = {name: entry.split()[1] for entry, name in zip(fields[::2], fields[1::2], strict=False)}
    if links := sorted(name for name, mode in modes.items() if mode not in _PLAIN_MODES):
        raise ConfigError(f"It changes links or submodules, which could lead anywhere: {named(links)}. {_REMEDY}")
    return merged, sorted(modes)


def _refuse_code(changed: list[str], suite: Suite, known_only: bool) -> None:
    """Unless `known_only`, any file that is no prompt or case file may be read by the suite's code."""
    roles = {name: dependency.role for name, dependency in suite.project.dependencies.items()}
    unknown = "prompt" if known_only else "code"
    if code := [name for name in changed if roles.get(name, unknown) in ("config", "code")]:
        raise ConfigError(
            f"It changes config or code that the suite depends on, and only prompts and cases are taken from a "
            f"pull request that has no keys: {named(code)}. {_REMEDY}"
        )
