"""What started this job, from the runner's environment and the event's payload."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evalfence.errors import ConfigError
from evalfence.files.text import read_bytes
from evalfence.github.resources import PullRequest, WorkflowRun, login_of

QUEUE_BRANCH = re.compile(r"gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+")


@dataclass(frozen=True)
class Event:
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
    pull_request: PullRequest | None
    triggering_run: WorkflowRun | None
    """The run that set off a `workflow_run`."""

    @property
    def run_url(self) -> str:
        return self.url_of(self.run_id)

    def url_of(self, run_id: int) -> str:
        return f"{self.server_url}/{self.repository}/actions/runs/{run_id}"

    def artifacts_url(self, run_id: int) -> str:
        return f"{self.url_of(run_id)}#artifacts"

    @property
    def branch(self) -> str | None:
        """None for a tag, and for a pull request's merge ref."""
        return _branch(self.ref) if self.ref.startswith("refs/heads/") else None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        def variable(name: str) -> str:
            if value := environment.get(f"GITHUB_{name}"):
                return value
            raise ConfigError(
                f"GITHUB_{name} is not set, so this is not a GitHub Actions job. Use `evalfence check` here."
            )

        name, path, repository = variable("EVENT_NAME"), variable("EVENT_PATH"), variable("REPOSITORY")
        try:
            payload = json.loads(read_bytes(Path(path), path))
            return cls(
                name=name,
                action=payload.get("action"),
                repository=repository,
                sha=variable("SHA"),
                ref=variable("REF"),
                run_id=int(variable("RUN_ID")),
                run_attempt=int(environment.get("GITHUB_RUN_ATTEMPT") or 1),
                workflow_path=environment.get("GITHUB_WORKFLOW_REF", "").split("/", 2)[-1].partition("@")[0] or None,
                server_url=variable("SERVER_URL").rstrip("/"),
                api_url=variable("API_URL").rstrip("/"),
                workspace=Path(variable("WORKSPACE")),
                actor=environment.get("GITHUB_ACTOR") or login_of(payload, "sender"),
                label=(payload.get("label") or {}).get("name"),
                deleted=payload.get("deleted", False),
                pull_request=_pull_request(name, payload),
                triggering_run=WorkflowRun.from_json(payload["workflow_run"]) if name == "workflow_run" else None,
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ConfigError(
                f"{path}: not a `{name}` event as GitHub writes it ({type(error).__name__}: {error}). "
                "Check that no earlier step changes this file or the GITHUB_ variables."
            ) from None


def _pull_request(event: str, payload: dict[str, Any]) -> PullRequest | None:
    if event in ("pull_request", "pull_request_target"):
        return PullRequest.from_json(payload["pull_request"])
    if event != "merge_group":
        return None
    group = payload["merge_group"]
    branch = _branch(group["head_ref"])
    # The queue's branch name is the only place that gives the number.
    if not (queued := QUEUE_BRANCH.fullmatch(branch)):
        raise ValueError(f"`{branch}` names no pull request")
    return PullRequest(int(queued[1]), group["head_sha"], branch, _branch(group["base_ref"]), group["base_sha"])


def _branch(ref: str) -> str:
    return ref.removeprefix("refs/heads/")
