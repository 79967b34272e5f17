import json
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from evalfence.github.action.inputs import Inputs
from tests.support.action import BAD, GOOD, TICKETS, act, suite_files
from tests.support.workspace import jsonl

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "example-workflows"
WORKFLOWS = sorted([*EXAMPLES.glob("*.yml"), *ROOT.glob(".github/workflows/*.yml")])


def read(path):
    return yaml.safe_load(path.read_bytes())


CONTAINER, HOST = read(ROOT / "action.yml"), read(ROOT / "host/action.yml")


def lint(name, *arguments, cwd=ROOT):
    if not (program := shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([program, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_workflow_passes_actionlint(tmp_path):
    """As local actions, ours have each `with` checked against their manifests."""
    for folder in (".git", ".github/workflows", "own/host"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("action.yml", "Dockerfile", "host/action.yml", "host/launch.mjs"):
        shutil.copy(ROOT / name, tmp_path / "own" / name)
    for path in WORKFLOWS:
        text = path.read_text().replace("OWNER/evalfence", "./own").replace("@v1\n", "\n")
        (tmp_path / ".github/workflows" / path.name).write_text(text)
    lint("actionlint", cwd=tmp_path)


def test_every_workflow_and_manifest_passes_zizmor():
    options = ["--offline", "--strict-collection", "--config", ".github/zizmor.yml"]
    lint("zizmor", *options, *WORKFLOWS, "action.yml", "host/action.yml")


def test_the_manifests_the_code_and_the_manual_agree():
    assert HOST["inputs"] == CONTAINER["inputs"]
    assert HOST["outputs"] == CONTAINER["outputs"]
    assert list(CONTAINER["inputs"]) == [field.alias for field in Inputs.model_fields.values()]

    defaults = {f"INPUT_{name.upper()}": spec.get("default", "") for name, spec in CONTAINER["inputs"].items()}
    token = {"INPUT_GITHUB-TOKEN": "token"}
    assert Inputs.from_environment(defaults | token) == Inputs.from_environment(token)

    manual = (ROOT / "docs/github.md").read_text()
    assert [name for name in CONTAINER["inputs"] | CONTAINER["outputs"] if f"`{name}`" not in manual] == []


def test_the_release_example_holds_a_change_to_the_last_release(hub, model):
    ((name, job),) = read(EXAMPLES / "release.yml")["jobs"].items()
    rules = json.loads((EXAMPLES / "release/ruleset.json").read_text())["rules"]
    assert [check["context"] for check in rules[-1]["parameters"]["required_status_checks"]] == [name]
    inputs = job["steps"][-1]["with"]
    settings = read(EXAMPLES / "release" / inputs["config"])
    settings["target"] = yaml.safe_load(suite_files(model)["evalfence.yaml"])["target"] | {
        "price": {"input": 1, "output": 1}
    }
    hub.commit("main", {inputs["config"]: yaml.safe_dump(settings), "cases.jsonl": jsonl(TICKETS), "prompt.md": GOOD})
    hub.tag("v1.1", release=True)
    hub.commit("release/1.2", {"prompt.md": BAD})
    hub.commit("backport", {"prompt.md": f"No worse than its branch. {BAD}"}, parent="release/1.2")

    run = act(hub.job("pull_request", hub.open_pr("backport", "release/1.2")), inputs)

    assert (run.exit_code, run.outputs["baseline-score"], run.outputs["score"]) == (1, "1", "0.9"), run.log
    assert len(model.requests) >= 2 * inputs["trials"] * len(TICKETS)
