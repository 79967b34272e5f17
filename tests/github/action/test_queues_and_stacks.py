"""Changes whose base is another change, and so has no baseline."""

import pytest

from tests.support.action import BAD, GOOD, REWORDED, act, calls, gate, propose, recorded, state, suite_files
from tests.support.workspace import config, jsonl, numbered

ON_THE_SPOT = "No baseline was on record"


@pytest.fixture
def service(hub, model):
    """A suite whose base cannot be evaluated on the spot. The function runs a job whose service fails some cases."""

    def run(job, wrong=0, inputs=None):
        model.reply = lambda body: (200, "wrong" if int(body["n"]) < wrong else "right")
        return act(job, inputs)

    target = {"http": model.url, "body": {"n": "{{ n }}"}, "watch": ["src/*"]}
    hub.commit("main", {"evalfence.yaml": config(target=target), "cases.jsonl": jsonl(numbered(10)), "src/a": "0"})
    step = run(hub.job("push"))
    assert step.exit_code == 0, step.log
    return run


def test_a_queue_entry_is_compared_with_the_run_of_the_last_entry_that_has_one(hub, service):
    entry = None
    for name, wrong, code in [("src/b", 0, 0), ("src/c", 0, 0), ("README.md", 0, 0), ("src/d", 0, 0), ("src/e", 5, 1)]:
        entry = hub.job("merge_group", propose(hub, {name: "1"}, f"change-{name}"), behind=entry)
        step = service(entry, wrong)
        assert (step.exit_code, "cannot be run apart" in step.summary) == (code, False), step.log
    assert step.outputs["change"] == "-0.5"


def test_an_entry_waits_for_the_one_ahead_and_a_block_for_want_of_it_lifts(hub, service):
    ahead = hub.job("merge_group", propose(hub, {"src/b": "1"}, "first"))
    impatient = hub.job("merge_group", propose(hub, {"src/c": "1"}, "second"), behind=ahead)
    assert service(impatient, inputs={"wait-seconds": 0}).exit_code == 1

    patient = hub.job("merge_group", propose(hub, {"src/d": "1"}, "third"), behind=ahead)
    hub.before("GET", "/workflows/evals.yml/runs$", lambda: service(ahead), skip=3)
    step = service(patient, inputs={"wait-seconds": 0.1})
    assert (step.exit_code, "Waiting" in step.log) == (0, True), step.log
    assert service(impatient.rerun()).exit_code == 0


def test_a_stacked_change_is_compared_with_the_run_of_the_one_below_or_with_main(hub, service):
    below = propose(hub, {"src/b": "1"}, "below")
    assert service(hub.job("pull_request", below), wrong=5).exit_code == 1
    step = service(hub.job("pull_request", propose(hub, {"src/c": "1"}, "above", "below")), wrong=5)
    assert (step.exit_code, step.outputs["baseline-score"]) == (0, "0.5"), step.log

    propose(hub, {"README.md": "Unrelated."}, "docs")
    hub.commit("main", {"README.md": "Main has moved on."})
    step = service(hub.job("pull_request", propose(hub, {"src/d": "1"}, "on-docs", "docs")))
    assert (step.exit_code, step.outputs["baseline-score"]) == (0, "1"), step.log


def test_a_service_on_a_change_that_is_behind_main_is_blocked_until_that_is_updated(hub, service):
    below = propose(hub, {"src/b": "1"}, "below")
    above = propose(hub, {"src/c": "1"}, "above", "below")
    hub.commit("main", {"src/a": "Main has moved on."})
    service(hub.job("push"))
    assert service(hub.job("pull_request", below)).exit_code == 0
    step = service(hub.job("pull_request", above))
    assert (step.exit_code, "cannot be run apart" in step.summary) == (1, True), step.log

    hub.branch("below", at=hub.test_merge(below))
    assert service(hub.job("pull_request", below)).exit_code == 0
    assert service(hub.job("pull_request", above, action="reopened")).exit_code == 0


def test_the_run_below_is_no_baseline_where_it_is_of_other_content(hub, model):
    recorded(hub, model)
    below = propose(hub, {"prompt.md": REWORDED}, "below")
    hub.commit("main", {"cases.jsonl": jsonl([{"id": "t", "text": "billing ticket", "expected": "billing"}])})
    gate(hub, below)
    step = gate(hub, propose(hub, {"prompt.md": BAD}, "above", "below"))
    assert (step.exit_code, ON_THE_SPOT in step.summary) == (1, True), step.log
    assert (step.outputs["baseline-score"], step.outputs["score"]) == ("1", "0.9")


