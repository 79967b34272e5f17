import sys

from tests.support.action import BAD, REWORDED, act, calls, gate, propose, recorded, state, suite_files
from tests.support.model_server import error

REPORT = {"mode": "report"}


def test_an_unrelated_change_passes_with_no_comment_and_no_calls_with_or_without_a_baseline(hub, model):
    hub.commit("main", suite_files(model))
    pr = propose(hub, {"README.md": "Unrelated."})
    assert (gate(hub, pr).exit_code, state(hub, pr.head_sha), calls(model)) == (0, "success", 0)
    recorded(hub, model)
    job = hub.job("merge_group", pr)
    assert (act(job).exit_code, state(hub, job.sha), calls(model), hub.comments(pr)) == (0, "success", 0, [])


def test_a_slow_old_run_leaves_the_newer_comment(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": REWORDED})
    old = hub.job("pull_request", pr)
    hub.commit("feature", {"prompt.md": BAD})
    assert (gate(hub, pr).exit_code, act(old).exit_code) == (1, 0)
    (comment,) = hub.comments(pr)
    assert ("Blocked" in comment.body, state(hub, pr.head_sha)) == (True, "failure")


def test_two_suites_keep_their_own_baselines_comments_and_statuses(hub, model):
    names = ["one", "two"]
    hub.commit("main", {f"{n}/{path}": text for n in names for path, text in suite_files(model, name=n).items()})
    inputs = [{"config": f"{name}/evalfence.yaml"} for name in names]
    push = hub.job("push")
    assert [act(push, each).exit_code for each in inputs] == [0, 0]
    pr = propose(hub, {"one/prompt.md": BAD, "two/prompt.md": REWORDED})
    job = hub.job("pull_request", pr)
    assert [act(job, each).exit_code for each in inputs] == [1, 0]
    assert [state(hub, pr.head_sha, name) for name in names] == ["failure", "success"]
    one, two = (comment.body for comment in hub.comments(pr))
    assert ("Blocked: `one`" in one, "Allowed: `two`" in two, "No baseline" in one + two) == (True, True, False)

    taken = suite_files(model, name="two")["evalfence.yaml"]
    assert "renames the suite" in gate(hub, propose(hub, {"one/evalfence.yaml": taken}, "rename"), inputs[0]).summary


def test_a_broken_config_is_an_error_under_the_suites_own_status_that_no_label_passes(hub, model):
    hub.commit("main", suite_files(model))
    pr = propose(hub, {"evalfence.yaml": "name: [tickets"})
    hub.label(pr, "accept-regression")
    assert (gate(hub, pr, label="accept-regression").exit_code, state(hub, pr.head_sha)) == (2, "error")
    assert "evalfence.yaml:" in hub.comments(pr)[0].body


def test_a_missing_permission_is_named_and_a_refused_comment_leaves_the_verdict(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    granted = {"contents": "read", "pull-requests": "read", "statuses": "write"}
    step = gate(hub, pr, permissions=granted)
    assert (step.exit_code, "`actions: read`" in step.summary) == (3, True)
    step = gate(hub, pr, permissions=granted | {"actions": "read"})
    assert (step.exit_code, state(hub, pr.head_sha), hub.comments(pr)) == (1, "failure", [])
    assert any("`pull-requests: write`" in text for text in step.messages("warning"))


def test_report_mode_fails_neither_the_job_nor_the_status(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": BAD})
    steps = [gate(hub, pr, REPORT)]
    assert "Would be blocked" in hub.comments(pr)[0].body
    assert gate(hub, pr).exit_code == 1

    hub.all_statuses.clear()
    hub.fail("POST", "CreateArtifact", 403, times=2)
    steps.append(act(hub.job("schedule"), REPORT))
    model.reply = lambda body: error(401, "bad_key")
    steps += [gate(hub, pr, REPORT), gate(hub, pr, REPORT | {"trials": "many"})]
    assert [(step.exit_code, step.messages("error")) for step in steps] == [(0, [])] * 4
    assert [status.state for status in hub.all_statuses] == ["success"] * 2


def test_a_crash_is_an_error_and_in_report_mode_no_failure(hub, model):
    hub.commit("main", suite_files(model))
    pr = propose(hub, {"README.md": "Unrelated."})

    def crash(function, inputs=None):
        imports = "import evalfence.github.action.main as m, evalfence.cli as c"
        code = f"{imports}\nm.{function} = None\nraise SystemExit(c.main())"
        return hub.job("pull_request", pr).run([sys.executable, "-I", "-c", code, "action"], inputs).exit_code

    assert (crash("gate_pull_request"), state(hub, pr.head_sha)) == (3, "error")
    assert (crash("publish"), crash("publish", REPORT)) == (3, 0)
