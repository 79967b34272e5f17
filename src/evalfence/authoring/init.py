"""The files that guard a repository: a config for its own suite or for sample cases, and the workflows."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit

from evalfence.authoring.app_commands import PURPOSES, guess_commands
from evalfence.authoring.existing.advice import gate_of, removals
from evalfence.authoring.existing.find import Finder, Found
from evalfence.authoring.existing.job import Job, plan_job
from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.needs import Need, model_needs, suite_needs
from evalfence.authoring.repository import PLACEHOLDER, WORKFLOWS, default_branch, find_action_steps
from evalfence.authoring.schema import FILE_NAMES, schema_text
from evalfence.authoring.workflow_text import as_yaml, gate_workflow, host_action, scalar, scheduled_workflow, shipped
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.workers.function import Function
from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG, Project
from evalfence.files.text import check_writable, write_atomically
from evalfence.files.workflow_names import schedule_workflow
from evalfence.records.settings import validated
from evalfence.suite.load import Suite, load_suite
from evalfence.targets.tests import TestsSettings

# In the order in which their keys are looked for.
SMALL_MODELS = ("openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.8-flash")
_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./+-]+")
_CONFIG = """\
# yaml-language-server: $schema={schema}
name: {name}
cases: {cases}
target:
{target}
graders:
  - {{type: exact}}
"""
_STARTER = """\
  # A starter that needs no key. Replace it with a function of your own, or with the two lines under it.
  python: {function}
  # model: {model}
  # prompt: {prompt}"""


@dataclass
class Choices:
    folder: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    python: str | None = None
    tests: str | None = None
    runner: str | None = None
    action: str | None = None

    @property
    def wants_samples(self) -> bool:
        return bool(self.folder or self.python or self.model_options)

    @property
    def model_options(self) -> dict[str, str]:
        given = {"model": self.model, "base_url": self.base_url, "api_key_env": self.api_key_env}
        return {name: value for name, value in given.items() if value}


@dataclass
class Setup:
    config: Path = Path(DEFAULT_CONFIG)
    files: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # what the user must do before pushing
    lacks_action: bool = False

    def write(self) -> None:
        for path in self.files:
            check_writable(path)
        for path, text in self.files.items():
            write_atomically(path, text)


def plan(project: Project, choices: Choices, env: Mapping[str, str]) -> Setup:
    """The files to write and what to tell the user. An existing config or workflow is kept, and the other fits it."""
    _refuse_mistakes(choices)
    setup = Setup()
    finder = Finder(Tree(project))
    found = None if os.path.lexists(project.folder / DEFAULT_CONFIG) else _find_suite(setup, finder, choices)
    if found:  # a command runs from its config's folder
        project = Project(found.folder, project.root)
    setup.config = project.folder / DEFAULT_CONFIG
    needs: list[Need] = []
    job = None
    if os.path.lexists(setup.config):
        suite = _keep_config(setup, choices, env)
        needs = suite_needs(suite)
        target = suite.settings.target
        if isinstance(target, TestsSettings):
            found = found or finder.named(target.tests, target.runner)
            job = plan_job(found, finder)
            setup.steps += _lacking_settings(suite, found, job)
        else:
            found = None
    elif found:
        job = plan_job(found, finder)
        _plan_tests_config(setup, project, choices, found, job)
    else:
        needs = _plan_samples(setup, project, choices, env)
    steps, unreadable = find_action_steps(project.root, project.path_from_root(DEFAULT_CONFIG))
    setup.notes += [f"Passed over a workflow that cannot be read. {error}" for error in unreadable]
    steps = [step for step in steps if step.triggers.keys() != {"schedule"}]  # which gates nothing
    if steps:
        setup.notes.append(f"Kept {steps[0].document.filename}, which runs this suite.")
    else:
        _plan_workflow(setup, project, choices, dict(need.passed(env) for need in needs), job)
    if found:
        setup.steps += removals(found, finder)
    return setup


def _refuse_mistakes(choices: Choices) -> None:
    if choices.action and not _ACTION.fullmatch(choices.action):
        raise ConfigError(f"--action is `{choices.action}`. Write it as OWNER/REPO@REF.")
    if choices.python and choices.model_options:
        raise ConfigError("--python names your app, which calls its own model. Leave out the model's options.")
    if choices.tests is not None and choices.wants_samples:
        raise ConfigError("--tests names a suite with its own cases and app. Leave out --dir, --python and the model.")
    if choices.runner and not choices.tests:
        raise ConfigError("--runner says what the command of --tests starts. Give that too.")


