import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.action import BAD, GOOD, REWORDED, TICKETS, act, suite_files
from tests.support.github.hub import zipped
from tests.support.github.state import DEPENDABOT, PERMISSIONS
from tests.support.workspace import app, config, jsonl

GRADER = {"type": "python", "function": "rules.py:fine", "watch": ["rules.py"]}
RULES = "import colorsys\n\ndef fine(output, case):\n    return True\n"


def fork(hub, files, owner="outsider"):
    hub.commit(f"{owner}:change", files)
    pr = hub.open_pr(f"{owner}:change")
    hub.test_merge(pr)
    return pr


def dispatch(hub, pr, **inputs):
    permissions = PERMISSIONS | {"actions": "write"}
    job = hub.job("workflow_dispatch", workflow=".github/workflows/fork-dispatch.yml", permissions=permissions)
    return act(job, {"pull-request": pr.number, "baseline-workflow": "evals.yml"} | inputs)


def companion(hub, job, **inputs):
    return act(hub.job("workflow_run", job, workflow=".github/workflows/fork-comment.yml"), inputs, secrets={})


@pytest.fixture
def recorded(hub, model):
    hub.commit("main", suite_files(model))
    assert act(hub.job("push")).exit_code == 0
    model.requests.clear()


def test_an_unrelated_fork_passes_with_no_baseline_no_call_and_no_comment(hub, model):
    hub.commit("main", suite_files(model))
    pr = fork(hub, {"README.md": "Better words.\n"})
    job = hub.job("pull_request", pr)

    assert act(job).outputs["verdict"] == "allow"
    assert companion(hub, job).exit_code == 0
    assert (model.requests, hub.comments(pr)) == ([], [])


def test_a_fork_waits_for_a_dispatch_and_its_verdict_serves_that_head_alone(hub, model, recorded):
    pr = fork(hub, {"prompt.md": REWORDED, "README.md": "Better words.\n"})
    job = hub.job("pull_request", pr)
    own = act(job)
    assert (own.exit_code, own.outputs["verdict"], model.requests) == (3, "error", [])
    assert companion(hub, job).exit_code == 0
    assert f"pull-request: {pr.number}" in hub.comments(pr)[0].body

    hub.commit("main", {"cases.jsonl": jsonl(TICKETS[::-1])})
    hub.test_merge(pr)
    act(hub.job("push"))
    hub.commit("main", {"other.txt": "The base moves on again, and GitHub's merge lags."})
    run = dispatch(hub, pr)
    assert run.exit_code == 0, run.log
    assert len(model.requests) == len(TICKETS)
    assert job.workflow_run.status == "queued"
    again = job.rerun()
    assert act(again).outputs["verdict"] == "allow"
    companion(hub, again)
    (comment,) = hub.comments(pr)
    assert all(text in comment.body for text in ("Allowed", "`billing`"))

    hub.commit("outsider:change", {"prompt.md": BAD})
    assert "has not merged the latest commit" in dispatch(hub, pr).log
    assert act(hub.job("pull_request", pr, action="synchronize")).outputs["verdict"] == "error"


def test_a_dispatched_block_is_kept_until_a_label_accepts_it(hub, model, recorded):
    pr = fork(hub, {"prompt.md": BAD})
    job = hub.job("pull_request", pr)
    act(job)
    assert dispatch(hub, pr).exit_code == 1
    calls = len(model.requests)
    assert dispatch(hub, pr).exit_code == 1
    assert act(job.rerun()).exit_code == 1
    assert len(model.requests) == calls

    hub.label(pr, "accept-regression")
    labelled = hub.job("pull_request", pr, label="accept-regression", actor="maintainer")
    assert act(labelled).exit_code == 0
    companion(hub, labelled)
    (comment,) = hub.comments(pr)
    assert all(text in comment.body for text in ("Accepted by `maintainer`", "`t18`"))


def test_a_label_holds_though_another_fork_has_a_branch_of_the_same_name(hub, recorded):
    pr = fork(hub, {"prompt.md": BAD})
    act(hub.job("pull_request", pr))
    hub.job("pull_request", fork(hub, {"README.md": "Better words."}, "stranger"))
    hub.label(pr, "accept-regression")

    assert "Accepted by" in dispatch(hub, pr).summary


def test_a_verdict_is_not_adopted_under_other_settings_or_once_the_base_has_changed(hub, recorded):
    pr = fork(hub, {"prompt.md": REWORDED})
    run = dispatch(hub, pr)
    assert (run.exit_code, "no finished run" in run.summary) == (0, True)

    assert act(hub.job("pull_request", pr), {"trials": 5}).outputs["verdict"] == "error"
    hub.commit("main", {"cases.jsonl": jsonl(TICKETS[1:])})
    assert act(hub.job("pull_request", pr)).outputs["verdict"] == "error"


def with_grader(grader):
    return {"cases.jsonl": jsonl([TICKETS[0] | {"graders": [grader]}, *TICKETS[1:]])}


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"evalfence.yaml": "name: tickets\n"}, "`evalfence.yaml`"),
        ({"rules.py": RULES + "# changed\n"}, "`rules.py`"),
        ({"prompt.md": Path("README.md")}, "links or submodules"),
        (
            {"prompt.md": '{% include "colorsys.py" %}' + GOOD, "colorsys.py": "# the grader imports this"},
            "colorsys.py",
        ),
        (with_grader(GRADER | {"interpreter": "./prompt.md"}), "add graders"),
        (with_grader({"type": "similar", "model": "openai/e", "threshold": 0.5}), "add graders"),
    ],
    ids=["config", "code", "link", "code included as a prompt", "another interpreter", "a grader that calls out"],
)
def test_a_dispatch_refuses_all_but_prompts_and_cases(hub, model, files, named):
    hub.commit("main", suite_files(model) | with_grader(GRADER) | {"rules.py": RULES})
    pr = fork(hub, {"prompt.md": REWORDED} | files)

    run = dispatch(hub, pr)

    assert (run.exit_code, model.requests, hub.reruns) == (2, [], []), run.log
    assert named in hub.comments(pr)[0].body
    assert [status.state for status in hub.statuses(pr.head_sha)] == ["error"]


