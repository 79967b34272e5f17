"""Events that change no content: other labels, edits of the text, closed pull requests and drafts."""

import pytest

from tests.support.action import BAD, REWORDED, TICKETS, act, calls, gate, propose, recorded, state
from tests.support.workspace import jsonl

TITLE = {"title": {"from": "Old"}}
SKIP_DRAFTS = {"skip-drafts": True}


@pytest.mark.parametrize(("prompt", "code"), [(REWORDED, 0), (BAD, 1)])
def test_another_label_or_a_new_title_repeats_the_verdict_though_the_base_has_moved(hub, model, prompt, code):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": prompt})
    assert gate(hub, pr).exit_code == code
    hub.commit("main", {"cases.jsonl": jsonl(TICKETS[1:])})
    calls(model)
    for event in ({"label": "docs"}, {"changes": TITLE}):
        hub.requests.clear()
        assert (gate(hub, pr, **event).exit_code, calls(model)) == (code, 0)
        assert len(hub.rest_requests) <= 7


def test_another_label_heeds_the_accepting_one_whose_run_it_displaced(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    gate(hub, pr)
    hub.label(pr, "accept-regression")
    assert gate(hub, pr, label="docs").exit_code == 0
    hub.unlabel(pr, "accept-regression")
    assert gate(hub, pr, changes=TITLE).exit_code == 1


def test_a_label_on_a_merged_or_closed_pull_request_runs_nothing_and_clears_no_block(hub, model):
    recorded(hub, model)
    merged, closed = propose(hub, {"prompt.md": REWORDED}, "merged"), propose(hub, {"prompt.md": BAD}, "closed")
    assert [gate(hub, pr).exit_code for pr in (merged, closed)] == [0, 1]
    hub.merge(merged, squash=True)
    closed.open = False
    calls(model)
    hub.requests.clear()
    steps = [gate(hub, pr, label="accept-regression") for pr in (merged, closed)]
    assert ([step.exit_code for step in steps], calls(model), len(hub.requests)) == ([0, 3], 0, 1)


def test_a_draft_that_is_left_out_costs_nothing_and_does_not_pass(hub, model):
    recorded(hub, model)
    pr, docs = propose(hub, {"prompt.md": REWORDED}), propose(hub, {"README.md": "Unrelated."}, "docs")
    pr.draft = docs.draft = True
    job = hub.job("pull_request", pr)
    assert (act(job, SKIP_DRAFTS).exit_code, gate(hub, docs, SKIP_DRAFTS).exit_code) == (3, 0)
    assert (calls(model), hub.statuses(pr.head_sha), hub.comments(pr)) == (0, [], [])

    pr.draft = False
    assert (gate(hub, pr, SKIP_DRAFTS, action="ready_for_review").exit_code, calls(model)) == (0, 20)
    hub.all_statuses.clear()
    assert (act(job.rerun(), SKIP_DRAFTS).exit_code, state(hub, pr.head_sha)) == (0, "success")
