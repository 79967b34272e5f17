"""A pytest suite through the Action, on the stand-in GitHub."""

from tests.support.action import act, propose


def files_of(suite):
    return {name: suite.read(name) for name in ("evalfence.yaml", "app.py", suite.test_file, ".gitignore")}


def run_action(hub, suite, *event, **options):
    return act(hub.job(*event, **options), secrets={"CALL_LOG": str(suite.log)})


def test_a_pull_request_that_breaks_tests_is_blocked_and_its_fix_is_allowed(hub, make_suite):
    suite = make_suite("pytest")
    hub.commit("main", files_of(suite))
    push = run_action(hub, suite, "push")
    assert push.exit_code == 0, push.log
    assert len(suite.calls()) == 36

    suite.app(wrong=range(4))
    pr = propose(hub, files_of(suite))
    blocked = run_action(hub, suite, "pull_request", pr)
    (comment,) = hub.comments(pr)
    assert blocked.exit_code == 1, blocked.log
    assert all(text in comment.body for text in ("Blocked", suite.id(3), suite.failure))
    assert "file=evals/test_routes.py" in blocked.log
    assert len(suite.calls()) == 12 + 4 * 2

    suite.app(note="\n")
    hub.commit("feature", files_of(suite))
    allowed = run_action(hub, suite, "pull_request", pr, action="synchronize")
    assert allowed.exit_code == 0, allowed.log
    assert len(suite.calls()) == 12


def test_a_base_with_no_baseline_is_evaluated_on_the_spot(hub, make_suite):
    suite = make_suite("pytest")
    hub.commit("main", files_of(suite))
    suite.app(wrong=range(4))
    blocked = run_action(hub, suite, "pull_request", propose(hub, files_of(suite)))
    assert (blocked.exit_code, blocked.outputs["verdict"]) == (1, "block"), blocked.log
    assert len(suite.calls()) == 2 * (12 + 4 * 2)


def test_a_merge_adopts_the_results_of_its_pull_requests_tests(hub, make_suite):
    suite = make_suite("pytest")
    hub.commit("main", files_of(suite))
    run_action(hub, suite, "push")
    suite.app(note="# Reworded.\n")
    pr = propose(hub, files_of(suite))
    suite.calls()
    assert (run_action(hub, suite, "pull_request", pr).exit_code, len(suite.calls())) == (0, suite.count)

    hub.merge(pr, squash=True)
    merge = run_action(hub, suite, "push")
    assert (merge.exit_code, merge.outputs["score"], suite.calls()) == (0, "1", []), merge.log

    suite.app(wrong=range(4))
    assert run_action(hub, suite, "pull_request", propose(hub, files_of(suite), "second")).exit_code == 1
