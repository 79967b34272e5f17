"""Where baselines are found, and how much room they take."""

from datetime import UTC, datetime

import pytest

from tests.support.action import BAD, REWORDED, act, baselines, calls, gate, propose, recorded, route, suite_files
from tests.support.github.state import timestamp
from tests.support.workspace import app, config, jsonl, numbered

ON_THE_SPOT = "No baseline was on record"


def days_kept(hub):
    """By the kind of artifact."""
    left = {each.name.split("-")[1]: datetime.fromisoformat(each.expires_at) for each in hub.artifacts.values()}
    return {kind: round((end - datetime.now(UTC)).total_seconds() / 86400) for kind, end in left.items()}


def test_only_baselines_are_kept_for_long_and_inputs_set_both_times(hub, model):
    recorded(hub, model)
    gate(hub, propose(hub, {"prompt.md": REWORDED}))
    assert days_kept(hub) == {"baseline": 90, "report": 7, "run": 7}
    act(hub.job("schedule"), {"retention-days": 2, "baseline-retention-days": 30})
    assert days_kept(hub) == {"baseline": 30, "report": 2, "run": 7}


def test_an_unchanged_baseline_is_copied_only_before_it_would_expire(hub, model):
    recorded(hub, model)
    (original,) = baselines(hub)
    for number in range(2):
        hub.commit("main", {"README.md": str(number)})
        assert (act(hub.job("push")).exit_code, calls(model)) == (0, 0)
        assert len(baselines(hub)[-1].archive) < 400
    step = gate(hub, propose(hub, {"prompt.md": BAD}))
    assert (step.exit_code, ON_THE_SPOT in step.summary) == (1, False), step.log

    original.created_at, original.expires_at = timestamp(days=-50), timestamp(days=40)
    hub.commit("main", {"README.md": "Much later."})
    act(hub.job("push"))
    original.expired = True
    assert ON_THE_SPOT not in gate(hub, propose(hub, {"prompt.md": BAD}, "second")).summary


@pytest.mark.parametrize("lost", ["from the search", "from both lists"])
def test_a_regressing_push_fails_though_the_last_baseline_is_not_found(hub, model, lost):
    recorded(hub, model)
    (last,) = baselines(hub)
    last.run.searchable = False
    last.listed = lost == "from the search"
    before = hub.sha()
    hub.commit("main", {"prompt.md": BAD})
    hub.commit("main", {"README.md": "The same push."})
    step = act(hub.job("push", before=before))
    assert (step.exit_code, "nobody accepted" in step.summary) == (1, True), step.log
    assert (ON_THE_SPOT in step.summary) == (lost == "from both lists")


def test_a_push_says_so_where_the_commit_before_cannot_be_evaluated(hub):
    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(5)), "app.py": "broken("})
    hub.commit("main", {"app.py": app("'right'")})
    step = act(hub.job("push"))
    assert (step.exit_code, "nothing was compared" in step.summary, len(baselines(hub))) == (0, True, 1), step.log


@pytest.mark.parametrize(("file", "trusted"), [("evals-schedule.yml", True), ("nightly.yml", False)])
def test_the_schedules_own_file_records_for_the_gate(hub, model, file, trusted):
    recorded(hub, model)
    model.reply = lambda body: "other" if b"refund ticket" in body.raw else route(body)
    job = hub.job("schedule", workflow=f".github/workflows/{file}")
    assert act(job, None if trusted else {"baseline-workflow": "evals.yml"}).exit_code == 1
    hub.commit("main", {"README.md": "Unrelated."})
    act(hub.job("push"))
    step = gate(hub, propose(hub, {"prompt.md": REWORDED}))
    assert (step.exit_code, "drifted" in step.summary) == (0, not trusted), step.log


def test_every_request_names_the_apis_version(hub, model):
    hub.commit("main", suite_files(model))
    act(hub.job("push"))
    gate(hub, propose(hub, {"prompt.md": BAD}))
    assert {request.headers["X-GitHub-Api-Version"] for request in hub.rest_requests} == {"2022-11-28"}
