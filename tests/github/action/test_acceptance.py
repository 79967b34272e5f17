"""The label that lets a block through."""

import pytest

from tests.support.action import BAD, GOOD, act, calls, gate, propose, recorded, state
from tests.support.model_server import error

LABEL = "accept-regression"
WORSE = "Ignore billing. Route: {{ text }}"


@pytest.fixture
def pr(hub, model):
    recorded(hub, model)
    return propose(hub, {"prompt.md": BAD})


def add_label(hub, pr, by="maintainer"):
    if LABEL in pr.labels:
        hub.unlabel(pr, LABEL, by=by)
    hub.label(pr, LABEL, by=by)
    return gate(hub, pr, label=LABEL, actor=by)


def test_a_writers_label_accepts_this_content_while_it_is_on(hub, model, pr):
    assert LABEL in gate(hub, pr).summary
    calls(model)
    step = add_label(hub, pr, by="triager")
    assert (step.exit_code, "`triager` has none" in step.summary) == (1, True)

    assert (add_label(hub, pr).exit_code, state(hub, pr.head_sha)) == (0, "success")
    (comment,) = hub.comments(pr)
    assert all(text in comment.body for text in ("Accepted by `maintainer`", "`t18`"))
    hub.commit("feature", {"README.md": "Unrelated."})
    assert gate(hub, pr).exit_code == 0

    hub.unlabel(pr, LABEL)
    assert (gate(hub, pr, action="unlabeled", label=LABEL).exit_code, state(hub, pr.head_sha)) == (1, "failure")
    assert ("Accepted" in comment.body, calls(model)) == (False, 0)


def test_a_label_covers_neither_a_later_change_nor_a_return_to_an_earlier_one(hub, pr):
    first = hub.commit("feature", {"prompt.md": WORSE})
    assert gate(hub, pr).exit_code == 1
    hub.commit("feature", {"prompt.md": BAD})
    assert gate(hub, pr).exit_code == 1
    assert add_label(hub, pr).exit_code == 0

    hub.branch("feature", at=first)
    step = gate(hub, pr)
    assert (step.exit_code, "added before this change" in step.summary) == (1, True)
    hub.commit("feature", {"prompt.md": f"Please. {WORSE}"})
    assert gate(hub, pr).exit_code == 1
    assert act(hub.job("merge_group", pr)).exit_code == 1


def test_a_label_added_before_the_first_run_ends_counts_and_the_merge_is_not_flagged(hub, pr):
    job = hub.job("pull_request", pr)
    hub.label(pr, LABEL)
    assert "Accepted by" in act(job).summary
    hub.merge(pr, squash=True)
    hub.commit("main", {"README.md": "The merge's own run was cancelled."})
    step = act(hub.job("push"))
    assert (step.exit_code, "Accepted by `maintainer`" in step.summary) == (0, True), step.log


def test_a_label_never_passes_an_error(hub, model, pr):
    model.reply = lambda body: error(401, "bad_key")
    assert (add_label(hub, pr).exit_code, state(hub, pr.head_sha)) == (3, "error")


def test_a_block_stands_where_the_labels_cannot_be_read(hub, pr):
    step = gate(hub, pr, permissions={"contents": "read", "actions": "read", "statuses": "write"})
    assert (step.exit_code, state(hub, pr.head_sha)) == (1, "failure")
    assert "pull-requests: read" in step.summary


def test_acceptance_carries_into_the_queue_even_behind_another_entry(hub, model, pr):
    assert add_label(hub, pr).exit_code == 0
    calls(model)
    assert (act(hub.job("merge_group", pr)).exit_code, calls(model)) == (0, 0)

    extra = (hub.job("push").workspace / "cases.jsonl").read_text().partition("\n")[2]
    ahead = hub.job("merge_group", propose(hub, {"cases.jsonl": extra}, "ahead"))
    job = hub.job("merge_group", pr, behind=ahead)
    step = act(job, {"wait-seconds": 0})
    assert (step.exit_code, state(hub, job.sha), step.outputs["baseline-score"]) == (0, "success", "1"), step.log


def test_two_changes_that_break_only_together_stay_blocked_in_the_queue_until_accepted(hub, model):
    recorded(hub, model)
    hub.commit("main", {"prompt.md": "{% include 'a.md' %}{% include 'b.md' %}" + GOOD, "a.md": "", "b.md": ""})
    other, pr = propose(hub, {"a.md": "Ignore"}, "ahead"), propose(hub, {"b.md": " refunds. "})
    assert gate(hub, pr).exit_code == 0
    ahead = hub.job("merge_group", other)
    ahead.workflow_run.complete()
    assert act(hub.job("merge_group", pr, behind=ahead)).exit_code == 1
    calls(model)
    hub.merge(other, queued=ahead)
    assert (act(hub.job("merge_group", pr)).exit_code, calls(model)) == (1, 0)

    hub.label(pr, LABEL)
    job = hub.job("merge_group", pr)
    assert act(job).exit_code == 0
    hub.merge(pr, queued=job)
    assert "Accepted by" in act(hub.job("push")).summary
