"""Several suites in one step."""

import json

import pytest

from tests.support.action import BAD, REWORDED, act, baselines, calls, gate, propose, state, suite_files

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
