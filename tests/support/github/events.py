"""What each event hands to a job. The keyword arguments are those of `Hub.job`."""

from dataclasses import dataclass

from tests.support.github.state import OWNER


@dataclass
class Trigger:
    sha: str
    ref: str
    payload: dict
    head_sha: str
    head_branch: str
    head_owner: str = OWNER
    pull: object = None


def _on_ref(hub, branch="main", tag=None, sha=None):
    ref = f"refs/tags/{tag}" if tag else f"refs/heads/{branch}"
    sha = sha or hub.sha(ref)
    return Trigger(sha, ref, {}, sha, tag or branch)


def push(hub, branch="main", *, tag=None, sha=None, before=None):
    trigger = _on_ref(hub, branch, tag, sha)
    parents = [] if tag else hub.git.parents(trigger.sha)
    before = before or next(iter(parents), "0" * 40)
    created = not before.strip("0")
    forced = not created and before not in parents and hub.git.merge_base(before, trigger.sha) != before
    facts = {"created": created, "deleted": False, "forced": forced}
    trigger.payload = {"ref": trigger.ref, "before": before, "after": trigger.sha} | facts
    return trigger


def schedule(hub):
    trigger = _on_ref(hub)
    trigger.payload = {"schedule": "17 3 * * 1"}
    return trigger


def workflow_dispatch(hub, branch="main", *, tag=None, inputs=None):
    trigger = _on_ref(hub, branch, tag)
    trigger.payload = {"ref": trigger.ref, "inputs": inputs}
    return trigger


def workflow_run(hub, job):
    trigger = _on_ref(hub)
    trigger.payload = {"action": "completed", "workflow_run": hub.payloads.run(job.workflow_run)}
    return trigger


def pull_request_target(hub, pr, *, action=None, label=None, changes=None):
    action = action or ("labeled" if label else "opened")
    payload = {"action": action, "number": pr.number, "pull_request": hub.payloads.pull(pr)}
    if changes:
        payload |= {"action": "edited", "changes": changes}
    if label:
        payload["label"] = hub.payloads.label(label)
    return Trigger(hub.sha("main"), "refs/heads/main", payload, pr.head_sha, pr.head, pr.head_owner, pr)


def pull_request(hub, pr, *, stale_merge=False, **options):
    trigger = pull_request_target(hub, pr, **options)
    # The payload is made first, so its `merge_commit_sha` lags as GitHub's can.
    trigger.sha = hub.test_merge(pr) if pr.open and not stale_merge else pr.merge_sha
    trigger.ref = f"refs/pull/{pr.number}/merge"
    return trigger


def merge_group(hub, pr, *, behind=None, squash=False):
    """`behind` is the job of the entry ahead in the queue."""
    base = behind.sha if behind else hub.sha(pr.base)
    sha, branch = (
        hub.git.merge(base, pr.head_sha, squash),
        f"gh-readonly-queue/{pr.base}/pr-{pr.number}-{base}",
    )
    hub.git.point(f"refs/heads/{branch}", sha)
    trigger = _on_ref(hub, branch)
    group = {"head_sha": sha, "head_ref": trigger.ref, "base_sha": base, "base_ref": f"refs/heads/{pr.base}"}
    trigger.payload = {"action": "checks_requested", "merge_group": group}
    return trigger


EVENTS = {
    event.__name__: event
    for event in (
        push,
        schedule,
        workflow_dispatch,
        workflow_run,
        pull_request,
        pull_request_target,
        merge_group,
    )
}
