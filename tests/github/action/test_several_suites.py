"""Several suites in one step."""

import json

import pytest

from tests.github.action.test_cancelled import cancel_after
from tests.github.action.test_forks import companion, dispatch, fork
from tests.support.action import BAD, REWORDED, act, baselines, calls, gate, propose, state, suite_files
from tests.support.model_server import ModelServer
from tests.support.workspace import config, jsonl, numbered

NAMES = ("first", "second", "third")
ALL = {"config": "".join(f"{name}/evalfence.yaml\n" for name in NAMES)}


def files_of(model, folder, **settings):
    return {f"{folder}/{path}": text for path, text in suite_files(model, **{"name": folder} | settings).items()}


@pytest.fixture
def suites(hub, model):
    files = {}
    for name in NAMES:
        files |= files_of(model, name)
    hub.commit("main", files)
    step = act(hub.job("push"), ALL)
    assert (step.exit_code, len(baselines(hub))) == (0, 3), step.log
    calls(model)


def test_one_block_gives_one_comment_and_one_verdict_which_a_label_lifts(hub, model, suites):
    pr = propose(hub, {"first/prompt.md": REWORDED, "second/prompt.md": BAD})
    job = hub.job("pull_request", pr)

    step = act(job, ALL)

    assert (step.exit_code, step.outputs["verdict"]) == (1, "block"), step.log
    assert json.loads(step.outputs["scores"]) == {"first": 1, "second": 0.9, "third": None}
    assert len(json.loads((job.workspace / step.outputs["json-path"]).read_text())["suites"]) == 3
    assert [state(hub, pr.head_sha, name) for name in NAMES] == ["success", "failure", "success"]
    (comment,) = hub.comments(pr)
    assert "1 of 3 suites blocked" in comment.body
    assert "refund ticket 18" in comment.body

    calls(model)
    hub.label(pr, "accept-regression")
    step = gate(hub, pr, ALL, label="accept-regression")

    assert (step.exit_code, step.outputs["verdict"], calls(model)) == (0, "allow", 0), step.log
    (comment,) = hub.comments(pr)
    assert "Blocked" not in comment.body.splitlines()[1]
    assert "refund ticket 18" in comment.body


def test_they_share_their_requests(hub, model, suites):
    def requests_for(inputs, head):
        pr = propose(hub, {f"{name}/prompt.md": f"{head}. {REWORDED}" for name in NAMES}, head)
        hub.requests.clear()
        assert gate(hub, pr, inputs).exit_code == 0
        return [request for request in hub.requests if request.service == "rest"]

    one = requests_for({"config": "first/evalfence.yaml"}, "one")
    three = requests_for(ALL, "three")

    assert len(three) < 2 * len(one)


def test_a_broken_suite_is_an_error_and_the_others_still_run(hub, suites):
    pr = propose(hub, {"first/evalfence.yaml": "name: first\ntarget: 3", "third/prompt.md": BAD})

    step = gate(hub, pr, ALL)

    assert (step.exit_code, step.outputs["verdict"]) == (2, "error"), step.log
    assert [state(hub, pr.head_sha, name) for name in NAMES] == ["error", "success", "failure"]
    assert len(hub.comments(pr)) == 1


def test_no_comment_comes_of_an_unrelated_change_or_when_it_is_turned_off(hub, suites):
    unrelated = propose(hub, {"README.md": "Words"}, "words")
    assert gate(hub, unrelated, ALL).outputs["verdict"] == "allow"
    harmful = propose(hub, {"first/prompt.md": BAD})

    step = gate(hub, harmful, ALL | {"comment": False})

    assert (step.exit_code, state(hub, harmful.head_sha, "first")) == (1, "failure")
    assert "1 of 3 suites blocked" in step.summary
    assert hub.comments(unrelated) == hub.comments(harmful) == []


def test_suites_of_one_name_are_refused(hub, model):
    hub.commit("main", files_of(model, "first") | files_of(model, "second", name="First"))

    step = act(hub.job("push"), ALL)

    assert (step.exit_code, calls(model)) == (2, 0)
    assert "Give each its own `name`" in step.messages("error")[0]


def test_a_fork_gets_one_comment_and_its_dispatch_runs_only_the_suite_that_it_touches(hub, model):
    with ModelServer() as service:
        service.reply = lambda body: (200, "right")
        untouched = config(name="second", target={"http": service.url, "watch": ["src/*"]})
        files = {"second/evalfence.yaml": untouched, "second/cases.jsonl": jsonl(numbered(5)), "second/src/a": ""}
        hub.commit("main", files_of(model, "first") | files)
        both = {"config": "first/evalfence.yaml\nsecond/evalfence.yaml"}
        assert act(hub.job("push"), both).exit_code == 0
        calls(service)
        pr = fork(hub, {"first/prompt.md": BAD})
        job = hub.job("pull_request", pr)
        assert act(job, both).outputs["verdict"] == "error"
        companion(hub, job, **both)
        (comment,) = hub.comments(pr)
        assert f"pull-request: {pr.number}" in comment.body

        assert (dispatch(hub, pr, **both).exit_code, len(hub.reruns), calls(service)) == (1, 1, 0)
        again = job.rerun()
        assert act(again, both).outputs["verdict"] == "block"
        companion(hub, again, **both)

    assert hub.comments(pr) == [comment]
    assert "1 of 2 suites blocked" in comment.body
    assert "refund ticket 18" in comment.body


def test_shards_split_each_suite_and_a_missing_part_of_one_is_an_error(hub, model, suites):
    pr = propose(hub, {"first/prompt.md": REWORDED, "third/prompt.md": BAD})
    job = hub.job("pull_request", pr)
    merging = ALL | {"merge-shards": 2, "wait-seconds": 0}
    assert act(job.sibling(), ALL | {"shard": "1/2"}, complete=False).exit_code == 0
    assert act(job.sibling(), {"config": "first/evalfence.yaml", "shard": "2/2"}, complete=False).exit_code == 0
    assert (calls(model), hub.statuses(pr.head_sha), hub.comments(pr)) == (30, [], [])
    assert act(job, merging).outputs["verdict"] == "error"
    assert [state(hub, pr.head_sha, name) for name in NAMES] == ["success", "success", "error"]

    again = job.rerun()
    assert (act(again.sibling(), ALL | {"shard": "2/2"}, complete=False).exit_code, calls(model)) == (0, 10)
    assert act(again, merging).exit_code == 1

    assert [state(hub, pr.head_sha, name) for name in NAMES] == ["success", "success", "failure"]
    (comment,) = hub.comments(pr)
    assert "1 of 3 suites blocked" in comment.body


def test_an_error_that_has_passed_leaves_the_comment(hub, suites):
    pr = propose(hub, {"third/prompt.md": BAD})
    job = hub.job("pull_request", pr)
    hub.fail("GET", "/zip", 401)
    assert act(job, ALL).outputs["verdict"] == "error"
    (comment,) = hub.comments(pr)
    assert "answered 401" in comment.body

    assert (act(job.rerun(), ALL).outputs["verdict"], "answered 401" in comment.body) == ("block", False)


def test_a_cancelled_job_hands_on_the_answers_of_the_suites_that_it_had_finished(hub, model, suites):
    pr = propose(hub, {"first/prompt.md": REWORDED, "second/prompt.md": REWORDED})
    assert cancel_after(25, hub.job("pull_request", pr), model, ALL) == 3
    hub.commit("feature", {"README.md": "A typo."})

    assert (gate(hub, pr, ALL, action="synchronize").exit_code, calls(model)) == (0, 15)
