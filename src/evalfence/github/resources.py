"""The parts of GitHub's objects that evalfence uses, read from REST replies and event payloads alike."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

DEPENDABOT = "dependabot[bot]"
ACTIONS_BOT = "github-actions[bot]"

State = Literal["error", "failure", "pending", "success"]


@dataclass(frozen=True)
class PullRequest:
    number: int
    head_sha: str
    """Where a status belongs. In a merge queue, the group's commit."""
    head_branch: str
    base_branch: str
    base_sha: str
    """As GitHub reports it, which can lag. The true base is the merge commit's first parent."""
    fork: bool = False
    dependabot: bool = False
    open: bool = True
    merged: bool = False
    merge_sha: str | None = None
    """The test merge commit, which can lag too; after the merge, the commit that landed."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        head, base = data["head"], data["base"]
        return cls(
            number=data["number"],
            head_sha=head["sha"],
            head_branch=head["ref"],
            base_branch=base["ref"],
            base_sha=base["sha"],
            fork=_is_foreign(_identity(head, "repo"), _identity(base, "repo")),
            dependabot=login_of(data, "user") == DEPENDABOT,
            open=data.get("state") != "closed",
            merged=bool(data.get("merged_at")),
            merge_sha=data.get("merge_commit_sha"),
        )


@dataclass(frozen=True)
class WorkflowRun:
    id: int
    event: str
    path: str
    """The workflow's file, such as `.github/workflows/evals.yml`."""
    head_sha: str
    head_branch: str | None
    head_repository: str | None
    fork: bool
    status: str | None
    conclusion: str | None
    actor: str | None
    created_at: datetime
    """When its first attempt was set off."""

    @property
    def completed(self) -> bool:
        return self.status == "completed"

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            id=data["id"],
            event=data["event"],
            path=data["path"].partition("@")[0],
            head_sha=data["head_sha"],
            head_branch=data.get("head_branch"),
            head_repository=_part(data, "head_repository").get("full_name"),
            fork=_is_foreign(_identity(data, "head_repository"), _identity(data, "repository")),
            status=data.get("status"),
            conclusion=data.get("conclusion"),
            actor=login_of(data, "actor"),
            created_at=datetime.fromisoformat(data["created_at"]),
        )


@dataclass(frozen=True)
class Artifact:
    id: int
    name: str
    size: int
    expired: bool
    digest: str | None
    run_id: int | None
    head_branch: str | None
    fork: bool
    """Also true where GitHub does not say which repository the run's code came from."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        run = _part(data, "workflow_run")
        return cls(
            id=data["id"],
            name=data["name"],
            size=data["size_in_bytes"],
            expired=data["expired"],
            digest=data.get("digest"),
            run_id=run.get("id"),
            head_branch=run.get("head_branch"),
            fork=_is_foreign(run.get("head_repository_id"), run.get("repository_id")),
        )


@dataclass(frozen=True)
class Status:
    context: str
    state: State
    description: str
    target_url: str | None
    creator: str | None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            context=data["context"],
            state=data["state"],
            description=data.get("description") or "",
            target_url=data.get("target_url"),
            creator=login_of(data, "creator"),
        )


@dataclass(frozen=True)
class Labelling:
    by: str | None
    at: datetime


def login_of(data: dict[str, Any], key: str) -> str | None:
    """None for a deleted account."""
    return _part(data, key).get("login")


def _part(data: dict[str, Any], key: str) -> dict[str, Any]:
    return data.get(key) or {}


def _identity(data: dict[str, Any], key: str) -> object:
    repository = _part(data, key)
    return repository.get("id") or repository.get("full_name")


def _is_foreign(head_repository: object, repository: object) -> bool:
    # A deleted fork is null.
    return head_repository is None or head_repository != repository
