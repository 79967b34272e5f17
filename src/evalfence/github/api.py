"""One repository's REST API, in plain dataclasses. Each method is one request, or one for each page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from evalfence.github.errors import NotFound
from evalfence.github.resources import Artifact, Labelling, PullRequest, State, Status, WorkflowRun, login_of
from evalfence.github.rest import Purpose, Rest
from evalfence.github.retries import Retries

MAX_DESCRIPTION = 140

CONTENTS = "contents: read"
ACTIONS = "actions: read"
PULL_REQUESTS = "pull-requests: read"


class Repository:
    def __init__(self, api_url: str, name: str, token: str, retries: Retries | None = None) -> None:
        self.rest = Rest(api_url, name, token, retries or Retries())

    def parents(self, sha: str) -> list[str]:
        commit = self.rest.get(f"/git/commits/{_segment(sha)}", Purpose(f"read commit {sha}", CONTENTS))
        return [parent["sha"] for parent in commit["parents"]]

    def is_ancestor(self, older: str, newer: str) -> bool:
        """A commit is its own ancestor. One that is gone, or that shares no history, is no ancestor."""
        path = f"/compare/{_segment(older)}...{_segment(newer)}"
        found = self._find(path, Purpose(f"compare {older} with {newer}", CONTENTS), per_page=1)
        return found is not None and found["status"] in ("ahead", "identical")

    def branch_commit(self, branch: str) -> str | None:
        return self._commit_at(f"heads/{branch}")

    def tag_commit(self, tag: str) -> str | None:
        return self._commit_at(f"tags/{tag}")

    def latest_release_tag(self) -> str | None:
        release = self._find("/releases/latest", Purpose("find the latest release", CONTENTS))
        return release["tag_name"] if release else None

    def artifacts(self, name: str) -> Iterator[Artifact]:
        """From any run, forks and expired ones included. Newest first in practice, but not by promise."""
        listed = self.rest.pages("/actions/artifacts", Purpose("list artifacts", ACTIONS), "artifacts", name=name)
        return map(Artifact.from_json, listed)

    def run_artifacts(self, run_id: int, name: str | None = None) -> list[Artifact]:
        """Newest first: a re-run can leave two of one name."""
        purpose = Purpose(f"list the artifacts of run {run_id}", ACTIONS)
        listed = self.rest.pages(f"/actions/runs/{run_id}/artifacts", purpose, "artifacts", name=name)
        return sorted(map(Artifact.from_json, listed), key=lambda artifact: artifact.id, reverse=True)

    def run(self, run_id: int) -> WorkflowRun:
        purpose = Purpose(f"read run {run_id}", ACTIONS)
        return WorkflowRun.from_json(self.rest.get(f"/actions/runs/{run_id}", purpose))

    def runs(
        self,
        workflow_path: str | None = None,
        *,
        head_sha: str | None = None,
        branch: str | None = None,
        event: str | None = None,
    ) -> Iterator[WorkflowRun]:
        """Newest first, of one workflow or of all."""
        scope = f"/workflows/{_segment(PurePosixPath(workflow_path).name)}" if workflow_path else ""
        path, purpose = f"/actions{scope}/runs", Purpose("list workflow runs", ACTIONS)
        listed = self.rest.pages(path, purpose, "workflow_runs", head_sha=head_sha, branch=branch, event=event)
        with suppress(NotFound):  # a workflow that has never run
            # Trust hangs on the commit, so that is not left to the search.
            yield from (run for run in map(WorkflowRun.from_json, listed) if head_sha in (None, run.head_sha))

    def rerun(self, run_id: int) -> None:
        """Only a completed run can be run again."""
        path, purpose = f"/actions/runs/{run_id}/rerun", Purpose(f"re-run run {run_id}", "actions: write")
        self.rest.retries.run_once(
            lambda: self.rest.send_once("POST", path, purpose), took_effect=lambda: not self.run(run_id).completed
        )

    def pull_request(self, number: int) -> PullRequest:
        purpose = Purpose(f"read pull request {number}", PULL_REQUESTS)
        return PullRequest.from_json(self.rest.get(f"/pulls/{number}", purpose))

    def open_pull_requests(self, owner: str, branch: str) -> list[PullRequest]:
        """Those whose head is this branch of `owner`'s repository or fork."""
        purpose = Purpose("list pull requests", PULL_REQUESTS)
        listed = self.rest.pages("/pulls", purpose, state="open", head=f"{owner}:{branch}")
        return [PullRequest.from_json(each) for each in listed]

    def pull_requests_of(self, sha: str) -> list[PullRequest]:
        """The merged pull request that brought this commit in, or else the open ones that hold it."""
        purpose = Purpose(f"find the pull requests of {sha}", PULL_REQUESTS)
        return [PullRequest.from_json(each) for each in self.rest.pages(f"/commits/{_segment(sha)}/pulls", purpose)]

    def labels(self, number: int) -> list[str]:
        """As they are now: a re-run's payload has the old ones."""
        purpose = Purpose(f"read the labels of pull request {number}", PULL_REQUESTS)
        return [label["name"] for label in self.rest.pages(f"/issues/{number}/labels", purpose)]

    def last_labelling(self, number: int, label: str) -> Labelling | None:
        """Who last applied the label, whether or not it is still on. Label names ignore case."""
        purpose = Purpose(f"read the history of pull request {number}", PULL_REQUESTS)
        applied = [
            event
            for event in self.rest.pages(f"/issues/{number}/events", purpose)
            if event["event"] == "labeled" and event["label"]["name"].casefold() == label.casefold()
        ]
        if not applied:
            return None
        last = max(applied, key=lambda event: (event["created_at"], event["id"]))
        return Labelling(login_of(last, "actor"), datetime.fromisoformat(last["created_at"]))

    def can_write(self, login: str) -> bool:
        found = self._find(f"/collaborators/{_segment(login)}/permission", Purpose(f"read the role of {login}"))
        # `permission` folds triage into read, and maintain and custom roles into what they are built on.
        return found is not None and found["permission"] in ("admin", "write")

    def statuses(self, sha: str, context: str | None = None) -> Iterator[Status]:
        """Every status ever set on the commit, newest first. Contexts ignore case."""
        purpose = Purpose(f"read the statuses of {sha}", "statuses: read")
        for status in map(Status.from_json, self.rest.pages(f"/commits/{_segment(sha)}/statuses", purpose)):
            if context is None or status.context.casefold() == _storable(context).casefold():
                yield status

    def set_status(self, sha: str, context: str, state: State, description: str, target_url: str) -> None:
        description = _storable(description)
        if len(description) > MAX_DESCRIPTION:
            description = description[: MAX_DESCRIPTION - 1] + "…"
        body = {"context": _storable(context), "state": state, "description": description, "target_url": target_url}
        self.rest.send("POST", f"/statuses/{_segment(sha)}", Purpose("set a commit status", "statuses: write"), body)

    def _commit_at(self, ref: str) -> str | None:
        purpose = Purpose(f"look up refs/{ref}", CONTENTS)
        found = self._find(f"/git/ref/{quote(ref)}", purpose)
        while found and found["object"]["type"] == "tag":  # An annotated tag is an object of its own.
            found = self.rest.get(f"/git/tags/{found['object']['sha']}", purpose)
        return found["object"]["sha"] if found else None

    def _find(self, path: str, purpose: Purpose, **query: str | int) -> Any:
        try:
            return self.rest.get(path, purpose, **query)
        except NotFound:
            return None


def _segment(text: str) -> str:
    return quote(text, safe="")


def _storable(text: str) -> str:
    """GitHub refuses a status that holds a character above U+FFFF, as most emoji are."""
    return re.sub(r"[\ud800-\udfff\U00010000-\U0010ffff]", "\ufffd", text)