def _keep_config(setup: Setup, choices: Choices, env: Mapping[str, str]) -> Suite:
    if choices.python or choices.model_options or choices.tests:
        raise ConfigError(f"{DEFAULT_CONFIG} is there already. Nothing was changed. Edit its `target` instead.")
    setup.notes.append(f"Kept {os.path.relpath(setup.config)}.")
    return load_suite(setup.config, env)


def _lacking_settings(suite: Suite, found: Found, job: Job) -> list[str]:
    """What a kept config needs in order to do all that the old job did."""
    gate, _ = gate_of(found)
    lacking = [f"gate.{name}: {value}" for name, value in gate.items() if getattr(suite.settings.gate, name) is None]
    if job.builds and "setup" not in suite.settings.target.model_fields_set:
        lacking.append(f"target.setup: {' && '.join(job.builds)}")
    return [f"To match the old job, set `{setting}` in {DEFAULT_CONFIG}." for setting in lacking]


def _find_suite(setup: Setup, finder: Finder, choices: Choices) -> Found | None:
    if choices.tests is not None:
        given = {"tests": choices.tests, "runner": choices.runner}
        settings = validated(TestsSettings.model_validate, given, lambda at: f"--{at[0]}")
        return finder.named(settings.tests, settings.runner)
    if choices.wants_samples:
        return None
    found, others = finder.find()
    if found:
        setup.notes.append(f"Found the eval suite {finder.describe(found)}.")
    else:
        setup.notes.append(
            "Found no eval suite in pytest, vitest, jest or promptfoo. If you have one, delete these files and run "
            "`evalfence init --tests COMMAND`."
        )
    setup.notes += [f"Also found {finder.describe(other)}, which is not gated." for other in others]
    return found


def _plan_tests_config(setup: Setup, project: Project, choices: Choices, found: Found, job: Job) -> None:
    target = {"tests": found.call.text, "runner": choices.runner, "setup": " && ".join(job.builds)}
    gate, note = gate_of(found)
    settings = {"name": _suite_name(project), "target": {name: value for name, value in target.items() if value}}
    setup.files[setup.config] = as_yaml(settings | ({"gate": gate} if gate else {}))
    setup.notes.append(note)


def _suite_name(project: Project) -> str:
    return project.folder.name[:60].strip() or "evals"


def installed_action() -> str | None:
    """The Action's address, where this package was installed from its repository on github.com."""
    with suppress(PackageNotFoundError):
        origin = json.loads(distribution("evalfence").read_text("direct_url.json") or "{}")
        url = urlsplit(origin.get("url", ""))
        commit = origin.get("vcs_info", {}).get("commit_id")
        if url.hostname == "github.com" and commit:
            return f"{url.path.strip('/').removesuffix('.git')}@{commit}"
    return None


