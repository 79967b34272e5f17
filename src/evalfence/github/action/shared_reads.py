"""The repository as the suites of one step see it: what one has read, the next need not ask GitHub for."""

from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any, TypeVar, cast

from github.CommitStatus import CommitStatus
from github.IssueEvent import IssueEvent
from github.PullRequest import PullRequest
from github.WorkflowRun import WorkflowRun

from evalfence.github.repository import Repository

T = TypeVar("T")
_SHARED_RUNS = 100  # one page


class SharedReads(Repository):
    """A suite's first read of something takes an earlier suite's reply. Any further one is sent, so waits end."""

    def __init__(self, api_url: str, name: str, token: str) -> None:
        super().__init__(api_url, name, token)
        self._earlier: dict[Hashable, Any] = {}
        self._current: dict[Hashable, Any] = {}

    def next_suite(self) -> None:
        self._earlier |= self._current
        self._current = {}

    def forget(self) -> None:
        """Makes every read from here on a fresh one."""
        self._earlier = {}
        self._current = {}

    def parents(self, sha: str) -> list[str]:
        return self._shared(super().parents, sha)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self._shared(super().is_ancestor, older, newer)

    def run(self, run_id: int) -> WorkflowRun:
        return self._shared(super().run, run_id)

    def runs(self, workflow_path: str | None = None, **filters: str | None) -> Iterator[WorkflowRun]:
        newest = self._shared(self._newest_runs, workflow_path, **filters)
        yield from newest
        if len(newest) == _SHARED_RUNS:
            yield from islice(super().runs(workflow_path, **filters), _SHARED_RUNS, None)

    def pull_request(self, number: int) -> PullRequest:
        return self._shared(super().pull_request, number)

    def pull_requests_of(self, sha: str) -> list[PullRequest]:
        return self._shared(super().pull_requests_of, sha)

    def labels(self, number: int) -> list[str]:
        return self._shared(super().labels, number)

    def issue_events(self, number: int) -> list[IssueEvent]:
        return self._shared(super().issue_events, number)

    def can_write(self, login: str) -> bool:
        return self._shared(super().can_write, login)

    def all_statuses(self, sha: str) -> list[CommitStatus]:
        return self._shared(super().all_statuses, sha)

    def _newest_runs(self, workflow_path: str | None, **filters: str | None) -> list[WorkflowRun]:
        return list(islice(super().runs(workflow_path, **filters), _SHARED_RUNS))

    def _shared(self, read: Callable[..., T], *arguments: Hashable, **named: Hashable) -> T:
        key = (read.__name__, arguments, frozenset(named.items()))
        if key in self._earlier:
            self._current[key] = self._earlier.pop(key)
        else:
            self._current[key] = read(*arguments, **named)
        return cast(T, self._current[key])
