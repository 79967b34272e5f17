import json
from importlib.metadata import PathDistribution

import jsonschema
import pytest

from evalfence.authoring.init import choices
from evalfence.authoring.init.workflow_text import shipped
from evalfence.clients.models.providers import PROVIDERS
from evalfence.files.yaml import parse_yaml
from tests.support.action import BAD, act, gate, propose, suite_files
from tests.support.shared import REPOSITORY
from tests.support.workspace import Workspace, numbered

WORKFLOW = ".github/workflows/evals.yml"


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for provider in PROVIDERS.values():
        for name in filter(None, (*provider.key_envs, provider.url_env)):
            monkeypatch.delenv(name, raising=False)


def written(workspace):
    paths = (path for path in workspace.folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(workspace.folder).as_posix(): path.read_text() for path in paths}


def step(workspace, name=WORKFLOW):
    (job,) = parse_yaml(workspace.read(name), name).value["jobs"].values()
    return job["steps"][-1]


def without_refunds(source):
    return "".join(line for line in source.splitlines(keepends=True) if '"refund":' not in line)


@pytest.mark.parametrize("name", ["evals.yml", "evals-schedule.yml"])
def test_the_shipped_workflow_is_the_example(name):
    assert shipped(name) == (REPOSITORY / "example-workflows" / name).read_text()


def test_init_a_push_and_a_pull_request_with_one_edit_reach_a_block(hub, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    workspace = Workspace(folder)
    workspace.git("init")
    assert workspace.call("init", "--action", "acme/evalfence@v1").code == 0
    files = written(workspace)
    hub.commit("main", files)
    push = act(hub.job("push"), step(workspace).get("with"))
    assert push.exit_code == 0, push.log
    pr = propose(hub, {"evals/starter.py": without_refunds(files["evals/starter.py"])})
    job = gate(hub, pr, step(workspace).get("with"))
    assert (job.exit_code, job.outputs["verdict"]) == (1, "block"), job.log
    assert "`refund`" in hub.comments(pr)[0].body


def test_replacing_the_samples_takes_the_label_once_and_the_new_suite_is_then_guarded(hub, model, workspace):
    workspace.call("init", "--action", "acme/evalfence@v1")
    hub.commit("main", written(workspace))
    act(hub.job("push"))
    name = parse_yaml(workspace.read("evalfence.yaml"), "").value["name"]
    pr = propose(hub, suite_files(model, name=name))
    blocked = gate(hub, pr)
    assert (blocked.exit_code, "accept-regression" in blocked.summary) == (1, True), blocked.log
    hub.label(pr, "accept-regression")
    assert gate(hub, pr, label="accept-regression", actor="maintainer").exit_code == 0
    hub.merge(pr)
    push = act(hub.job("push"))
    assert push.exit_code == 0, push.log
    assert gate(hub, propose(hub, {"prompt.md": BAD}, head="worse")).outputs["verdict"] == "block"


def test_with_no_key_the_starter_runs_and_the_placeholder_is_pointed_out(workspace):
    done = workspace.call("init")
    assert "replace `OWNER/evalfence@v1`" in done.printed
    workspace.record()
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["overall"]["candidate"], verdict["warnings"]) == ("allow", 1, [])


def test_the_commented_model_form_is_valid_and_the_schema_is_beside_it(workspace):
    workspace.call("init")
    text = workspace.read("evalfence.yaml")
    text = text.replace("  python:", "  #").replace("# model:", "model:").replace("# prompt:", "prompt:")
    workspace.write("evalfence.yaml", text)
    assert "72 calls" in workspace.call("run", "--dry-run").printed
    jsonschema.validate(parse_yaml(text, "").value, workspace.json(text.splitlines()[0].partition("$schema=")[2]))


