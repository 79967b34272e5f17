"""Where a run, an artifact or a pull request came from. What GitHub does not say counts as a fork."""

from github.Artifact import Artifact
from github.GithubException import IncompletableObject
from github.NamedUser import NamedUser
from github.Organization import Organization
from github.PullRequest import PullRequest
from github.Repository import Repository
from github.WorkflowRun import WorkflowRun

DEPENDABOT = "dependabot[bot]"
ACTIONS_BOT = "github-actions[bot]"


def login_of(user: NamedUser | Organization | None) -> str | None:
    """The user's login, or None for a deleted account."""
    return user.login if user else None


def full_name_of(repository: Repository | None) -> str | None:
    """The repository's `owner/name`, or None for a deleted fork."""
    return repository.full_name if repository else None


def workflow_path(run: WorkflowRun) -> str:
    """The run's workflow file, such as `.github/workflows/evals.yml`, without the ref that can follow it."""
    return run.path.partition("@")[0]


def is_fork_run(run: WorkflowRun) -> bool:
    return _is_fork(run.head_repository, run.repository)


def is_fork_pull(pull: PullRequest) -> bool:
    return _is_fork(pull.head.repo, pull.base.repo)


def is_from_branch(artifact: Artifact, branch: str) -> bool:
    """Whether a run on this branch of the repository itself uploaded the artifact."""
    run = artifact.workflow_run
    if run is None:
        return False
    try:
        is_ours = run.head_repository_id is not None and run.head_repository_id == run.repository_id
        return is_ours and run.head_branch == branch
    except IncompletableObject:  # each of these fields is optional
        return False


def _is_fork(head: Repository | None, base: Repository) -> bool:
    return full_name_of(head) != base.full_name
