"""host/action.yml, with its scripts run as written and its two nested actions stood in for."""

import re
import shutil
import site
import sys
import venv
from hashlib import sha256
from pathlib import Path

import pytest
import yaml

from evalfence.github.artifacts import Uploader
from evalfence.github.errors import GitHubError
from tests.support.packages import OFFLINE, wheel
from tests.support.workspace import app, config, jsonl, numbered

ROOT = Path(__file__).parents[3]
MANIFEST = yaml.safe_load((ROOT / "host/action.yml").read_bytes())


@pytest.fixture(scope="module")
def action(tmp_path_factory):
    """A copy whose lock file pins one local wheel, which lends it the packages that the tests run with."""
    folder = tmp_path_factory.mktemp("action")
    shutil.copytree(ROOT / "host", folder / "host")
    (folder / "src").symlink_to(ROOT / "src")
    lent = wheel(folder, "lent", "1", {"lent.pth": site.getsitepackages()[0]})
    (folder / "requirements.lock").write_text(f"{lent} --hash=sha256:{sha256(lent.read_bytes()).hexdigest()}\n")
    venv.create(folder / "users", symlinks=True)
    (Path(site.getsitepackages([folder / "users"])[0]) / "only_theirs.py").write_text("")
    return folder


def value_of(expression, context):
    """As much of GitHub's expressions as the manifest uses."""
    python = re.sub(r"\b(inputs|steps)\.[\w.-]+", lambda name: repr(context.get(name[0], "")), expression)
    return eval(python.replace("||", "or"))


def filled(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(value_of(found[1].strip(), context)), str(text))


def composite(action, job):
    """Its outputs, and whether it succeeded."""
    context = {f"inputs.{name}": spec.get("default", "") for name, spec in MANIFEST["inputs"].items()}
    context |= {"inputs.github-token": job.token, "steps.python.outputs.python-path": sys.executable}
    path = f"{action / 'users/bin'}:{job.env()['PATH']}"
    env, succeeded = OFFLINE | {"GITHUB_ACTION_PATH": str(action / "host"), "PATH": path}, True
    for step in MANIFEST["runs"]["steps"]:
        if not (succeeded and value_of(step.get("if", "True"), context)):
            continue
        if "run" in step:
            own = {name: filled(text, context) for name, text in step["env"].items()}
            done = job.run([step["shell"], "-eo", "pipefail", "-c", step["run"]], env=env | own, container=False)
            print(done.log)
            context |= {f"steps.{step['id']}.outputs.{name}": text for name, text in done.outputs.items()}
            succeeded = done.exit_code == 0
        elif step["uses"].startswith("actions/upload-artifact@"):
            name, folder = (filled(step["with"][key], context) for key in ("name", "path"))
            try:
                Uploader(job.env()).upload(name, {file.name: file.read_bytes() for file in Path(folder).iterdir()})
            except GitHubError:
                succeeded = filled(step["continue-on-error"], context) == "True"
    return {name: filled(spec["value"], context) for name, spec in MANIFEST["outputs"].items()}, succeeded


@pytest.fixture
def suite(hub):
    files = {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(6))}
    hub.commit("main", files | {"app.py": "import only_theirs\n" + app("'right'")})


def test_it_records_a_baseline_and_gates_with_the_jobs_own_python(hub, action, suite):
    outputs, succeeded = composite(action, hub.job("push"))
    assert (succeeded, outputs["score"]) == (True, "1")

    hub.commit("feature", {"app.py": app("'wrong'")})
    pr = hub.open_pr("feature")
    job = hub.job("pull_request", pr)
    outputs, succeeded = composite(action, job)

    assert (succeeded, outputs["verdict"], outputs["baseline-score"]) == (False, "block", "1")
    assert (job.workspace / outputs["json-path"]).exists()
    assert "No baseline was on record" not in hub.comments(pr)[0].body
    assert [status.state for status in hub.statuses(pr.head_sha)] == ["failure"]


def test_a_baseline_that_cannot_be_uploaded_fails_the_job(hub, action, suite):
    hub.fail("POST", "CreateArtifact", 403, times=9)

    assert not composite(action, hub.job("push"))[1]
    assert hub.statuses(hub.sha()) == []
