"""The example workflows for uv, Node and a service, each to a blocked pull request.

Their scripts run as written, on projects that need no registry. This machine's uv and Node stand in for the steps
that install those.
"""

import json
import os

import pytest
import yaml

from tests.support.action import propose
from tests.support.host import HostAction
from tests.support.shared import REPOSITORY
from tests.support.workspace import config, jsonl, numbered

OFFLINE = {"npm_config_offline": "true", "npm_config_audit": "false", "npm_config_update_notifier": "false"}
PYPROJECT = """\
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"

[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""
UV_LOCK = """\
version = 1
requires-python = ">=3.11"

[[package]]
name = "shop"
version = "1"
source = { editable = "." }
"""
SERVER = """\
const port = process.argv[process.argv.indexOf("--port") + 1];
require("node:http").createServer((_, reply) => reply.end("right")).listen(port, "127.0.0.1");
"""
NPM_PROJECT = {
    "package.json": json.dumps({"scripts": {"build": "mkdir -p dist && cp server.js dist/"}}),
    "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {"": {}}}),
    ".gitignore": "dist\nnode_modules\n",
}


def example(name):
    return (REPOSITORY / "example-workflows" / name).read_text()


def target_in_comment(text):
    """The config that a workflow's opening comment shows."""
    lines = [line.removeprefix("#") for line in text.splitlines() if line.startswith("#   ")]
    return yaml.safe_load("\n".join(lines))["target"]


PROJECTS = {
    "uv.yml": {
        "evalfence.yaml": config(target={"python": "shop:answer"}),
        "pyproject.toml": PYPROJECT,
        "uv.lock": UV_LOCK,
        # Only the project's own environment has its metadata.
        "src/shop/__init__.py": "import importlib.metadata as m\nm.version('shop')\nanswer = lambda inputs: 'right'\n",
    },
    "node.yml": NPM_PROJECT
    | {"evalfence.yaml": config(target={"node": "app.mjs:answer"}), "app.mjs": "export const answer = () => 'right';"},
    "service.yml": NPM_PROJECT
    | {"evalfence.yaml": config(target=target_in_comment(example("service.yml"))), "server.js": SERVER},
}


def run_steps(steps, job, action):
    """Runs a job's scripts as the runner does, and then the host action."""
    env = action.env(job) | OFFLINE
    for step in steps:
        script = step.get("run")
        if script and script != "pipx install uv":
            done = job.run(["bash", "-e", "-c", script], env=env, container=False, complete=False)
            assert done.exit_code == 0, done.log
            added = (job.folder / "file_commands/path").read_text().splitlines()
            env["PATH"] = os.pathsep.join([*added, env["PATH"]])
    assert steps[-1]["uses"] == "OWNER/evalfence/host@v1"
    return action.run(job, steps[-1].get("with"), env)


@pytest.mark.parametrize("name", PROJECTS)
def test_a_regression_is_blocked_against_the_bases_own_code(hub, tmp_path_factory, name):
    action = HostAction(tmp_path_factory.mktemp("action"))
    files = PROJECTS[name]
    hub.commit("main", files | {"cases.jsonl": jsonl(numbered(6))})
    pr = propose(hub, {path: text.replace("right", "wrong") for path, text in files.items()})
    steps = yaml.safe_load(example(name))["jobs"]["evals"]["steps"]

    step = run_steps(steps, hub.job("pull_request", pr), action)

    assert (step.exit_code, step.outputs["baseline-score"], step.outputs["score"]) == (1, "1", "0"), step.log
    assert [status.state for status in hub.statuses(pr.head_sha)] == ["failure"]
    assert "Blocked" in hub.comments(pr)[0].body
