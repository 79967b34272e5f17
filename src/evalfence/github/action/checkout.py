"""Which commit the workspace holds, and checkouts of others."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.github.action.job import Job
from evalfence.github.resources import PullRequest
from evalfence.pipeline.git import ask, checked_out, git, head_commit, holds_whole, parents, scratch_repository


def check_checkout(job: Job) -> None:
    """A run of any other commit would be filed under this one, or compare the base with itself."""
    if not (commit := head_commit(job.root)):
        raise ConfigError(
            f"`{job.inputs.config}` is in no git checkout. Run actions/checkout first, and if that has a `path`, "
            "begin the `config` input with it."
        )
    if commit != job.event.sha:
        raise ConfigError(
            f"The workspace holds commit {commit[:7]}, but this event is for {job.event.sha[:7]}. "
            "Run actions/checkout first, with no `ref`."
        )


def merged_onto(job: Job, pull: PullRequest) -> str:
    """The base commit, once the workspace is known to hold what would merge. The payload's base can lag."""
    if job.event.name == "merge_group" or job.event.sha == pull.head_sha:
        # With no merge commit, the first parent would be an earlier push of this same pull request.
        check_checkout(job)
        return pull.base_sha
    if head_commit(job.root) != pull.head_sha:
        check_checkout(job)
        return parents(job.root, job.event.sha)[0]
    if not job.repository.is_ancestor(commit := job.repository.parents(job.event.sha)[0], pull.head_sha):
        raise ConfigError(
            f"The workspace holds the pull request's head, which is behind `{pull.base_branch}` and so is not what "
            "would merge. Run actions/checkout with no `ref`, or update the branch."
        )
    return commit


def tree_of(job: Job, commit: str) -> AbstractContextManager[Path]:
    """A checkout apart from the workspace. That is usually shallow, and then the commit is fetched."""
    return checked_out(job.root, commit) if holds_whole(job.root, commit) else fetched(job, commit)


@contextmanager
def fetched(job: Job, commit: str) -> Iterator[Path]:
    with scratch_repository() as tree:
        fetch(job, tree, commit)
        git(tree, "checkout", "--quiet", "--detach", commit)
        yield tree


def fetch(job: Job, tree: Path, commit: str) -> None:
    server, origin = job.event.server_url, ask(job.root, "remote", "get-url", "origin") or ""
    # An SSH remote's key is not ours to use.
    url = origin if origin.startswith(("http:", "https:", "file:", "/")) else f"{server}/{job.event.repository}"
    login = b64encode(f"x-access-token:{job.inputs.github_token}".encode()).decode()
    # Through the environment, so that the token reaches no file and no command line.
    # The empty value drops a header that the runner's own git settings hold: GitHub refuses two.
    credentials = {"GIT_CONFIG_COUNT": "2"}
    for index, header in enumerate(["", f"authorization: basic {login}"]):
        credentials |= {f"GIT_CONFIG_KEY_{index}": f"http.{server}/.extraheader", f"GIT_CONFIG_VALUE_{index}": header}
    arguments = ("fetch", "--quiet", "--no-tags", "--depth=1", "--end-of-options", url, commit)
    with suppress(CannotEvaluate):  # once more after a dropped connection
        git(tree, *arguments, env=credentials)
        return
    git(tree, *arguments, env=credentials)