def _plan_samples(setup: Setup, project: Project, choices: Choices, env: Mapping[str, str]) -> list[Need]:
    """Adds the config and its sample files to `setup`, and returns the variables that the target needs."""

    def place(name: str, text: str | None = None) -> str:
        path = Path(choices.folder or "evals", name)
        if os.path.lexists(project.folder / path):
            raise ConfigError(f"{path} is there already. Nothing was changed. Name another folder with --dir.")
        setup.files[project.folder / path] = text or shipped(name)
        return path.as_posix()

    with_key = next((name for name in SMALL_MODELS if _needs(ModelSettings(model=name))[0].found_in(env)), None)
    given = {"model": with_key or SMALL_MODELS[0]} | choices.model_options
    model = validated(ModelSettings.model_validate, given, lambda at: f"--{at[0]}".replace("_", "-"))
    cases = place("cases.yaml")
    needs = _needs(model) if with_key or choices.model_options else []
    if choices.python:
        file = Function(project, "python", choices.python).file
        if file:
            project.read_bytes(file, "code")
        target = f"  python: {scalar(choices.python)}"
        setup.steps.append(f"Put your own cases in {cases}. Your function gets a dict of each one's inputs.")
        setup.steps.append("Name each key that your app reads under the workflow's `env`.")
    elif with_key or choices.model_options:
        settings = model.model_dump(exclude_defaults=True) | {"prompt": place("prompt.md")}
        target = "\n".join(f"  {name}: {scalar(value)}" for name, value in settings.items())
        setup.notes.append(f"The target is {model.model}. The prompt and the cases are samples to replace.")
        setup.steps += _steps_to_reach(model, env)
    else:
        starter = place("starter.py")
        prompt = scalar(place("prompt.md"))
        target = _STARTER.format(function=scalar(f"{starter}:route"), model=model.model, prompt=prompt)
        setup.notes.append(
            f"No model's key was found, so the target is {starter}, a starter to replace. "
            "To see a block, delete its `refund` line."
        )
    if choices.python or not (with_key or choices.model_options):
        for setting, command in guess_commands(project).items():
            target += f"\n  # {setting}: {scalar(command)}"
            setup.notes.append(f"{PURPOSES[setting]}, take the `#` off `{setting}` in {DEFAULT_CONFIG}.")
    schema = place(FILE_NAMES["config"], schema_text("config"))
    name = scalar(_suite_name(project))
    config = _CONFIG.format(schema=schema, name=name, cases=scalar(cases), target=target)
    setup.files = {project.folder / DEFAULT_CONFIG: config} | setup.files
    return needs


def _needs(model: ModelSettings) -> list[Need]:
    return list(model_needs(model, "the target"))


def _steps_to_reach(model: ModelSettings, env: Mapping[str, str]) -> list[str]:
    """What the user must still do before calls to the model work."""
    steps = [f"Set {need.names[0]} in your shell." for need in _needs(model) if not need.found_in(env)]
    if model.base_url and not model.api_key_env:
        steps.append(f"If that server needs a key, name its variable as `api_key_env` in {DEFAULT_CONFIG}.")
    if not model.base_url and model.is_custom(env):
        steps.append("Your shell sends this provider's calls to another server. Set that as `base_url` for CI too.")
    if urlsplit(model.route(env)[0] or "").hostname in ("localhost", "127.0.0.1", "::1"):
        steps.append("GitHub's runners cannot reach this machine. Start the server in the job, with the host action.")
    return steps


def _plan_workflow(setup: Setup, project: Project, choices: Choices, passed: dict[str, str], job: Job | None) -> None:
    names = [f"{WORKFLOWS}/{stem}.yml" for stem in ("evals", "evalfence", f"evals-{project.folder.name}")]
    free = [name for name in names if not os.path.lexists(project.root / name)]
    if not free:
        raise ConfigError(f"{names[-1]} is there already and does not run this suite. Nothing was changed. Rename it.")
    name = free[0]
    # Workflows of one name would cancel each other's runs, and share a check.
    title = None if name == names[0] else Path(name).stem
    branch = default_branch(project.root)
    inputs = {"config": project.path_from_root(DEFAULT_CONFIG)} if project.folder != project.root else {}
    if choices.python and (project.folder / "requirements.txt").is_file():
        inputs["requirements"] = project.path_from_root("requirements.txt")
    if job:
        passed = passed | job.new_secrets
        setup.steps += [f"The old job has {part}. Add it to {name} if the tests need it." for part in job.left_out]
        if not (passed or job.env):
            setup.steps.append(f"No key was found. If the tests read one, pass it under `env` in {name}.")
    text = gate_workflow(title, branch, choices.action or PLACEHOLDER, inputs, passed, job)
    setup.files[project.root / name] = text
    schedule = schedule_workflow(name)
    if not os.path.lexists(project.root / schedule):
        setup.files[project.root / schedule] = scheduled_workflow(text, name)
    if not choices.action:
        setup.lacks_action = True
        placeholder = host_action(PLACEHOLDER) if job else PLACEHOLDER
        setup.steps.append(
            f"In {name} and {Path(schedule).name}, replace `{placeholder}` with the Action's address. "
            "They cannot run until you do."
        )
    setup.steps += [
        f"Give the repository its {variable}: gh {'secret' if 'secrets.' in value else 'variable'} set {variable}"
        for variable, value in passed.items()
    ]
    setup.steps.append(f"Commit these files and push them to `{branch}`. Each pull request then gets a verdict.")
