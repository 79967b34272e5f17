"""`init` in a repository that has an eval suite already."""

import json
import shutil
import textwrap

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from evalfence.authoring.existing.shell import commands_of
from tests.authoring.test_init import no_keys, written  # noqa: F401 (a fixture)
from tests.github.action.test_workflows import ROOT, lint
from tests.support.workspace import Workspace

OLD = ".github/workflows/old.yml"
KEY = {"OPENAI_API_KEY": "${{ secrets.OPENAI_API_KEY }}"}
TEST = "def test_it(): ...\n"
PYTEST = {"evals/test_a.py": TEST, "tests/test_b.py": TEST, "app.py": "import openai\n"}
PROMPTFOO = {"promptfooconfig.yaml": "providers: [anthropic:messages:m]\n"}


def package(scripts=None, needs=("vitest",), **more):
    return json.dumps({"scripts": scripts or {}, "devDependencies": dict.fromkeys(needs, "1"), **more})


def old(*steps, job="evals", on="pull_request", **more):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    body = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v4"}, *steps], **more}
    return {OLD: yaml.safe_dump({"on": on, "jobs": {job: body}}, sort_keys=False)}


class Result:
    def __init__(self, workspace, files, *arguments):
        for name, text in files.items():
            workspace.write(name, text)
        done = workspace.call("init", *arguments)
        assert done.code == 0, done.printed
        self.printed = done.printed
        self.config_path = next(name for name in written(workspace) if name.endswith("evalfence.yaml"))
        self.config = yaml.safe_load(workspace.read(self.config_path))
        self.command = self.config["target"].get("tests")
        self.job = yaml.safe_load(workspace.read(".github/workflows/evals.yml"))["jobs"]["evals"]
        self.runs = [step["run"] for step in self.job["steps"] if "run" in step]
        self.gate_step = self.job["steps"][-1]


VITEST = {"evals/a.test.ts": "", "src/b.test.ts": "", "package.json": package()}
PROJECTS = {
    "pip": (
        PYTEST | {"requirements.txt": "", "requirements-dev.txt": "pytest", "docs/requirements.txt": ""},
        "python -m pytest evals",
        ["python -m pip install -r requirements-dev.txt -r requirements.txt"],
    ),
    "pip package": (
        PYTEST | {"pyproject.toml": "[build-system]\n[project.optional-dependencies]\ntest = []\ngpu = []"},
        "python -m pytest evals",
        ['python -m pip install --editable ".[test]" pytest'],
    ),
    "uv": (
        PYTEST | {"pyproject.toml": "[dependency-groups]\ndev = []\nevals = []", "uv.lock": ""},
        "uv run pytest evals",
        ["pipx install uv", "uv sync --locked --group evals"],
    ),
    "poetry": (
        PYTEST | {"pyproject.toml": "[tool.poetry.group.test]", "poetry.lock": ""},
        "poetry run pytest evals",
        ["pipx install poetry", "poetry install --with test"],
    ),
    "deepeval": (
        {"tests/test_rag.py": "from deepeval import assert_test", "tests/test_b.py": TEST},
        "python -m pytest tests/test_rag.py",
        ["python -m pip install pytest"],
    ),
    "marker": (
        {"tests/test_a.py": "import openai\n@pytest.mark.eval\n" + TEST},
        "python -m pytest -m eval",
        ["python -m pip install pytest"],
    ),
    "npm": (VITEST | {"package-lock.json": ""}, "npx vitest run evals", ["npm ci"]),
    "pnpm": (
        VITEST | {"pnpm-lock.yaml": "lockfileVersion: '6.0'", "vitest.evals.config.ts": ""},
        "pnpm exec vitest run --config vitest.evals.config.ts",
        ["corepack enable\ncorepack install --global pnpm@8", "pnpm install --frozen-lockfile"],
    ),
    "yarn": (
        VITEST | {"yarn.lock": "", "package.json": package(needs=["jest"])},
        "yarn jest evals",
        ["yarn install --frozen-lockfile"],
    ),
    "yarn 4": (
        VITEST | {"yarn.lock": "__metadata:", "package.json": package(packageManager="yarn@4.9.1")},
        "yarn vitest run evals",
        ["corepack enable", "yarn install --immutable"],
    ),
    "scripts": (
        VITEST
        | {"package.json": package({"test": "vitest", "evals:watch": "vitest evals", "evals": "vitest run evals"})},
        "npm run evals",
        ["npm install"],
    ),
    "promptfoo": (PROMPTFOO, "npx promptfoo@0.121 eval -c promptfooconfig.yaml", []),
    "make": (
        PYTEST | {"Makefile": "evals:\n\t@uv run pytest evals -q\n"} | old("uv sync --frozen", "make evals"),
        "uv run pytest evals -q",
        ["pipx install uv", "uv sync --frozen"],
    ),
    "one step": (
        PYTEST | old("pip install '.[dev]'\nMODE=live pytest \\\n  evals --junitxml=$RUNNER_TEMP/r.xml 2>&1 | tee log"),
        "env MODE=live pytest evals",
        ["pip install --editable '.[dev]'"],
    ),
    "script that goes on": (
        PROMPTFOO | {"package.json": package({"check": "promptfoo eval && promptfoo view"}, ["promptfoo"])},
        "npx promptfoo eval",
        ["npm install"],
    ),
}


