"""The config and the sample files for a repository that has no eval suite."""

import os
from collections.abc import Mapping
from pathlib import Path

from evalfence.authoring.app_commands import PURPOSES, guess_commands
from evalfence.authoring.init.choices import Choices
from evalfence.authoring.init.setup import Setup
from evalfence.authoring.init.workflow_text import scalar, shipped
from evalfence.authoring.needs import Need, model_needs
from evalfence.authoring.runtime import Runtime, is_local
from evalfence.authoring.schema import FILE_NAMES, schema_text
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.workers.function import Function
from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG
from evalfence.records.settings import validated

# In the order in which their keys are looked for.
SMALL_MODELS = ("openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.8-flash")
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


def plan_samples(setup: Setup, choices: Choices, env: Mapping[str, str]) -> tuple[list[Need], Runtime]:
    """Adds the config and its sample files to `setup`. Returns the variables and the tools that the target needs."""
    folder = Path(choices.folder or "evals")
    model = _chosen_model(choices, env)
    cases = _add_file(setup, folder / "cases.yaml")
    needs = []
    runtime = Runtime()
    if choices.python:
        target = _function_target(setup, choices.python) + _suggested_commands(setup)
        setup.steps.append(f"Put your own cases in {cases}. Your function gets a dict of each one's inputs.")
        runtime.has_python_function = True
    elif model:
        target = _model_target(setup, folder, model, env)
        needs = _needs(model)
        runtime.calls_localhost = is_local(model.route({})[0])
    else:
        target = _starter_target(setup, folder) + _suggested_commands(setup)
    schema = _add_file(setup, folder / FILE_NAMES["config"], schema_text("config"))
    config = _CONFIG.format(schema=schema, name=scalar(setup.suite_name), cases=scalar(cases), target=target)
    setup.files = {setup.config: config} | setup.files
    return needs, runtime


def _add_file(setup: Setup, path: Path, text: str | None = None) -> str:
    """Adds a file, by default the shipped one of its name. Returns its path as a config has it."""
    if os.path.lexists(setup.project.folder / path):
        raise ConfigError(f"{path} is there already, so nothing was changed. Name another folder with --dir.")
    setup.files[setup.project.folder / path] = text or shipped(path.name)
    return path.as_posix()


def _chosen_model(choices: Choices, env: Mapping[str, str]) -> ModelSettings | None:
    """The model that the options describe, or else the first whose key is set."""
    with_key = [name for name in SMALL_MODELS if _needs(ModelSettings(model=name))[0].found_in(env)]
    if not (with_key or choices.model_options):
        return None
    default = with_key[0] if with_key else SMALL_MODELS[0]
    given = {"model": default} | choices.model_options
    return validated(ModelSettings.model_validate, given, lambda at: f"--{at[0]}".replace("_", "-"))


def _needs(model: ModelSettings) -> list[Need]:
    return list(model_needs(model, "the target"))


def _function_target(setup: Setup, reference: str) -> str:
    file = Function(setup.project, "python", reference).file
    if file:
        setup.project.read_bytes(file, "code")  # which refuses a file that is not there
    return f"  python: {scalar(reference)}"


def _model_target(setup: Setup, folder: Path, model: ModelSettings, env: Mapping[str, str]) -> str:
    settings = model.model_dump(exclude_defaults=True)
    settings["prompt"] = _add_file(setup, folder / "prompt.md")
    setup.notes.append(f"The model under test is {model.model}. Replace the sample prompt and cases with your own.")
    for need in _needs(model):
        if not need.found_in(env):
            setup.steps.append(f"Set {need.names[0]} in your shell.")
    if model.base_url and not model.api_key_env:
        setup.steps.append(f"If that server needs a key, name its variable as `api_key_env` in {DEFAULT_CONFIG}.")
    if not model.base_url and model.is_custom(env):
        setup.steps.append(
            "Your shell sends this provider's calls to another server. "
            f"For the workflow to do the same, set its address as `base_url` in {DEFAULT_CONFIG}."
        )
    return "\n".join(f"  {name}: {scalar(value)}" for name, value in settings.items())


def _starter_target(setup: Setup, folder: Path) -> str:
    starter = _add_file(setup, folder / "starter.py")
    prompt = _add_file(setup, folder / "prompt.md")
    setup.notes.append(
        f"No key for a model is set, so the cases test {starter}, a small program that stands in for your app. "
        "To see a change blocked, delete its `refund` line."
    )
    return _STARTER.format(function=scalar(f"{starter}:route"), model=SMALL_MODELS[0], prompt=scalar(prompt))


def _suggested_commands(setup: Setup) -> str:
    """The project's commands to build and to serve, as lines of the target that are commented out."""
    lines = ""
    for setting, command in guess_commands(setup.project).items():
        lines += f"\n  # {setting}: {scalar(command)}"
        setup.notes.append(f"{PURPOSES[setting]}, take the `#` off `{setting}` in {DEFAULT_CONFIG}.")
    return lines