def test_code_that_names_no_files_makes_every_other_file_code(hub, model):
    graders = [{"type": "python", "function": "rules.py:fine"}]
    hub.commit("main", suite_files(model, graders=graders) | {"rules.py": RULES})

    run = dispatch(hub, fork(hub, {"prompt.md": REWORDED, "helpers.py": ""}))

    assert (run.exit_code, model.requests) == (2, [])
    assert "`helpers.py`" in run.log


def test_a_dispatch_takes_new_case_files_and_leaves_the_forks_other_files_behind(hub, model):
    files = suite_files(model, cases="*.jsonl", graders=[{"type": "exact"}, GRADER])
    hub.commit("main", files | {"rules.py": RULES})
    more = jsonl([{"id": "new", "text": "billing afresh", "expected": "billing", "category": "billing"}])

    run = dispatch(hub, fork(hub, {"more.jsonl": more, "colorsys.py": "raise SystemExit('imported')"}))

    assert run.exit_code == 0, run.log
    assert any(b"billing afresh" in request.raw for request in model.requests)


def test_a_dispatch_refuses_a_change_to_a_module_that_watch_omits(hub, model):
    files = suite_files(model, graders=[{"type": "exact"}, GRADER])
    hub.commit("main", files | {"rules.py": "import helpers\n" + RULES, "helpers.py": ""})

    run = dispatch(hub, fork(hub, {"prompt.md": REWORDED, "helpers.py": "raise SystemExit('imported')"}))

    assert (run.exit_code, "`helpers.py`" in run.log) == (2, True), run.log


def test_a_dispatch_for_a_pull_request_that_has_keys_leaves_it_alone(hub, model):
    hub.commit("main", suite_files(model))
    hub.commit("feature", {"prompt.md": BAD})
    pr = hub.open_pr("feature")

    assert dispatch(hub, pr).exit_code == 2
    assert (model.requests, hub.comments(pr), hub.statuses(pr.head_sha)) == ([], [], [])


def test_dependabot_is_told_once_whether_or_not_its_token_writes(hub, recorded):
    for branch, permissions in (("read-only", None), ("writing", PERMISSIONS)):
        hub.commit(branch, {"prompt.md": REWORDED})
        pr = hub.open_pr(branch, author=DEPENDABOT)
        job = hub.job("pull_request", pr, permissions=permissions)
        assert act(job).outputs["verdict"] == "error"
        companion(hub, job)
        (comment,) = hub.comments(pr)
        assert ("its author controls" in comment.body) == (permissions is None)


def test_a_forged_report_is_shown_as_its_authors_word_and_sets_no_status(hub, recorded):
    pr = fork(hub, {"prompt.md": BAD})
    job = hub.job("pull_request", pr)
    act(job)
    (artifact,) = [each for each in hub.artifacts.values() if each.run is job.workflow_run]
    report = json.loads(artifact.files["verdict.json"])
    forged = {"verdict": "allow", "accepted_by": "maintainer", "remembered": True, "tag": "0", "reasons": ["@team"]}
    hub.artifacts[artifact.id] = replace(artifact, archive=zipped({"verdict.json": json.dumps(report | forged)}))

    assert companion(hub, job).exit_code == 0

    (comment,) = hub.comments(pr)
    assert all(text in comment.body for text in ("Blocked", "its author controls"))
    assert "@team" not in comment.body
    assert hub.statuses(pr.head_sha) == []


def test_nothing_runs_under_pull_request_target(hub, model):
    hub.commit("main", suite_files(model))

    run = act(hub.job("pull_request_target", fork(hub, {"prompt.md": REWORDED})))

    assert (run.exit_code, model.requests) == (2, [])
    assert "pull_request_target" in run.messages("error")[0]


def test_a_forks_block_for_want_of_a_baseline_gets_its_comment(hub):
    rows = [{"id": "a", "input": "q", "expected": "right"}]
    files = {
        "evalfence.yaml": config(gate={"min_score": 0.5}),
        "cases.jsonl": jsonl(rows),
        "app.py": app("'wrong'"),
    }
    pr = fork(hub, files)
    job = hub.job("pull_request", pr)

    assert act(job).exit_code == 1
    companion(hub, job)
    (comment,) = hub.comments(pr)
    assert "Blocked" in comment.body


def test_the_companion_says_when_an_allowed_fork_broke_a_case(hub):
    cases = jsonl([ticket | {"expected": "right"} for ticket in TICKETS])
    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": cases, "app.py": app("'right'")})
    act(hub.job("push"))
    pr = fork(hub, {"app.py": app("'wrong' if inputs['text'] == 'billing ticket 3' else 'right'")})
    job = hub.job("pull_request", pr)
    assert act(job).exit_code == 0

    companion(hub, job)

    assert "Allowed, but 1 case broke" in hub.comments(pr)[0].body
