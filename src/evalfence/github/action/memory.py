"""A verdict kept in the commit status, so that running a job again does not roll the dice again."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from evalfence.gate.verdict import Verdict
from evalfence.github.action.findings import RememberedAllow, RememberedBlock
from evalfence.github.action.job import Job
from evalfence.github.api import MAX_DESCRIPTION, Repository
from evalfence.github.resources import PullRequest, Status, WorkflowRun
from evalfence.records.findings import Finding
from evalfence.report.text import one_line
from evalfence.report.view import View

_DESCRIPTION = re.compile(
    r"(?P<title>Allowed|Blocked|Would be blocked|Accepted by (?P<by>\S+)): (?P<reason>.*) \[(?P<tag>[\w ]+)\]"
)
# Each commit costs a request. Those that have no verdict are passed over, up to the second limit.
_MOST_VERDICTS, _MOST_COMMITS = 3, 10


def context(suite: str, recording: bool = False) -> str:
    """A push has its own, since a branch's commit can also be a pull request's head."""
    return f"evalfence / {suite} (baseline)" if recording else f"evalfence / {suite}"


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
    commit: str  # where it was found
    run_id: int | None  # the run that gave it

    def finding(self) -> Finding:
        return RememberedBlock(self.reason) if self.blocked else RememberedAllow(self.reason)

    def verdict(self, suite: str) -> Verdict:
        """As it was before anyone accepted it."""
        return Verdict(suite, [self.finding()])


def recall(
    job: Job, commits: Iterable[str], fits: Callable[[str], bool] = lambda _: True, recording: bool = False
) -> Memory | None:
    """The newest verdict whose tag fits, from the first commit that has one. An error is never kept."""
    looked = 0
    for commit in islice(commits, _MOST_COMMITS):
        statuses = own_statuses(job, commit, recording)
        verdicts = [memory for status in statuses if (memory := _read(status, commit))]
        if newest := next((memory for memory in verdicts if fits(memory.tag)), None):
            # Two runs at once are two rolls, and the luckier must not win.
            return next((memory for memory in verdicts if memory.tag == newest.tag and memory.blocked), newest)
        if any(status.state != "error" for status in statuses):
            looked += 1
        if looked == _MOST_VERDICTS:
            break
    return None


def own_statuses(job: Job, commit: str, recording: bool = False) -> list[Status]:
    """Newest first. Anyone with write access can set a status, by hand and under any name."""
    statuses = job.repository.statuses(commit, context(job.suite_name, recording))
    return [status for status in statuses if job.repository.rest.is_us(status.creator)]


def _read(status: Status, commit: str) -> Memory | None:
    if not (said := _DESCRIPTION.fullmatch(status.description)):
        return None
    run = re.search(r"/actions/runs/(\d+)", status.target_url or "")
    return Memory(
        said["title"] != "Allowed", said["by"], said["reason"], said["tag"], commit, int(run[1]) if run else None
    )


def heads(job: Job, pull: PullRequest) -> Iterator[str]:
    """Where its verdict may be: an empty commit, a rebase or a new turn in the queue changes only the commit."""
    yield pull.head_sha
    if job.event.name == "merge_group":
        yield job.repository.pull_request(pull.number).head_sha
        queued = islice(job.repository.runs(job.own_workflow, event="merge_group"), 100)
        runs = [run for run in queued if f"/pr-{pull.number}-" in (run.head_branch or "")]
    else:
        runs = runs_of(job, pull)
    earlier = [run for run in runs if run.head_sha != pull.head_sha and run.conclusion != "cancelled"]
    # Past the last push, only blocks are worth the requests.
    yield from dict.fromkeys(run.head_sha for run in earlier if run is earlier[0] or run.conclusion != "success")


def runs_of(job: Job, pull: PullRequest) -> list[WorkflowRun]:
    """The pull request's latest runs, newest first, which show when it had which head."""
    workflow = job.own_workflow if job.event.name == "pull_request" else None
    return [run for run in _runs_on(job.repository, workflow, pull.head_branch) if run.fork == pull.fork]


@cache
def _runs_on(repository: Repository, workflow: str | None, branch: str) -> list[WorkflowRun]:
    return list(islice(repository.runs(workflow, branch=branch, event="pull_request"), 100))
