"""From `init` in a repository with a real suite to a blocked pull request, with no edit by hand.

The written workflow's last step runs as written, on the host action. Its installs need a registry, so the packages
that the tests run with stand in for them.
"""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from tests.runners.suites import NODE_MODULES, PROMPTFOO
from tests.support.action import propose
from tests.support.host import HostAction

OLD_WORKFLOW = """\
on: pull_request
jobs:
  evals:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: {}
      - run: {}
        env:
          CALL_LOG: ${{{{ secrets.LOG }}}}
"""
OLD_STEPS = {
    "pytest": ("pip install pytest", "python -m pytest evals"),
    "vitest": ("npm ci", "npm run evals"),
    "promptfoo": ("npm install --global promptfoo", "promptfoo eval -o results.json"),
}


def files_of(suite):
    names = suite.git("ls-files", "--cached", "--others", "--exclude-standard").decode().splitlines()
    return {name: suite.read(name) for name in names}


@pytest.mark.parametrize("runner", OLD_STEPS)
def test_one_broken_test_blocks_as_it_did_before(hub, make_suite, tmp_path_factory, runner):
    suite = make_suite(runner)
    (suite.folder / "evalfence.yaml").unlink()
    suite.write(".github/workflows/evals.yml", OLD_WORKFLOW.format(*OLD_STEPS[runner]))
    if runner == "vitest":
        suite.write("package.json", json.dumps({"scripts": {"evals": "vitest run --globals --no-cache"}}))
    suite.commit()

    done = suite.call("init", "--action", "acme/evalfence@v1")
    assert "delete .github/workflows/evals.yml" in done.printed
    (job,) = yaml.safe_load(suite.read(".github/workflows/evalfence.yml"))["jobs"].values()
    *_, install, gate = job["steps"]
    assert (install["run"], gate["uses"]) == (OLD_STEPS[runner][0], "acme/evalfence/host@v1")

    action = HostAction(tmp_path_factory.mktemp("action"))
    programs = [Path(program).parent for program in (sys.executable, PROMPTFOO) if program]
    env = {name: value.replace("${{ secrets.LOG }}", str(suite.log)) for name, value in gate["env"].items()}
    env |= {name: value for name, value in os.environ.items() if name.startswith(("PROMPTFOO_", "PYTEST_DISABLE"))}
    env["npm_config_update_notifier"] = "false"

    def run_workflow(*event):
        job = hub.job(*event)
        if runner == "vitest":
            (job.workspace / "node_modules").symlink_to(NODE_MODULES)
        path = os.pathsep.join([*map(str, programs), action.env(job)["PATH"]])
        return action.run(job, gate.get("with"), env | {"PATH": path}, timeout=300)

    hub.commit("main", files_of(suite))
    push = run_workflow("push")
    assert (push.exit_code, push.outputs.get("score")) == (0, "1"), push.log

    suite.app(wrong=[3])
    pr = propose(hub, files_of(suite))
    blocked = run_workflow("pull_request", pr)
    assert (blocked.exit_code, blocked.outputs["verdict"]) == (1, "block"), blocked.log
    assert [status.state for status in hub.statuses(pr.head_sha)] == ["failure"]
    assert "Blocked" in hub.comments(pr)[0].body
