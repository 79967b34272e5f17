"""A label that lets a block through."""

from evalfence.action.job import Job
from evalfence.action.memory import Memory, recall
from evalfence.gate.verdict import Verdict
from evalfence.github.resources import Labelling, PullRequest

_MOST_COMMITS = 10


def apply_label(job: Job, pull: PullRequest, verdict: Verdict, memory: Memory | None) -> str | None:
    """Accepts a block if the label covers this content. Otherwise returns what it would take."""
    if verdict.verdict != "block":
        return None
    label = job.inputs.accept_label
    if not (labelling := current_labelling(job, pull.number)):
        return f"have someone with write access add the label `{label}`"
    if not may_accept(job, labelling):
        return f"have someone with write access add the label `{label}` again; `{labelling.by}` has none"
    if job.event.name == "merge_group":
        # The queue holds what the head had when it was accepted, merged with whatever is ahead of it.
        memory = recall(job, [job.repository.pull_request(pull.number).head_sha], lambda _: True)
        covered = memory is not None and memory.accepted_by is not None
    else:
        just_added = job.event.action == "labeled" and (job.event.label or "").casefold() == label.casefold()
        covered = just_added or (memory is not None and (bool(memory.accepted_by) or labelling.at > memory.since))
    if not covered:
        return f"remove the label `{label}` and add it again; it was added before this change"
    verdict.accept(labelling.by or "")
    return None


def current_labelling(job: Job, number: int) -> Labelling | None:
    label = job.inputs.accept_label
    is_on = label.casefold() in map(str.casefold, job.repository.labels(number))
    return job.repository.last_labelling(number, label) if is_on else None


def may_accept(job: Job, labelling: Labelling) -> bool:
    """The triage role can add labels without being able to push."""
    return labelling.by is not None and job.repository.role(labelling.by).can_write


def accepted_since(job: Job, baseline_commit: str | None) -> str | None:
    """Who accepted a regression in one of the pull requests that were merged since the last baseline."""
    commit = job.event.sha
    for _ in range(_MOST_COMMITS):
        if commit == baseline_commit:
            break
        for pull in job.repository.pull_requests_of(commit):
            memory = recall(job, [pull.head_sha], lambda _: True) if pull.merged else None
            labelling = current_labelling(job, pull.number) if memory and pull.fork and memory.blocked else None
            if memory and memory.accepted_by:
                return memory.accepted_by
            if labelling and may_accept(job, labelling):  # a fork's job cannot write it in the status
                return labelling.by
        if baseline_commit is None or not (parents := job.repository.parents(commit)):
            break
        commit = parents[0]
    return None
