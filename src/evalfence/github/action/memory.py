"""Recalls verdicts from commit statuses, so that a job cannot be run again until it passes by luck."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from github.CommitStatus import CommitStatus
from msgspec import Struct

from evalfence.gate.verdict import Verdict
from evalfence.github.action.findings import RememberedAllow, RememberedBlock
from evalfence.github.action.status import Payload, payload_in, reason_in, status_context
from evalfence.github.repository import Repository
from evalfence.records.findings import Finding

# Each commit costs a request. Those that have no verdict are passed over, up to the second limit.
_MOST_VERDICTS = 3
_MOST_COMMITS = 10


class Remembered(Struct, frozen=True):
    """A verdict that an earlier run left in a commit status."""

    payload: Payload
    reason: str
    commit: str  # where it was found
    run_id: int | None  # the workflow run that gave it

    def finding(self) -> Finding:
        return RememberedBlock(self.reason) if self.payload.blocked else RememberedAllow(self.reason)

    def verdict(self, suite: str) -> Verdict:
        """The verdict as it was before anyone accepted it."""
        return Verdict(suite, [self.finding()], broken_unlisted=self.payload.broken)


class Memory:
    """The statuses of one suite: those of its pull requests or, with `recording`, those of its pushes."""

    def __init__(self, repository: Repository, suite: str, recording: bool = False) -> None:
        self._repository = repository
        self._context = status_context(suite, recording)

    def statuses(self, commit: str) -> list[CommitStatus]:
        """Those that we set on the commit, newest first. Anyone with write access can set one under any name."""
        statuses = self._repository.statuses(commit, self._context)
        return [status for status in statuses if self._repository.is_us(status.creator)]

    def latest(self, commit: str) -> Remembered | None:
        """The commit's newest verdict, whatever it is about."""
        return self.recall_where([commit], lambda _: True)

    def recall(self, commits: Iterable[str], content_key: str | None) -> Remembered | None:
        """The verdict on this content, from the first commit that has one."""
        return self.recall_where(commits, lambda key: key == content_key)

    def recall_where(self, commits: Iterable[str], fits: Callable[[str], bool]) -> Remembered | None:
        """The newest verdict whose content key fits, from the first commit that has one."""
        commits_with_verdicts = 0
        for commit in islice(commits, _MOST_COMMITS):
            statuses = [status for status in self.statuses(commit) if status.state != "error"]
            verdicts = _read(statuses, commit)
            for verdict in verdicts:
                if fits(verdict.payload.content_key):
                    return _strictest(verdict, verdicts)
            if statuses:
                commits_with_verdicts += 1
            if commits_with_verdicts == _MOST_VERDICTS:
                break
        return None


def _read(statuses: Iterable[CommitStatus], commit: str) -> list[Remembered]:
    """The verdicts in the statuses. One with no payload that this release can read has none, so the gate runs again."""
    verdicts = []
    for status in statuses:
        payload = payload_in(status.description or "")
        if payload:
            verdicts.append(Remembered(payload, reason_in(status.description), commit, _run_id(status)))
    return verdicts


def _run_id(status: CommitStatus) -> int | None:
    match = re.search(r"/actions/runs/(\d+)", status.target_url or "")
    return int(match[1]) if match else None


def _strictest(newest: Remembered, verdicts: Iterable[Remembered]) -> Remembered:
    """The newest block on the same content, if there is one. Of two runs at once, the luckier must not win."""
    for verdict in verdicts:
        if verdict.payload.blocked and verdict.payload.content_key == newest.payload.content_key:
            return verdict
    return newest
