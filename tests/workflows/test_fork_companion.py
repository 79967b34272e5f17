"""The companion's job builds the image, so its `if` must pass only the runs that could not comment for themselves."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.runners.suites import NODE_MODULES
from tests.support.action import propose
from tests.support.shared import REPOSITORY


@pytest.mark.skipif(not (NODE_MODULES / "@actions/expressions").exists(), reason="run `npm ci` in tests/runners")
def test_it_starts_only_for_forks_and_dependabot(hub):
    own = propose(hub, {"a.txt": "a"})
    hub.commit("outsider:patch", {"b.txt": "b"})
    fork = hub.open_pr("outsider:patch")
    hub.commit("bump", {"c.txt": "c"})
    bump = hub.open_pr("bump", author="dependabot[bot]")
    runs = {
        "our own pull request": hub.job("pull_request", own),
        "a push": hub.job("push"),
        "a push by Dependabot": hub.job("push", "bump", actor="dependabot[bot]"),
        "a queue entry": hub.job("merge_group", own),
        "a fork": hub.job("pull_request", fork),
        "a fork that we labelled": hub.job("pull_request", fork, label="accept-regression", actor="maintainer"),
        "Dependabot": hub.job("pull_request", bump),
    }
    events = [hub.job("workflow_run", run).trigger.payload for run in runs.values()]
    contexts = [{"repository": hub.repository, "event": event} for event in events]
    workflow = yaml.safe_load((REPOSITORY / "example-workflows/fork-comment.yml").read_bytes())
    command = ["node", Path(__file__).with_name("evaluate.mjs"), workflow["jobs"]["comment"]["if"]]

    results = subprocess.check_output(command, input=json.dumps(contexts), text=True).split()

    started = [name for name, result in zip(runs, results, strict=True) if result == "true"]
    assert started == ["a fork", "a fork that we labelled", "Dependabot"]
