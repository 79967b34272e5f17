"""A verdict kept in the commit status, so that running a job again does not roll the dice again."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from evalfence.action.job import Job
from evalfence.gate.verdict import Verdict
from evalfence.github.api import MAX_DESCRIPTION
from evalfence.github.resources import ACTIONS_BOT, Status
from evalfence.report.text import one_line
from evalfence.report.view import View

_DESCRIPTION = re.compile(
    r"(?P<title>Allowed|Blocked|Would be blocked|Accepted by (?P<by>\S+)): (?P<reason>.*) \[(?P<tag>[\w ]+)\]"
)


def context(suite: str, recording: bool = False) -> str:
    """A push has its own, since a branch's commit can also be a pull request's head."""
    return f"evalfence / {suite}" + " (baseline)" * recording


def describe(view: View, tag: str | None) -> str:
    """`tag` names the content that the verdict is about."""
    ending = f" [{tag}]" if tag else ""
    text = f"{view.title}: {view.reasons[0]}".replace("`", "")
    # Brackets are ours alone, so that no name in the reason can pass for a tag.
    title, _, reason = text.partition(": ")
    return one_line(f"{title}: {reason.replace('[', '(').replace(']', ')')}", MAX_DESCRIPTION - len(ending)) + ending


@dataclass(frozen=True)
class Memory:
    blocked: bool
    accepted_by: str | None
    reason: str
    tag: str
    url: str | None
    since: datetime  # when this content first got its verdict

    def verdict(self, suite: str) -> Verdict:
        """As it was before anyone accepted it."""
        return Verdict(suite, "block" if self.blocked else "allow", [self.reason])


def recall(job: Job, commits: Iterable[str], fits: Callable[[str], bool], most: int = 1) -> Memory | None:
    """The verdict whose tag fits, from the first `most` commits that have any. An error is never kept."""
    for commit in commits:
        statuses = [status for status in job.repository.statuses(commit, context(job.suite_name)) if _ours(job, status)]
        verdicts = [(status, said) for status in statuses if (said := _DESCRIPTION.fullmatch(status.description))]
        if kept := [(status, said) for status, said in verdicts if fits(said["tag"])]:
            (_, said), (first, _) = kept[0], kept[-1]
            return Memory(
                said["title"] != "Allowed", said["by"], said["reason"], said["tag"], first.target_url, first.created_at
            )
        if not (most := most - bool(verdicts)):
            break
    return None


def _ours(job: Job, status: Status) -> bool:
    """Anyone with write access can set a status, by hand and under any name."""
    return status.creator == ACTIONS_BOT or status.creator == job.login