def test_a_queue_and_its_merges_pay_for_no_answer_twice(hub, model):
    recorded(hub, model)
    added = jsonl([{"id": "new", "text": "billing ticket", "expected": "billing"}])
    cases = hub.git.text("show", "main:cases.jsonl") + "\n" + added
    first, second = propose(hub, {"cases.jsonl": cases}, "first"), propose(hub, {"prompt.md": REWORDED}, "second")
    assert ([gate(hub, pr).exit_code for pr in (first, second)], calls(model)) == ([0, 0], 21)

    ahead = hub.job("merge_group", first, squash=True)
    behind = hub.job("merge_group", second, behind=ahead, squash=True)
    steps = [act(ahead), act(behind)]
    assert [(step.exit_code, ON_THE_SPOT in step.summary) for step in steps] == [(0, False)] * 2
    assert calls(model) == 1  # the new case, with the new prompt

    hub.merge(first, queued=ahead)
    hub.merge(second, queued=behind)
    assert (act(hub.job("push")).exit_code, calls(model)) == (0, 0)


@pytest.mark.parametrize("displaced", [False, True])
def test_a_change_on_a_blocked_one_is_blocked_once_it_points_at_main(hub, model, displaced):
    recorded(hub, model)
    assert gate(hub, propose(hub, {"prompt.md": BAD}, "below")).exit_code == 1
    above = propose(hub, {"prompt.md": f"Please. {BAD}"}, "above", "below")
    assert gate(hub, above).exit_code == 0

    changes = hub.retarget(above, "main")
    # Of the runs that wait their turn, GitHub keeps only the newest.
    step = gate(hub, above, label="docs") if displaced else gate(hub, above, changes=changes)
    assert (step.exit_code, state(hub, above.head_sha)) == (1, "failure"), step.log


@pytest.mark.parametrize("displaced", [False, True])
def test_a_merge_onto_the_old_base_gives_no_verdict(hub, model, displaced):
    recorded(hub, model)
    propose(hub, {"prompt.md": BAD}, "below")
    above = propose(hub, {"README.md": "Unrelated."}, "above", "below")
    assert gate(hub, above).exit_code == 0
    changes = hub.retarget(above, "main")
    event = {"label": "docs"} if displaced else {"changes": changes}
    step = gate(hub, above, stale_merge=True, **event)
    assert (step.exit_code, "old base" in step.summary) == (3, True), step.log


def test_a_rerun_of_the_job_for_the_old_base_leaves_the_new_bases_verdict(hub, model):
    recorded(hub, model)
    propose(hub, {"prompt.md": BAD}, "below")
    above = propose(hub, {"README.md": "Unrelated."}, "above", "below")
    old = hub.job("pull_request", above)
    assert act(old).exit_code == 0
    assert gate(hub, above, changes=hub.retarget(above, "main")).exit_code == 1

    assert (act(old.rerun()).exit_code, state(hub, above.head_sha)) == (3, "failure")
    assert "Blocked" in hub.comments(above)[0].body


def test_a_label_does_not_accept_what_a_new_base_brings_in(hub, model):
    recorded(hub, model)
    propose(hub, {"prompt.md": f"Ignore billing. {GOOD}"}, "below")
    above = propose(hub, {"prompt.md": f"Ignore billing. {BAD}"}, "above", "below")
    assert gate(hub, above).exit_code == 1
    hub.label(above, "accept-regression")
    assert gate(hub, above, label="accept-regression").exit_code == 0

    step = gate(hub, above, changes=hub.retarget(above, "main"))

    assert (step.exit_code, "added before this change" in step.summary) == (1, True), step.log
    hub.unlabel(above, "accept-regression")
    hub.label(above, "accept-regression")
    assert gate(hub, above, label="docs").exit_code == 0


def test_an_entry_is_gated_anew_when_the_one_ahead_leaves_the_queue(hub, model):
    parts = {"prompt.md": "{% include 'a.md' %}{% include 'b.md' %}" + GOOD, "a.md": "", "b.md": ""}
    hub.commit("main", suite_files(model) | parts)
    act(hub.job("push"))
    ahead = hub.job("merge_group", propose(hub, {"a.md": "Ignore refunds. "}, "first"))
    second = propose(hub, {"b.md": "Ignore refunds too. "}, "second")
    assert [act(job).exit_code for job in (ahead, hub.job("merge_group", second, behind=ahead))] == [1, 0]

    assert act(hub.job("merge_group", second)).exit_code == 1


def test_a_new_release_branch_starts_from_the_baseline_of_its_commit(hub, model):
    recorded(hub, model)
    hub.branch("release/1")
    hub.commit("main", {"prompt.md": f"Later. {GOOD}"})
    assert (act(hub.job("push", "release/1", before="0" * 40)).exit_code, calls(model)) == (0, 0)
    step = gate(hub, propose(hub, {"prompt.md": BAD}, base="release/1"))
    assert (step.exit_code, ON_THE_SPOT in step.summary) == (1, False), step.log
