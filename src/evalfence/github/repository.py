"""One repository on GitHub, through PyGithub, with retries and with errors that name the missing permission.

PyGithub's objects are lazy here: making one sends nothing, and reading an attribute that it lacks sends a request.
Each method takes one request, or one for each page, so callers read only attributes that its reply holds.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from http import HTTPStatus
from itertools import count
from json import JSONDecodeError
from pathlib import PurePosixPath
from typing import Literal, TypeVar

from github import Auth, Github, GithubException
from github.Artifact import Artifact
from github.CommitStatus import CommitStatus
from github.GithubObject import GithubObject, NotSet
from github.IssueComment import IssueComment
from github.IssueEvent import IssueEvent
from github.NamedUser import NamedUser
from github.Organization import Organization
from github.PaginatedList import PaginatedList
from github.PullRequest import PullRequest
from github.WorkflowRun import WorkflowRun
from msgspec import Struct

from evalfence.github.artifacts import Downloader
from evalfence.github.errors import GitHubError, NotFound, Unavailable
from evalfence.github.provenance import ACTIONS_BOT, login_of
from evalfence.github.retries import API_VERSION, TIMEOUT_SECONDS, USER_AGENT, Retries, no_answer, refusal

T = TypeVar("T")
Item = TypeVar("Item", bound=GithubObject)
State = Literal["error", "failure", "pending", "success"]

MAX_DESCRIPTION = 140
_PAGE_SIZE = 100

_CONTENTS = "contents: read"
_ACTIONS = "actions: read"
_PULL_REQUESTS = "pull-requests: read"
_COMMENTS = "pull-requests: write"


class _Purpose(Struct, frozen=True):
    """What a request does, and the line under `permissions:` that it takes. Both are for error messages."""

    doing: str
    needs: str | None = None


_COMMENTING = _Purpose("comment on the pull request", _COMMENTS)


class Repository:
    def __init__(self, api_url: str, name: str, token: str, retries: Retries | None = None) -> None:
        self._retries = retries or Retries()
        self.downloader = Downloader(api_url, name, token, self._retries)
        client = Github(
            auth=Auth.Token(token),
            base_url=api_url,
            user_agent=USER_AGENT,
            api_version=API_VERSION,
            timeout=TIMEOUT_SECONDS,
            per_page=_PAGE_SIZE,
            lazy=True,
            # PyGithub's own policy can post a comment twice, and does not repeat a reply that breaks off.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        self._repo = client.get_repo(name)

    def parents(self, sha: str) -> list[str]:
        commit = self._send(_Purpose(f"read commit {sha}", _CONTENTS), lambda: self._repo.get_git_commit(sha))
        return [parent.sha for parent in commit.parents]

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Whether `older` is `newer` or in its history. A commit that is gone is no ancestor."""
        comparison = self._repo.compare(older, newer, comparison_commits_per_page=1)
        status = self._find(_Purpose(f"compare {older} with {newer}", _CONTENTS), lambda: comparison.status)
        return status in ("ahead", "identical")

    def merge_base(self, one: str, other: str) -> str | None:
        """The latest commit that is in the history of both."""
        comparison = self._repo.compare(one, other, comparison_commits_per_page=1)
        return self._find(_Purpose(f"compare {one} with {other}", _CONTENTS), lambda: comparison.merge_base_commit.sha)

    def branch_commit(self, branch: str) -> str | None:
        return self._commit_at(f"heads/{branch}")

    def tag_commit(self, tag: str) -> str | None:
        return self._commit_at(f"tags/{tag}")

    def latest_release_tag(self) -> str | None:
        release = self._repo.get_latest_release()
        return self._find(_Purpose("find the latest release", _CONTENTS), lambda: release.tag_name)

    def artifact(self, artifact_id: int) -> Artifact:
        """Raises `NotFound` if it was deleted."""
        requester = self._repo.requester
        url = f"{self._repo.url}/actions/artifacts/{artifact_id}"
        purpose = _Purpose(f"read artifact {artifact_id}", _ACTIONS)
        headers, reply = self._send(purpose, lambda: requester.requestJsonAndCheck("GET", url))
        return Artifact(requester, headers, reply)

    def artifacts(self, name: str) -> Iterator[Artifact]:
        """The artifacts of this name from any run, forks' and expired ones included. GitHub promises no order."""
        return self._each(_Purpose("list artifacts", _ACTIONS), self._repo.get_artifacts(name))

    def run_artifacts(self, run_id: int, name: str | None = None) -> list[Artifact]:
        """A run's artifacts, newest first. A re-run can leave two of one name."""
        run = self._repo.get_workflow_run(run_id)
        # `run.get_artifacts()` would fetch the run first, and takes no name.
        query = {"name": name} if name else {}
        listed = PaginatedList(Artifact, run.requester, f"{run.url}/artifacts", query, list_item="artifacts")
        artifacts = self._each(_Purpose(f"list the artifacts of run {run_id}", _ACTIONS), listed)
        return sorted(artifacts, key=lambda artifact: artifact.id, reverse=True)

    def run(self, run_id: int) -> WorkflowRun:
        return self._send(_Purpose(f"read run {run_id}", _ACTIONS), self._repo.get_workflow_run(run_id).complete)

    def runs(
        self,
        workflow_path: str | None = None,
        *,
        head_sha: str | None = None,
        branch: str | None = None,
        event: str | None = None,
    ) -> Iterator[WorkflowRun]:
        """The runs of one workflow or of all, newest first."""
        given = {"head_sha": head_sha, "branch": branch, "event": event}
        filters = NotSet.remove_unset_items({name: value or NotSet for name, value in given.items()})
        if workflow_path:
            listed = self._repo.get_workflow(PurePosixPath(workflow_path).name).get_runs(**filters)
        else:
            listed = self._repo.get_workflow_runs(**filters)
        with suppress(NotFound):  # a workflow that has never run
            for run in self._each(_Purpose("list workflow runs", _ACTIONS), listed):
                # Trust hangs on the commit, so that is not left to the search.
                if head_sha is None or run.head_sha == head_sha:
                    yield run

    def rerun(self, run_id: int) -> None:
        """Starts a completed run again."""
        run = self._repo.get_workflow_run(run_id)
        self._send_once(
            _Purpose(f"re-run run {run_id}", "actions: write"),
            # `run.rerun()` would fetch the run first, and hides why GitHub refused.
            lambda: run.requester.requestJsonAndCheck("POST", f"{run.url}/rerun"),
            took_effect=lambda: self.run(run_id).status != "completed",
        )

    def pull_request(self, number: int) -> PullRequest:
        purpose = _Purpose(f"read pull request {number}", _PULL_REQUESTS)
        return self._send(purpose, self._repo.get_pull(number).complete)

    def open_pull_requests(self, owner: str, branch: str) -> list[PullRequest]:
        """The open pull requests whose head is this branch of `owner`'s repository or fork."""
        listed = self._repo.get_pulls(state="open", head=f"{owner}:{branch}")
        return list(self._each(_Purpose("list pull requests", _PULL_REQUESTS), listed))

    def pull_requests_of(self, sha: str) -> list[PullRequest]:
        """The merged pull request that brought this commit in, or else the open ones that hold it."""
        listed = self._repo.get_commit(sha).get_pulls()
        return list(self._each(_Purpose(f"find the pull requests of {sha}", _PULL_REQUESTS), listed))

    def labels(self, number: int) -> list[str]:
        """A pull request's labels as they are now. A re-run's payload has the old ones."""
        purpose = _Purpose(f"read the labels of pull request {number}", _PULL_REQUESTS)
        return [label.name for label in self._each(purpose, self._repo.get_issue(number).get_labels())]

    def issue_events(self, number: int) -> list[IssueEvent]:
        """What was done to a pull request, such as adding a label or changing its base. The newest is first."""
        purpose = _Purpose(f"read the history of pull request {number}", _PULL_REQUESTS)
        events = self._each(purpose, self._repo.get_issue(number).get_events())
        return sorted(events, key=lambda event: (event.created_at, event.id), reverse=True)

    def can_write(self, login: str) -> bool:
        purpose = _Purpose(f"read the role of {login}")
        # GitHub folds triage into read, and maintain and custom roles into what they are built on.
        return self._find(purpose, lambda: self._repo.get_collaborator_permission(login)) in ("admin", "write")

    def statuses(self, sha: str, context: str) -> list[CommitStatus]:
        """Every status ever set on the commit under this context, newest first. Contexts ignore case."""
        wanted = _storable(context).casefold()
        return [status for status in self.all_statuses(sha) if status.context.casefold() == wanted]

    def all_statuses(self, sha: str) -> list[CommitStatus]:
        purpose = _Purpose(f"read the statuses of {sha}", "statuses: read")
        return list(self._each(purpose, self._repo.get_commit(sha).get_statuses()))

    def set_status(self, sha: str, context: str, state: State, description: str, target_url: str) -> None:
        description = _storable(description)
        if len(description) > MAX_DESCRIPTION:
            description = description[: MAX_DESCRIPTION - 1] + "…"
        commit = self._repo.get_commit(sha)
        self._send(
            _Purpose("set a commit status", "statuses: write"),
            lambda: commit.create_status(state, target_url, description, _storable(context)),
        )

    def comments(self, number: int) -> Iterator[IssueComment]:
        """A pull request's comments, oldest first."""
        purpose = _Purpose("read the pull request's comments", _COMMENTS)
        return self._each(purpose, self._repo.get_issue(number).get_comments())

    def add_comment(self, number: int, body: str, is_there: Callable[[], bool]) -> None:
        """Posts a comment. After a lost answer, it is posted again only if `is_there` says no."""
        issue = self._repo.get_issue(number)
        self._send_once(_COMMENTING, lambda: issue.create_comment(body), took_effect=is_there)

    def edit_comment(self, comment: IssueComment, body: str) -> None:
        self._send(_COMMENTING, lambda: comment.edit(body))

    def delete_comment(self, comment: IssueComment) -> None:
        self._find(_COMMENTING, comment.delete)

    def is_us(self, author: NamedUser | Organization | None) -> bool:
        """Whether a comment's or a status's author is a workflow's own token, or the token in use."""
        login = login_of(author)
        return login == ACTIONS_BOT or login == self._own_login

    @cached_property
    def _own_login(self) -> str:
        """Whose token this is. GraphQL says so for any token, where `GET /user` refuses those of jobs and apps."""
        purpose = _Purpose("learn whose token this is")
        try:
            _, reply = self._send(purpose, lambda: self._repo.requester.graphql_query("{viewer{login}}", {}))
        except GitHubError as error:
            # PyGithub gives the status 400 to a query that GitHub took and then failed on.
            if isinstance(error, Unavailable) or error.status == HTTPStatus.BAD_REQUEST:
                raise
            return ACTIONS_BOT  # or a stranger's copy of our marker would cost the comment
        return str(reply["data"]["viewer"]["login"])

    def _commit_at(self, name: str) -> str | None:
        purpose = _Purpose(f"look up refs/{name}", _CONTENTS)
        ref = self._repo.get_git_ref(name)
        target = self._find(purpose, lambda: ref.object)
        while target and target.type == "tag":  # an annotated tag is an object of its own
            target = self._send(purpose, partial(self._repo.get_git_tag, target.sha)).object
        return target.sha if target else None

    def _send(self, purpose: _Purpose, request: Callable[[], T]) -> T:
        """Sends a request that does no harm if it takes effect twice."""
        return self._retries.run(partial(_explained, purpose, request))

    def _send_once(self, purpose: _Purpose, request: Callable[[], object], took_effect: Callable[[], bool]) -> None:
        self._retries.run_once(partial(_explained, purpose, request), took_effect)

    def _find(self, purpose: _Purpose, request: Callable[[], T]) -> T | None:
        """Sends a request, and gives None where GitHub has no such thing."""
        try:
            return self._send(purpose, request)
        except NotFound:
            return None

    def _each(self, purpose: _Purpose, listed: PaginatedList[Item]) -> Iterator[Item]:
        """Yields a list's items. It goes by index, so that a retry repeats only the page that failed."""
        for index in count():
            try:
                item = self._send(purpose, lambda: listed[index])  # noqa: B023
            except IndexError:
                return
            yield item


def _explained(purpose: _Purpose, request: Callable[[], T]) -> T:
    """Sends a request once, and turns a failure into an error that says what to do."""
    try:
        return request()
    except GithubException as error:
        reply = error.data if isinstance(error.data, dict) else {}
        message = ": ".join(str(reply[key]) for key in ("message", "errors") if reply.get(key))
        raise refusal(purpose.doing, purpose.needs, error.status, error.headers or {}, message) from None
    except (OSError, JSONDecodeError) as error:
        raise no_answer(purpose.doing, error) from None


def _storable(text: str) -> str:
    """Replaces the characters that GitHub refuses in a status: those above U+FFFF, as most emoji are."""
    return re.sub(r"[\ud800-\udfff\U00010000-\U0010ffff]", "\ufffd", text)
