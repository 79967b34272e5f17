"""What started this job, from the runner's environment and the event's payload."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from github import BadAttributeException, Github, GithubException
from github.PullRequest import PullRequest
from github.WorkflowRun import WorkflowRun
from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.text import read_bytes
from evalfence.github.provenance import full_name_of, is_fork_pull

QUEUE_BRANCH = re.compile(r"gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+")


class Proposal(Struct, frozen=True):
    """A change that asks to be merged: a pull request, or its entry in a merge queue."""

    number: int
    head_sha: str
    """Where a status belongs. In a merge queue, the group's commit."""
    head_branch: str
    base_branch: str
    base_sha: str
    """As GitHub reports it, which can lag. The true base is the merge commit's first parent."""
    head_repository: str | None = None
    """As `owner/name`. None in a merge queue, and for a deleted fork."""
    fork: bool = False
    draft: bool = False
    closed: bool = False
    merged: bool = False

    @classmethod
    def of(cls, pull: PullRequest) -> Self:
        return cls(
            number=pull.number,
            head_sha=pull.head.sha,
            head_branch=pull.head.ref,
            base_branch=pull.base.ref,
            base_sha=pull.base.sha,
            head_repository=full_name_of(pull.head.repo),
            fork=is_fork_pull(pull),
            draft=bool(pull.draft),
            closed=pull.state == "closed",
            merged=pull.merged_at is not None,
        )


class Event(Struct, frozen=True):
    name: str
    action: str | None
    repository: str
    sha: str
    ref: str
    run_id: int
    run_attempt: int
    workflow_path: str | None
    """None where the runner is too old to say."""
    server_url: str
    api_url: str
    workspace: Path
    actor: str | None
    label: str | None
    """The one that was added or removed."""
    deleted: bool
    """The push removed its branch or tag."""
    before: str | None
    """The commit that a push moved its branch on from. None for a new branch, and for a forced push."""
    retargeted: bool
    """The edit changed the pull request's base branch."""
    default_branch: str | None
    proposal: Proposal | None
    triggering_run: WorkflowRun | None
    """The run that set off a `workflow_run`."""

    def artifacts_url(self, run_id: int) -> str:
        return f"{self.server_url}/{self.repository}/actions/runs/{run_id}#artifacts"

    @property
    def branch(self) -> str | None:
        """The branch that the event is for: None for a tag, and for a pull request's merge ref."""
        return _branch(self.ref) if self.ref.startswith("refs/heads/") else None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        def variable(name: str) -> str:
            value = environment.get(f"GITHUB_{name}")
            if value:
                return value
            raise ConfigError(
                f"GITHUB_{name} is not set, so this is not a GitHub Actions job. Use `evalfence check` here."
            )

        name = variable("EVENT_NAME")
        path = variable("EVENT_PATH")
        try:
            payload = json.loads(read_bytes(Path(path), path))
            return cls(
                name=name,
                action=payload.get("action"),
                repository=variable("REPOSITORY"),
                sha=variable("SHA"),
                ref=variable("REF"),
                run_id=int(variable("RUN_ID")),
                run_attempt=int(environment.get("GITHUB_RUN_ATTEMPT") or 1),
                workflow_path=_workflow_path(environment.get("GITHUB_WORKFLOW_REF", "")),
                server_url=variable("SERVER_URL").rstrip("/"),
                api_url=variable("API_URL").rstrip("/"),
                workspace=Path(variable("WORKSPACE")),
                actor=environment.get("GITHUB_ACTOR") or (payload.get("sender") or {}).get("login"),
                label=(payload.get("label") or {}).get("name"),
                deleted=payload.get("deleted", False),
                before=_before(payload) if name == "push" else None,
                retargeted="base" in (payload.get("changes") or {}),
                default_branch=(payload.get("repository") or {}).get("default_branch"),
                proposal=_proposal(name, payload),
                triggering_run=_triggering_run(name, payload),
            )
        except (AttributeError, KeyError, TypeError, ValueError, BadAttributeException, GithubException) as error:
            raise ConfigError(
                f"{path}: not a `{name}` event as GitHub writes it ({type(error).__name__}: {error}). "
                "Check that no earlier step changes this file or the GITHUB_ variables."
            ) from None


def _workflow_path(workflow_ref: str) -> str | None:
    """The path in `owner/repository/path@ref`."""
    path_and_ref = workflow_ref.split("/", 2)[-1]
    return path_and_ref.partition("@")[0] or None


def _before(push: dict[str, Any]) -> str | None:
    before: str = push.get("before") or ""
    return before if before.strip("0") and not push.get("forced") else None


def _proposal(event: str, payload: dict[str, Any]) -> Proposal | None:
    if event in ("pull_request", "pull_request_target"):
        return Proposal.of(Github().create_from_raw_data(PullRequest, payload["pull_request"]))
    if event != "merge_group":
        return None
    group = payload["merge_group"]
    branch = _branch(group["head_ref"])
    # The queue's branch name is the only place that gives the number.
    queued = QUEUE_BRANCH.fullmatch(branch)
    if not queued:
        raise ValueError(f"`{branch}` names no pull request")
    return Proposal(int(queued[1]), group["head_sha"], branch, _branch(group["base_ref"]), group["base_sha"])


def _triggering_run(event: str, payload: dict[str, Any]) -> WorkflowRun | None:
    if event != "workflow_run":
        return None
    return Github().create_from_raw_data(WorkflowRun, payload["workflow_run"])


def _branch(ref: str) -> str:
    return ref.removeprefix("refs/heads/")