@pytest.mark.parametrize(("files", "command", "runs"), PROJECTS.values(), ids=PROJECTS)
def test_the_suite_is_found_and_installed_the_teams_way(workspace, files, command, runs):
    result = Result(workspace, files)
    assert (result.command, result.runs) == (command, runs)
    assert result.gate_step["uses"] == "OWNER/evalfence/host@v1"
    before = written(workspace)
    assert workspace.call("init").code == 0
    assert written(workspace) == before


FULL_JOB = {
    "web/package.json": package({"build": "tsc", "test": "vitest run src", "test:evals": "vitest run evals"}),
    "web/pnpm-lock.yaml": "",
    "web/evals/a.test.ts": "",
    "web/src/b.test.ts": "",
    OLD: textwrap.dedent("""\
        on: [pull_request]
        env: {MODEL: gpt-6-luna, TEMPERATURE: 0.10}
        defaults: {run: {working-directory: web}}
        jobs:
          ci:
            runs-on: ubuntu-24.04
            environment: staging
            steps:
              - uses: actions/checkout@v4
                with: {lfs: true}
              - uses: pnpm/action-setup@v4
                with: {version: 9}
              - uses: actions/setup-node@v4
                with: {node-version: 22.10, cache: pnpm}
              - run: pnpm install --frozen-lockfile
              - run: pnpm build
              - run: pnpm test
              - run: ./seed.sh
              - run: pnpm test:evals
                env:
                  ANTHROPIC_API_KEY: ${{ secrets.CLAUDE_KEY }}
                  GH_TOKEN: ${{ github.token }}
        """),
}


def test_the_old_job_gives_the_folder_versions_build_and_keys(workspace):
    result = Result(workspace, FULL_JOB, "--action", "acme/evalfence@v2")
    assert result.config_path == "web/evalfence.yaml"
    target = {"tests": "pnpm test:evals", "setup": "pnpm build"}
    assert result.config == {"name": "web", "target": target, "gate": {"max_broken": 0}}
    assert (result.job["runs-on"], result.job["environment"]) == ("ubuntu-24.04", "staging")
    checkout, node, manager, install, gate = result.job["steps"]
    assert (checkout["with"]["lfs"], node["with"]["node-version"]) == (True, "22.10")
    assert manager["run"].endswith("pnpm@9")
    assert install == {"run": "pnpm install --frozen-lockfile", "working-directory": "web"}
    assert gate == {
        "uses": "acme/evalfence/host@v2",
        "with": {"config": "web/evalfence.yaml"},
        "env": {"MODEL": "gpt-6-luna", "TEMPERATURE": "0.10", "ANTHROPIC_API_KEY": "${{ secrets.CLAUDE_KEY }}"},
    }
    for advice in (f"take `pnpm test:evals` out of {OLD}:19", f"`./seed.sh` at {OLD}:18", "GH_TOKEN", "In web/"):
        assert advice in result.printed
    assert "Kept web/evalfence.yaml" in workspace.call("init").printed


def test_promptfoos_action_becomes_its_command(workspace):
    inputs = {"config": "promptfooconfig.yaml", "openai-api-key": KEY["OPENAI_API_KEY"], "promptfoo-version": "0.120.1"}
    result = Result(workspace, PROMPTFOO | old({"uses": "promptfoo/promptfoo-action@v1", "with": inputs}))
    assert (result.command, result.gate_step["env"]) == ("npx promptfoo@0.120.1 eval -c promptfooconfig.yaml", KEY)
    assert f"delete {OLD}" in result.printed


EVAL = "npx promptfoo eval"
STRICT = {"max_broken": 0}


@pytest.mark.parametrize(
    ("workflow", "gate"),
    [
        (old(EVAL), STRICT),
        (old(f"{EVAL} || exit 1"), STRICT),
        (old(f"{EVAL} || true", 'if [ "$(jq .failures out.json)" -gt 0 ]; then exit 1; fi'), STRICT),
        (old({"run": EVAL, "continue-on-error": True}, {"if": "failure()", "run": "exit 1"}), STRICT),
        (old(EVAL, env={"PROMPTFOO_PASS_RATE_THRESHOLD": 100}), STRICT),
        (old(f"PROMPTFOO_PASS_RATE_THRESHOLD=90 {EVAL}"), {"min_score": 0.9}),
        (old(f"{EVAL} || true", "test $PASS_RATE -gt 80 || exit 1"), None),
        (old(f"{EVAL} || true"), None),
        (old(f"set +e\n{EVAL}\necho done"), None),
        (old(EVAL, **{"continue-on-error": True}), None),
        ({}, None),
    ],
)
def test_the_gate_is_as_strict_as_the_old_job(workspace, workflow, gate):
    assert Result(workspace, PROMPTFOO | workflow).config.get("gate") == gate