def test_the_key_in_the_environment_picks_the_model_and_the_secret(workspace, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-secret-value")
    done = workspace.call("init", "--action", "acme/gate@v2")
    assert "model: gemini/" in workspace.read("evalfence.yaml")
    assert step(workspace)["env"] == {"GEMINI_API_KEY": "${{ secrets.GEMINI_API_KEY }}"}
    assert "a-secret-value" not in done.printed + str(written(workspace))
    assert "triggers, permissions and keys are right" in workspace.call("doctor").printed


def test_a_model_on_another_server_is_called(workspace, model):
    workspace.call("init", "--model", "openai/m", "--base-url", model.url)
    workspace.record_failing("--trials", "1")
    assert len(model.requests) == 24


def test_an_app_in_a_subfolder_gets_its_config_packages_and_branch(workspace):
    workspace.git("init", "--initial-branch", "develop")
    workspace.write("bot/app.py", "def answer(inputs):\n    return inputs['input']\n")
    workspace.write("bot/requirements.txt", "")
    workspace.write(WORKFLOW, "name: Evals\n")
    inner = Workspace(workspace.folder / "bot")
    assert inner.call("init", "--python", "app.py:answer", "--action", "acme/evalfence@v1").code == 0
    name = ".github/workflows/evalfence.yml"
    assert step(workspace, name)["with"] == {"config": "bot/evalfence.yaml", "requirements": "bot/requirements.txt"}
    assert "[develop," in workspace.read(name)
    assert workspace.read(WORKFLOW) == "name: Evals\n"
    assert step(workspace, ".github/workflows/evalfence-schedule.yml") == step(workspace, name)
    assert inner.call("doctor").code == 0


APP = {"python": "app.py:answer"}
PYPROJECT = {"pyproject.toml": '[project]\ndependencies = ["openai"]\n'}
NPM = {"package.json": "{}", "package-lock.json": "{}"}
SERVICE = {"http": "http://127.0.0.1:${PORT}/"}


@pytest.mark.parametrize(
    ("settings", "files", "installs"),
    [
        ({"target": {"node": "app.mjs:answer"}}, NPM, ["setup-node", "npm ci"]),
        ({"target": APP, "graders": [{"type": "node", "function": "app.mjs:answer"}]}, NPM, ["setup-node", "npm ci"]),
        ({"target": {"command": "node app.mjs"}}, {}, ["setup-node"]),
        ({"target": SERVICE | {"start": "npm start"}}, NPM | PYPROJECT, ["setup-node", "npm ci"]),
        ({"target": SERVICE | {"start": "uvicorn app:api"}}, PYPROJECT, ["setup-python", 'pip install "openai"']),
        ({"target": {"http": "http://localhost:8000/"}}, {}, []),
        ({"target": APP}, PYPROJECT | {"uv.lock": ""}, ["setup-python", "uv sync --locked", "GITHUB_PATH"]),
        ({"target": APP | {"watch": ["app.py"]}}, {"requirements.txt": ""}, ["pip install -r requirements.txt"]),
    ],
)
def test_a_kept_suite_that_the_container_cannot_run_gets_the_host_action(workspace, settings, files, installs):
    for name, text in ({"app.py": "", "app.mjs": ""} | files).items():
        workspace.write(name, text)
    workspace.cases(numbered(3))
    workspace.configure(**settings)

    done = workspace.call("init", "--action", "acme/evalfence@v1")

    assert done.code == 0, done.printed
    assert step(workspace)["uses"] == "acme/evalfence/host@v1"
    assert [install for install in installs if install not in workspace.read(WORKFLOW)] == []
    assert "pytest" not in workspace.read(WORKFLOW)


def test_a_kept_python_app_gets_its_requirements_and_its_key_in_the_container(workspace):
    workspace.write("app.py", "import anthropic\n")
    workspace.write("requirements.txt", "anthropic\n")
    workspace.cases(numbered(3))
    workspace.configure(target=APP)

    workspace.call("init", "--action", "acme/evalfence@v1")

    assert step(workspace) == {
        "uses": "acme/evalfence@v1",
        "with": {"requirements": "requirements.txt"},
        "env": {"ANTHROPIC_API_KEY": "${{ secrets.ANTHROPIC_API_KEY }}"},
    }


def test_a_second_init_changes_nothing_and_restores_a_missing_workflow(workspace):
    workspace.call("init", "--model", "anthropic/m")
    before = written(workspace)
    assert workspace.call("init").code == 0
    (workspace.folder / WORKFLOW).unlink()
    assert workspace.call("init").code == 0
    assert written(workspace) == before


@pytest.mark.parametrize(
    "arguments",
    [(), ("--model", "gpt"), ("--action", "a\nb"), ("--python", "no.py:f"), ("--base-url", "x")],
)
def test_a_refused_init_writes_nothing(workspace, arguments):
    workspace.write("evals/prompt.md", "mine")
    workspace.refusal("init", *arguments, *["--dir", "free"] * bool(arguments))
    assert written(workspace) == {"evals/prompt.md": "mine"}


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://github.com/acme/evalfence.git", "acme/evalfence@abc"),
        ("ssh://git@github.com/acme/evalfence", "acme/evalfence@abc"),
        ("file:///src/evalfence", None),
    ],
)
def test_an_install_from_github_names_the_action(tmp_path, monkeypatch, url, action):
    (tmp_path / "direct_url.json").write_text(json.dumps({"url": url, "vcs_info": {"commit_id": "abc"}}))
    monkeypatch.setattr(choices, "distribution", lambda _: PathDistribution(tmp_path))
    assert choices.installed_action() == action
