"""A cancelled job's answers serve the next."""

import os
import signal
import threading
from itertools import count

import pytest

from tests.support.action import BAD, KEY, REWORDED, act, calls, gate, propose, recorded, route
from tests.support.github.process import start_action


def cancel_after(answers, job, model, inputs=None):
    """Runs the job until the model has given so many answers, and then cancels it as the runner does."""
    turns, reached, over = count(), threading.Event(), threading.Event()

    def reply(body):
        if next(turns) >= answers:
            reached.set()
            over.wait(60)
        return route(body)

    model.reply = reply
    env = job.env({"concurrency": 1} | (inputs or {})) | {"MODEL_KEY": KEY}
    process = start_action(job.workspace, env, job.folder / "log")
    assert reached.wait(60)
    os.kill(process.pid, signal.SIGINT)
    process.join()
    over.set()
    job.workflow_run.complete("cancelled")
    model.reply = route
    calls(model)
    return process.exitcode


@pytest.mark.parametrize("next_job", ["push", "re-run"])
def test_the_next_job_pays_only_for_what_the_cancelled_one_had_not(hub, model, next_job):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": REWORDED})
    job = hub.job("pull_request", pr)
    assert cancel_after(12, job, model) == 3
    assert (hub.statuses(pr.head_sha), hub.comments(pr)) == ([], [])

    if next_job == "push":
        hub.commit("feature", {"README.md": "A typo."})
        step = gate(hub, pr, action="synchronize")
    else:
        step = act(job.rerun())
    assert (step.exit_code, calls(model)) == (0, 8), step.log


def test_they_do_not_serve_a_push_that_changes_the_requests(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": REWORDED})
    cancel_after(19, hub.job("pull_request", pr), model)
    hub.commit("feature", {"prompt.md": BAD})
    assert gate(hub, pr, action="synchronize").exit_code == 1
    assert calls(model) >= 20