def test_evals_that_ran_among_the_unit_tests_stay_strict_and_get_a_real_key(workspace):
    result = Result(workspace, PYTEST | old({"run": "pytest", "env": {"OPENAI_API_KEY": "dummy"}}, job="test"))
    assert (result.command, result.config["gate"], result.gate_step["env"]) == ("python -m pytest evals", STRICT, KEY)
    assert "Leave them out of it" in result.printed


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_b.py": TEST, "app.py": "import openai"} | old("pytest", job="test"),
        {"tests/eval/test_eval.py": TEST, "tests/test_retrieval.py": TEST} | old("pytest tests/eval", job="test"),
        {"tests/test_b.py": TEST} | old("pip install pytest deepeval", "pytest -m 'not evals' --ignore evals"),
        {"src/a.test.ts": "", "a.eval.ts": "", "package.json": package({"test": "vitest", "evals": "evalite"})},
        {"node_modules/x/promptfooconfig.yaml": "", "package.json": "{", OLD: "a: [", "pyproject.toml": b"\xff"},
    ],
)
def test_ordinary_tests_are_not_evals(workspace, files):
    for name, content in files.items():
        workspace.write(name, content)
    assert "--tests COMMAND" in workspace.call("init").printed
    assert "starter.py" in workspace.read("evalfence.yaml")


@pytest.mark.parametrize(
    ("files", "command", "gate"),
    [
        (PYTEST | PROMPTFOO, "python -m pytest evals", None),
        ({"a.yaml": "", "b.yaml": ""} | old(f"{EVAL} -c a.yaml", f"{EVAL} -c b.yaml"), f"{EVAL} -c b.yaml", STRICT),
        ({"a.yaml": ""} | old(EVAL + " -c ${{ matrix.config }}"), f"{EVAL} -c a.yaml", STRICT),
        ({"tests/test_b.py": TEST} | old("pytest tests", job="test", env=KEY), "pytest tests", STRICT),
    ],
)
def test_where_it_is_not_clear_nothing_is_written_until_the_command_is_given(workspace, files, command, gate):
    for name, text in files.items():
        workspace.write(name, text)
    refusal = workspace.refusal("init")
    assert "--tests COMMAND" in refusal
    assert command.removesuffix("a.yaml") in refusal
    assert written(workspace) == files
    result = Result(workspace, {}, "--tests", command)
    assert (result.command, result.config.get("gate")) == (command, gate)


def test_a_command_that_hides_its_runner_needs_it_named(workspace):
    assert "--runner" in workspace.refusal("init", "--tests", "./evals.sh")
    assert "not run by a shell" in workspace.refusal("init", "--tests", "cd a && pytest")
    assert Result(workspace, {}, "--tests", "./evals.sh", "--runner", "pytest").config["target"]["runner"] == "pytest"


def test_a_workflow_that_cannot_be_read_is_named(workspace):
    assert f"cannot be read. {OLD}:2" in Result(workspace, PYTEST | {OLD: "jobs:\n\tevals: 1\n"}).printed


def test_samples_can_still_be_asked_for(workspace):
    assert Result(workspace, PYTEST | PROMPTFOO, "--dir", "samples").config["cases"] == "samples/cases.yaml"


def test_a_config_with_a_tests_target_gets_the_host_workflow(workspace):
    result = Result(workspace, PROMPTFOO | {"evalfence.yaml": f"name: a\ntarget: {{tests: {EVAL}}}"})
    assert (result.gate_step["uses"], list(result.gate_step["env"])) == (
        "OWNER/evalfence/host@v1",
        ["ANTHROPIC_API_KEY"],
    )


def test_a_kept_config_that_is_weaker_than_the_old_job_is_pointed_out(workspace):
    files = PROMPTFOO | old("npm run build", EVAL) | {"evalfence.yaml": f"name: a\ntarget: {{tests: {EVAL}}}"}
    printed = Result(workspace, files).printed
    assert "`gate.max_broken: 0`" in printed
    assert "`target.setup: npm run build`" in printed


@pytest.mark.parametrize("linter", ["actionlint", "zizmor"])
def test_the_workflows_pass_the_linters(tmp_path, linter):
    together = tmp_path / "together"
    (together / ".git").mkdir(parents=True)
    workflows = together / ".github/workflows"
    workflows.mkdir(parents=True)
    for number, files in enumerate([FULL_JOB, *(files for files, _, _ in PROJECTS.values())]):
        workspace = Workspace(tmp_path / str(number))
        Result(workspace, files)
        for path in workspace.folder.glob(".github/workflows/evals*.yml"):
            shutil.copy(path, workflows / f"{number}-{path.name}")
    options = ["--offline", "--strict-collection", "--config", ROOT / ".github/zizmor.yml", workflows]
    lint(linter, *(options if linter == "zizmor" else []), cwd=together)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"'\"\\;&|()<>#$=\n ", "cd", "env", "if", "a", "${{", "}}", "set"])).map("".join))
def test_any_script_gives_commands_that_have_a_program(script):
    assert all(command.words for command in commands_of(script, ROOT))
