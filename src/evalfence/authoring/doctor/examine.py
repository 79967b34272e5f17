"""`evalfence doctor`: runs every check, and holds those of the suite and its environment."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from evalfence.authoring.app_commands import PURPOSES, guess_commands
from evalfence.authoring.doctor.power import costs, flakiness, sensitivity
from evalfence.authoring.doctor.workflows import workflow_diagnoses
from evalfence.authoring.needs import model_needs, suite_models, suite_needs
from evalfence.authoring.runtime import Runtime, runtime_of
from evalfence.clients.models.endpoint import resolve
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.files.project import Project
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check_fit
from evalfence.pipeline.discovery import with_cases
from evalfence.pipeline.imports import import_problems
from evalfence.pipeline.session import Options
from evalfence.records.run import Run
from evalfence.records.wording import counted
from evalfence.report.views.doctor import Diagnosis, Sections
from evalfence.suite.load import Suite, load_suite
from evalfence.targets.app import CodeSettings
from evalfence.targets.command import CommandSettings
from evalfence.targets.tests import TestsTarget

_GIVE_A_RUN = "store a run with `evalfence run --out baseline.json`, and add `--baseline baseline.json` here."


def examine(config: Path, baseline: Run | None, catch: float | None, env: Mapping[str, str]) -> Sections:
    """The diagnoses of every check, by section. `catch` is the drop, from 0 to 1, that the suite should block."""
    project = Project.at(config.parent)
    path = project.path_from_root(config.name)
    try:
        suite = load_suite(config, env)
    except ConfigError as error:
        workflows = workflow_diagnoses(project.root, path, [], Runtime()) if config.exists() else []
        return {"Suite": [Diagnosis("stop", str(error))], "Workflows": workflows}
    check_fit(suite.settings.name, baseline)
    workflows = workflow_diagnoses(project.root, path, suite_needs(suite), runtime_of(suite))
    try:
        suite = wait_for(with_cases(suite, Options(env=env, cache=False), baseline, may_run=False))
        if suite.entries:
            suite.check_names([entry.case for entry in suite.entries])
    except (ConfigError, CannotEvaluate) as error:
        return {"Suite": [Diagnosis("stop", str(error))], "Workflows": workflows}
    imports = [
        Diagnosis("stop", problem) if problem else Diagnosis("ok", f"`{reference}` can be imported.")
        for reference, problem in wait_for(import_problems(suite, env)).items()
    ]
    hint = Diagnosis("note", f"To see how flaky the suite is and what it costs, {_GIVE_A_RUN}")
    return {
        "Suite": [*_suite(suite, env), *_base(suite), *imports],
        "Keys and variables": list(_variables(suite, env)),
        "Workflows": workflows,
        "Sensitivity": list(sensitivity(suite, baseline, catch)) if suite.entries else [],
        "Noise and cost": [*flakiness(baseline), *costs(suite, baseline, env)] if baseline else [hint],
    }


def _suite(suite: Suite, env: Mapping[str, str]) -> Iterator[Diagnosis]:
    cases = counted(len(suite.entries))
    if not isinstance(suite.target, TestsTarget):
        yield Diagnosis("ok", f"{suite.config} is valid, and the templates and graders fit its {cases}.")
    elif suite.entries:
        yield Diagnosis("ok", f"{suite.config} is valid, and its {suite.target.adapter.name} suite has {cases}.")
    else:
        yield Diagnosis("note", f"{suite.config} is valid. To have its tests counted, {_GIVE_A_RUN}")
    yield from (Diagnosis("warn", warning) for warning in suite.warnings)
    target = suite.settings.target
    if isinstance(target, CommandSettings) and not target.setup:  # which may build the program
        program = target.command[0]
        if not shutil.which(str(suite.project.folder / program) if "/" in program else program, path=env.get("PATH")):
            yield Diagnosis(
                "stop", f"The target's program `{program}` cannot be run. Install it, or correct `command`."
            )


def _base(suite: Suite) -> Iterator[Diagnosis]:
    """What an app lacks for its base to be evaluated in a checkout."""
    target = suite.settings.target
    if not isinstance(target, CodeSettings):
        return
    if not suite.target.runs_apart:
        yield Diagnosis(
            "warn",
            "A pull request whose base branch has no baseline yet gets no verdict, because that branch's version of "
            f"the app cannot be evaluated on the spot. {suite.target.runs_apart_advice}",
        )
    for setting, command in guess_commands(suite.project).items():
        if getattr(target, setting) is None:
            yield Diagnosis("note", f"{PURPOSES[setting]}, add `{setting}: {command}` to the target.")


def _variables(suite: Suite, env: Mapping[str, str]) -> Iterator[Diagnosis]:
    for need in suite_needs(suite):
        name = need.found_in(env)
        if name:
            yield Diagnosis("ok", f"{name} is set, as {need.user} needs.")
        else:
            yield Diagnosis("stop", f"{' or '.join(need.names)} is not set in this shell, and {need.user} needs it.")
    for user, settings in suite_models(suite):
        if all(need.found_in(env) for need in model_needs(settings, user)):
            try:
                resolve(settings, env)
            except CannotEvaluate as error:
                yield Diagnosis("stop", f"{error} Set it again.")
