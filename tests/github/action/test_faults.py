"""A busy repository, and a GitHub that stumbles."""

import pytest

from tests.support.action import BAD, REWORDED, baselines, gate, propose, recorded, state
from tests.support.github.server import Reply


def test_a_pull_request_takes_at_most_15_requests_among_500_artifacts(hub, model):
    recorded(hub, model)
    (real,), sha = baselines(hub), hub.sha()
    for _ in range(125):
        hub.plant_artifact(real.name, real.archive, sha=sha, event="schedule")
    for _ in range(20):
        hub.plant_artifact("experiment", b"", sha=sha, event="workflow_dispatch")
    for _ in range(355):
        hub.plant_artifact(real.name, b"", sha=sha, event="pull_request", branch="other", fork=True)
    pr = propose(hub, {"README.md": "Unrelated."})

    def push(files, code, **event):
        if files:
            hub.commit("feature", files)
        hub.requests.clear()
        step = gate(hub, pr, **event)
        assert (step.exit_code, "No baseline" in step.summary) == (code, False), step.log
        assert len(hub.rest_requests) <= 15, [request.path for request in hub.rest_requests]

    push(None, 0)
    for number in range(4):  # one more than the verdicts that are looked at
        push({"prompt.md": f"{number}. {BAD}"}, 1)
    hub.label(pr, "accept-regression")
    push(None, 0, label="accept-regression")
    push({"README.md": "Still accepted."}, 0)
    push({"prompt.md": BAD}, 1)
    push({"prompt.md": REWORDED}, 0)


@pytest.mark.parametrize("lost_answer", [502, "drop"])
def test_passing_faults_leave_one_comment_and_the_right_status(hub, model, lost_answer):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    faults = []
    for place in [("GET", "/zip"), ("GET", "/statuses"), ("POST", "/statuses/"), ("POST", "/comments")]:
        faults += [hub.fail(*place, "rate-limit"), hub.fail(*place, "secondary")]
        faults.append(hub.fail(*place, lost_answer, after=True))
    assert (gate(hub, pr).exit_code, state(hub, pr.head_sha)) == (1, "failure")
    assert ["Blocked" in comment.body for comment in hub.comments(pr)] == [True]
    assert {fault.hits for fault in faults} == {1}


def test_a_lasting_rate_limit_is_an_error_and_never_a_missing_baseline(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    hub.fail("GET", "/actions/runs/.*/artifacts", "rate-limit", wait=3000)
    assert (gate(hub, pr).exit_code, state(hub, pr.head_sha), model.requests) == (3, "error", [])
    assert (gate(hub, pr).exit_code, state(hub, pr.head_sha), len(hub.comments(pr))) == (1, "failure", 1)


def test_a_busy_pull_request_keeps_one_comment_though_its_marker_is_copied_and_graphql_refuses(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    for number in range(101):  # ours is on the second page
        hub.comment(pr, f"Remark {number}")
    gate(hub, pr)
    ours = hub.comments(pr)[-1]
    copy = hub.comment(pr, ours.body)
    hub.fail("POST", "/graphql", 404)
    hub.commit("feature", {"prompt.md": REWORDED})

    assert gate(hub, pr).exit_code == 0
    assert ("Allowed" in ours.body, "Blocked" in copy.body, len(hub.comments(pr))) == (True, True, 103)


def test_a_search_that_returns_another_commits_run_gives_no_baseline(hub, model):
    recorded(hub, model)
    stale = {"workflow_runs": [hub.payloads.run(run) for run in hub.runs.values()]}
    hub.commit("main", {"prompt.md": BAD})
    hub.fail("GET", "/runs$", Reply(200, stale))

    assert gate(hub, propose(hub, {"prompt.md": f"Please. {BAD}"})).outputs["baseline-score"] == "0.9"


def test_a_store_on_the_apis_own_host_gets_no_token(hub, model):
    recorded(hub, model)
    hub.fail("GET", "/zip", Reply(302, headers={"Location": f"{hub.api_url}/store?sig=1"}))
    fetch = hub.fail("GET", "^/store", Reply(200, baselines(hub)[0].archive))

    assert (gate(hub, propose(hub, {"prompt.md": BAD})).exit_code, fetch.hits) == (1, 1)
    assert [request.headers["Authorization"] for request in hub.requests if request.path == "/store"] == [None]
