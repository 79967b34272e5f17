"""A label that lets a block through."""

from evalfence.gate.verdict import Verdict
from evalfence.github.action.findings import AcceptanceUnknown
from evalfence.github.action.job import Job
from evalfence.github.action.memory import Memory, recall, runs_of
from evalfence.github.errors import GitHubError
from evalfence.github.resources import Labelling, PullRequest

_MOST_COMMITS = 10


def apply_label(job: Job, pull: PullRequest, verdict: Verdict, memory: Memory | None) -> tuple[Verdict, str | None]:
    """The verdict, accepted if the label covers this content, and what it would take where it still blocks."""
    if verdict.verdict != "block":
        return verdict, None
    label = job.inputs.accept_label
    try:
        if not (labelling := current_labelling(job, pull.number)):
            return verdict, how_to_accept(job)
        if not _covers(job, pull, labelling, memory):
            return verdict, f"remove the label `{label}` and add it again; it was added before this change"
        if not may_accept(job, labelling):
            return verdict, f"{how_to_accept(job)} again; `{labelling.by}` has none"
    except GitHubError as error:  # as an error, the block would be rolled again
        job.notes.append(AcceptanceUnknown(str(error)))
        return verdict, how_to_accept(job)
    return verdict.accepted(labelling.by or ""), None


def how_to_accept(job: Job) -> str:
    return f"have someone with write access add the label `{job.inputs.accept_label}`"


def _covers(job: Job, pull: PullRequest, labelling: Labelling, memory: Memory | None) -> bool:
    """A label is for the head that it was added to, and for any later one with the same content."""
    if (job.event.action == "labeled" and is_about_accepting(job)) or (memory and memory.accepted_by):
        return True
    if job.event.name == "merge_group":
        pull = job.repository.pull_request(pull.number)
        if _accepter(job, pull.head_sha):
            return True
    labelled_head = next((run.head_sha for run in runs_of(job, pull) if run.created_at < labelling.at), None)
    return labelled_head in (pull.head_sha, memory.commit if memory else pull.head_sha)


def is_about_accepting(job: Job) -> bool:
    """Whether the event's label is the one that accepts."""
    return (job.event.label or "").casefold() == job.inputs.accept_label.casefold()


def current_labelling(job: Job, number: int) -> Labelling | None:
    label = job.inputs.accept_label
    is_on = label.casefold() in map(str.casefold, job.repository.labels(number))
    return job.repository.last_labelling(number, label) if is_on else None


def may_accept(job: Job, labelling: Labelling) -> bool:
    """The triage role can add labels without being able to push."""
    return labelling.by is not None and job.repository.can_write(labelling.by)


def accepted_since(job: Job, baseline_commit: str | None) -> str | None:
    """Who accepted a regression in one of the pull requests that were merged since the last baseline."""
    commit = job.event.sha
    for _ in range(_MOST_COMMITS):
        if commit == baseline_commit:
            break
        for pull in job.repository.pull_requests_of(commit):
            # A commit that came through the merge queue has a verdict of its own.
            if pull.merged and (by := _accepter(job, commit) or _accepter_of(job, pull)):
                return by
        if baseline_commit is None or not (parents := job.repository.parents(commit)):
            break
        commit = parents[0]
    return None


def _accepter(job: Job, commit: str) -> str | None:
    memory = recall(job, [commit])
    return memory.accepted_by if memory else None


def _accepter_of(job: Job, pull: PullRequest) -> str | None:
    if (by := _accepter(job, pull.head_sha)) or not pull.fork:
        return by
    # A fork's job cannot write it in the status.
    labelling = current_labelling(job, pull.number)
    return labelling.by if labelling and may_accept(job, labelling) else None
