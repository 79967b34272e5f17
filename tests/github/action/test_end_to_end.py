from tests.support.action import BAD, REWORDED, act, suite_files


def test_a_regression_is_blocked_and_its_fix_is_allowed_in_one_comment(hub, model):
    hub.commit("main", suite_files(model))
    push = act(hub.job("push"), fresh=True)
    assert push.exit_code == 0, push.log
    assert len(model.requests) == 60

    first = hub.commit("feature", {"prompt.md": BAD})
    pr = hub.open_pr("feature")
    regression = act(hub.job("pull_request", pr), fresh=True)
    (comment,) = hub.comments(pr)
    assert regression.exit_code == 1, regression.log
    assert (regression.outputs["verdict"], regression.outputs["score"]) == ("block", "0.9")
    assert [status.state for status in hub.statuses(first)] == ["failure"]
    assert all(text in comment.body for text in ("Blocked", "`refund`", "`t18`", "`t19`"))
    assert regression.summary.strip() in comment.body

    second = hub.commit("feature", {"prompt.md": REWORDED})
    job = hub.job("pull_request", pr, action="synchronize")
    fix = act(job, fresh=True)
    assert fix.exit_code == 0, fix.log
    assert [status.state for status in hub.statuses(second)] == ["success"]
    assert [each.id for each in hub.comments(pr)] == [comment.id]
    assert "Allowed" in hub.comments(pr)[0].body
    assert (job.workspace / fix.outputs["report-path"] / "comment.md").read_text() in hub.comments(pr)[0].body
