"""Recording baselines, on pushes and on a schedule."""

import json

from tests.support.action import BAD, REWORDED, act, baselines, calls, gate, propose, recorded, route
from tests.support.model_server import last_text


def drifted(body):
    return "other" if "refund ticket" in last_text(body) else route(body)


def test_an_unrelated_merge_gets_a_baseline_for_no_calls_though_some_cases_crash(hub, model):
    recorded(hub, model)
    model.reply = lambda body: (413, "too big") if "ticket 0" in last_text(body) else route(body)
    act(hub.job("schedule"))
    calls(model)
    sha = hub.commit("main", {"README.md": "Unrelated."})
    assert (act(hub.job("push")).exit_code, calls(model)) == (0, 0)
    assert json.loads(baselines(hub)[-1].files["run.json"])["commit"] == sha


def test_a_regression_that_nobody_accepted_is_flagged_once_and_a_rerun_does_not_clear_it(hub, model):
    recorded(hub, model)
    sha = hub.commit("main", {"prompt.md": BAD})
    job = hub.job("push")
    step = act(job)
    assert (step.exit_code, "nobody accepted" in step.summary) == (1, True), step.log

    hub.commit("main", {"prompt.md": f"Please. {BAD}"})
    assert act(hub.job("push")).exit_code == 0

    model.reply = lambda body: last_text(body).rpartition(": ")[2].split()[0]  # a lucky roll
    assert act(job.rerun()).exit_code == 1
    assert hub.statuses(sha, "evalfence / tickets (baseline)")[0].state == "failure"

    # The old push's upload is now the newest, and still not the last baseline.
    hub.commit("main", {"README.md": "Unrelated."})
    calls(model)
    assert (act(hub.job("push")).exit_code, calls(model)) == (0, 0)


def test_drift_is_not_held_against_a_merge(hub, model):
    recorded(hub, model)
    model.reply = drifted
    hub.commit("main", {"prompt.md": REWORDED})
    step = act(hub.job("push"))
    assert (step.exit_code, "provider has drifted" in step.summary) == (0, True), step.log


def test_a_schedule_asks_anew_fails_on_drift_and_its_baseline_is_the_one_used(hub, model):
    recorded(hub, model)
    job = hub.job("schedule")
    assert (act(job).exit_code, calls(model)) == (0, 60)
    model.reply = drifted
    step = act(job)  # on a runner that still has the cache
    assert (step.exit_code, calls(model), "provider has drifted" in step.summary) == (1, 60, True), step.log

    step = gate(hub, propose(hub, {"prompt.md": REWORDED}))
    assert (step.exit_code, step.outputs["baseline-score"], calls(model)) == (0, "0.9", 20)


def test_a_tag_or_another_checkout_records_nothing(hub, model):
    hub.commit("main", {"a": "1"})
    hub.tag("v1")
    assert act(hub.job("push", tag="v1")).exit_code == 0
    job = hub.job("workflow_dispatch")
    step = act(job, env={"GITHUB_SHA": hub.commit("main", {"a": "2"})})
    assert (step.exit_code, "with no `ref`" in step.log, baselines(hub)) == (2, True, [])


def test_a_forced_push_is_compared_with_its_own_history_and_not_with_what_it_replaced(hub, model):
    recorded(hub, model)
    good = hub.sha()
    replaced = hub.commit("main", {"prompt.md": BAD})
    act(hub.job("push"))
    hub.commit("main", {"prompt.md": f"Please. {BAD}"}, parent=good)

    step = act(hub.job("push", before=replaced))

    assert (step.exit_code, step.outputs["baseline-score"]) == (1, "1"), step.log
