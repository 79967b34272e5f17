"""The workflow that gates a suite and the one that runs it on a schedule, with what the user must do for them."""

import os
from pathlib import Path

from evalfence.authoring.existing.job import Job
from evalfence.authoring.init.setup import Setup
from evalfence.authoring.init.workflow_text import action_for, gate_workflow, scheduled_workflow
from evalfence.authoring.repository import PLACEHOLDER, WORKFLOWS, default_branch, find_action_steps, is_placeholder
from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG, Project
from evalfence.files.workflow_names import schedule_workflow

_USUAL_FILE = f"{WORKFLOWS}/evals.yml"


def plan_workflows(setup: Setup, action: str | None, job: Job) -> None:
    """Adds the workflows to `setup`, unless one gates the suite already."""
    project = setup.project
    config = project.path_from_root(DEFAULT_CONFIG)
    steps, unreadable = find_action_steps(project.root, config)
    setup.notes += [f"One of your workflows was ignored, because it cannot be read. {error}" for error in unreadable]
    gates = [step for step in steps if step.triggers.keys() != {"schedule"}]
    if gates:
        setup.notes.append(f"Kept {gates[0].document.filename}, which runs this suite already.")
        return

    file = _free_file(project)
    # Workflows of one name would cancel each other's runs, and share a check.
    title = None if file == _USUAL_FILE else Path(file).stem
    branch = default_branch(project.root)
    if project.folder != project.root:
        job.inputs = {"config": config} | job.inputs
    setup.lacks_action = not action
    action = action or PLACEHOLDER
    text = gate_workflow(title, branch, action, job)
    setup.files[project.root / file] = text
    schedule = schedule_workflow(file)
    if not os.path.lexists(project.root / schedule):
        setup.files[project.root / schedule] = scheduled_workflow(text, file)

    both = f"{file} and {Path(schedule).name}"
    if is_placeholder(action):
        setup.steps.append(
            f"In {both}, replace `{action_for(job, action)}` with the repository and the version of the Action. "
            "They cannot run until you do."
        )
    setup.steps += _steps_for_job(job, both)
    setup.steps.append(f"Commit these files and push them to `{branch}`. Each pull request then gets a verdict.")


def _free_file(project: Project) -> str:
    files = [_USUAL_FILE, f"{WORKFLOWS}/evalfence.yml", f"{WORKFLOWS}/evals-{project.folder.name}.yml"]
    for file in files:
        if not os.path.lexists(project.root / file):
            return file
    raise ConfigError(f"{files[-1]} is there already and does not run this suite, so nothing was changed. Rename it.")


def _steps_for_job(job: Job, files: str) -> list[str]:
    steps = [f"Your old job has {part}. If the tests need it, add it to {files}." for part in job.left_out]
    steps += [f"{advice} in {files}." for advice in job.to_add]
    if job.runs_own_code and not (job.env or job.new_variables):
        steps.append(f"If your code reads a key for a model, pass that key under `env` in {files}.")
    for name, value in job.new_variables.items():
        kind = "secret" if "secrets." in value else "variable"
        steps.append(f"Add {name} to the repository's {kind}s on GitHub, as with `gh {kind} set {name}`.")
    return steps
