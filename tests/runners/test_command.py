"""Recognising a runner from the command, and mistakes in the config."""

import json
import shlex

import pytest

from evalfence.integrations.runners.base import Job
from evalfence.integrations.runners.kinds import recognise

SCRIPTS = {"test": "cross-env CI=1 vitest", "evals": "tsc && jest evals", "llm": "dotenv -- promptfoo eval -c a.yaml"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": SCRIPTS}))
    (tmp_path / "web").mkdir()
    (tmp_path / "web/package.json").write_text(json.dumps({"scripts": {"test": "jest"}}))
    return tmp_path


@pytest.mark.parametrize(
    ("runner", "commands"),
    [
        ("pytest", ["uv run --with pytest pytest", "poetry run python -m pytest", ".venv/bin/py.test -k jest"]),
        ("pytest", ["deepeval test run evals", "env MODEL=m pytest"]),
        ("vitest", ["npx vitest", "pnpm vitest run", "npm test", "yarn test", "pnpm run test", "bun run test"]),
        ("vitest", ["npx -y vitest@3 run", "node node_modules/vitest/vitest.mjs", "npm exec -- vitest"]),
        ("jest", ["pnpm exec jest", "npm run --silent evals -- -i", "npm --prefix web test", "pnpm -C web test"]),
        ("promptfoo", ["npx promptfoo@latest eval", "npm run llm", "promptfoo eval"]),
        ("JUnit", ["pytest --junitxml={report}", "./run.sh {report}"]),
    ],
)
def test_the_runner_is_recognised(folder, runner, commands):
    assert {recognise(shlex.split(command), folder).name for command in commands} == {runner}


def test_arguments_reach_the_runner_as_each_package_manager_needs(folder):
    def words(command):
        return recognise(shlex.split(command), folder).launch(Job(folder, folder), {}).words

    assert words("npm run evals -- -i")[:6] == ["npm", "run", "evals", "--", "-i", "--json"]
    assert words("pnpm evals -i")[:4] == ["pnpm", "evals", "-i", "--json"]
    assert words("npx jest --bail evals")[:4] == ["npx", "jest", "evals", "--json"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": {"tests": "make evals"}}, "say which with `runner`"),
        ({"target": {"tests": "pytest && echo done"}}, "not run by a shell"),
        ({"target": {"tests": "pytest"}, "cases": "cases.csv"}, "`cases` would do nothing"),
        ({"target": {"tests": "pytest"}, "graders": [{"type": "exact"}]}, "`graders` would do nothing"),
        ({"target": {"tests": "./absent/pytest"}}, "cannot be started"),
    ],
)
def test_a_mistake_is_explained(workspace, settings, message):
    workspace.write("evalfence.yaml", json.dumps({"name": "evals", **settings}))
    assert message in workspace.refusal()
