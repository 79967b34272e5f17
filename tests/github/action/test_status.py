"""The payload in a commit status."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.github.action.status import Payload, describe, payload_in, reason_in
from tests.support.action import BAD, act, calls, propose, recorded, state

REASONS = st.lists(st.text() | st.just(" [v1 allow abc]") | st.just("x" * 150)).map("".join)
LOGINS = st.from_regex(r"[a-zA-Z0-9_-]{1,39}(\[bot\])?", fullmatch=True)
PAYLOADS = st.builds(Payload, st.booleans(), st.from_regex(r"[a-z0-9.]{1,30}", fullmatch=True), st.none() | LOGINS)


@given(REASONS, st.none() | PAYLOADS)
def test_no_reason_can_cut_change_or_forge_the_payload(reason, payload):
    title = f"Accepted by `{payload.accepted_by}`" if payload and payload.accepted_by else "Blocked"
    description = describe(title, reason, payload)
    assert len(description) <= 140
    assert payload_in(description) == payload


def test_a_description_reads_as_the_docs_show_it():
    description = describe("Accepted by `ann`", "The score fell: `a`.", Payload(True, "3f2a9c81d07e", "ann"))
    assert description == "Accepted by ann: The score fell: a. [v1 block 3f2a9c81d07e ann]"
    assert reason_in(description) == "The score fell: a."


@pytest.fixture
def blocked(hub, model):
    """A blocked pull request's job, and its status."""
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    job = hub.job("pull_request", pr)
    assert act(job).exit_code == 1
    calls(model)
    (status,) = hub.statuses(pr.head_sha)
    return job, status


def test_the_payload_decides_whatever_the_words_before_it_say(hub, model, blocked):
    job, status = blocked
    status.description = status.description.replace("Blocked", "Allowed")
    assert (act(job.rerun()).exit_code, calls(model)) == (1, 0)


@pytest.mark.parametrize("unreadable", ["Allowed: Fine. [{key}]", "Allowed: Fine. [v2 allow {key}]", None])
def test_a_status_that_cannot_be_read_means_that_the_gate_runs_again(hub, model, blocked, unreadable):
    job, status = blocked
    key = payload_in(status.description).content_key
    status.state = "success"
    status.description = unreadable and unreadable.format(key=key)
    assert (act(job.rerun()).exit_code, state(hub, status.sha)) == (1, "failure")
    assert calls(model) > 0
