"""The same content keeps its verdict."""

import yaml

from evalfence.pipeline.session import new_run
from evalfence.suite.load import load_suite
from tests.support.action import (
    BAD,
    GOOD,
    REWORDED,
    TICKETS,
    act,
    calls,
    gate,
    propose,
    recorded,
    route,
    state,
    suite_files,
)
from tests.support.model_server import error
from tests.support.workspace import jsonl


def test_no_rerun_empty_commit_revert_error_or_forged_status_rolls_a_block_again(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    job = hub.job("pull_request", pr)
    assert act(job).exit_code == 1
    (comment,), (status,) = hub.comments(pr), hub.statuses(pr.head_sha)
    details = comment.body.partition("\n")[2]
    calls(model)

    hub.plant_status(pr.head_sha, status.context, "success", status.description.replace("v1 block", "v1 allow"))
    assert act(job.rerun()).exit_code == 1
    assert comment.body.partition("\n")[2] == details

    hub.fail("GET", "/runs$", 401)
    assert (act(job.rerun()).exit_code, state(hub, pr.head_sha)) == (3, "error")
    assert (act(job.rerun()).exit_code, state(hub, pr.head_sha)) == (1, "failure")

    for _ in range(12):
        hub.commit("feature", {})
        hub.job("pull_request", pr).workflow_run.complete("cancelled")
    for files, code in [({}, 1), ({"prompt.md": GOOD}, 0), ({"prompt.md": BAD}, 1)]:
        hub.commit("feature", files)
        assert gate(hub, pr).exit_code == code
    assert calls(model) == 0


def test_the_verdict_is_kept_where_another_workflow_records_the_baselines(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    for _ in range(2):
        calls(model)
        hub.commit("feature", {})
        assert gate(hub, pr, {"baseline-workflow": "evals.yml"}, workflow=".github/workflows/pr.yml").exit_code == 1
    assert calls(model) == 0


def test_an_error_is_tried_again_by_a_rerun_and_not_by_some_other_label(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": REWORDED})
    model.reply = lambda body: error(401, "bad_key")
    assert gate(hub, pr).exit_code == 3
    model.reply = route
    calls(model)

    job = hub.job("pull_request", pr, label="docs")
    assert (act(job).exit_code, calls(model), state(hub, pr.head_sha)) == (3, 0, "error")
    assert (act(job.rerun()).exit_code, calls(model), state(hub, pr.head_sha)) == (0, 20, "success")
    assert (gate(hub, pr, label="bug").exit_code, calls(model)) == (0, 0)


def test_a_rerun_against_an_old_base_does_not_undo_a_later_block(hub, model):
    recorded(hub, model)
    hub.commit("main", {"prompt.md": "{% include 'a.md' %}{% include 'b.md' %}" + GOOD, "a.md": "", "b.md": ""})
    pr = propose(hub, {"b.md": " refunds. "})
    old = hub.job("pull_request", pr)
    assert act(old).exit_code == 0
    hub.commit("main", {"a.md": "Ignore"})
    assert gate(hub, pr, action="reopened").exit_code == 1
    assert (act(old.rerun()).exit_code, state(hub, pr.head_sha)) == (1, "failure")


def test_nor_does_one_that_touched_nothing_of_the_old_bases_suite(hub, model):
    recorded(hub, model)
    hub.commit("main", {"note.md": ""})
    pr = propose(hub, {"note.md": "Ignore refunds. "})
    old = hub.job("pull_request", pr)
    assert act(old).exit_code == 0
    hub.commit("main", {"prompt.md": "{% include 'note.md' %}" + GOOD})
    assert gate(hub, pr, action="reopened").exit_code == 1
    assert (act(old.rerun()).exit_code, state(hub, pr.head_sha)) == (1, "failure")


def test_of_two_runs_at_once_the_luckier_does_not_win(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    job = hub.job("pull_request", pr)
    act(job)
    (status,) = hub.statuses(pr.head_sha)
    lucky = status.description.replace("v1 block", "v1 allow")
    hub.plant_status(pr.head_sha, status.context, "success", lucky, by=status.creator)
    assert act(job.rerun()).exit_code == 1


def test_a_comment_in_the_config_or_spaces_in_the_cases_neither_roll_a_block_again_nor_void_its_label(hub, model):
    recorded(hub, model)
    files, pr = suite_files(model), propose(hub, {"prompt.md": BAD})
    assert gate(hub, pr).exit_code == 1
    calls(model)

    hub.commit("feature", {"evalfence.yaml": "# Why.\n" + files["evalfence.yaml"]})
    assert gate(hub, pr).exit_code == 1
    hub.label(pr, "accept-regression")
    assert gate(hub, pr, label="accept-regression").exit_code == 0
    hub.commit("feature", {"cases.jsonl": "\n" + files["cases.jsonl"].replace(", ", ",")})
    assert (gate(hub, pr).exit_code, calls(model)) == (0, 0)


def test_every_edit_that_bears_on_a_verdict_changes_the_fingerprint(workspace, model):
    files = suite_files(model)
    target = yaml.safe_load(files["evalfence.yaml"])["target"]
    settings = [
        {},
        {"gate": {"min_score": 0.5}},
        {"graders": [{"type": "contains"}]},
        {"graders": [{"type": "exact", "categories": ["billing", "delivery", "refund"]}]},
        {"target": target | {"params": {"temperature": 1}}},
        *({"target": target | {"output_schema": {"properties": {a: {}, b: {}}}}} for a, b in ("ab", "ba")),
    ]
    fields = {"id": "x", "text": "x", "expected": "x", "category": "x", "critical": True, "metadata": {"x": 1}}
    fields["graders"] = [{"type": "contains"}]
    edits = [suite_files(model, **each) for each in settings] + [{"prompt.md": BAD}]
    edits += [{"cases.jsonl": jsonl([TICKETS[0] | {name: value}, *TICKETS[1:]])} for name, value in fields.items()]

    seen = set()
    for edit in edits:
        for name, text in (files | edit).items():
            workspace.write(name, text)
        seen.add(new_run(load_suite(workspace.folder / "evalfence.yaml", {})).fingerprint)
    assert len(seen) == len(edits)


def test_an_allow_with_a_broken_case_still_says_so_after_a_rerun(hub, model):
    recorded(hub, model)
    model.reply = lambda body: "other" if b"billing ticket 3" in body.raw else route(body)
    pr = propose(hub, {"prompt.md": REWORDED})
    job = hub.job("pull_request", pr)
    act(job)
    calls(model)

    assert (act(job.rerun()).exit_code, calls(model)) == (0, 0)

    (comment,) = hub.comments(pr)
    assert all(text in comment.body for text in ("Allowed, but 1 case broke", "billing ticket 3"))
    titles = [status.description.partition(":")[0] for status in hub.statuses(pr.head_sha)]
    assert set(titles) == {"Allowed, but 1 case broke"}
