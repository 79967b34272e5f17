"""The job that gates a suite: its tools, its installs and its variables, after the team's old job if there is one."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from evalfence.authoring.existing.calls import runner_calls
from evalfence.authoring.existing.find import Finder, Found
from evalfence.authoring.existing.old_workflows import step_commands, step_env, step_folder
from evalfence.authoring.existing.packages import node_packages, python_packages
from evalfence.authoring.existing.shell import ShellCommand
from evalfence.authoring.existing.tools import tool_steps
from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.needs import Need
from evalfence.authoring.repository import WorkflowStep, mapping

# What only the old job knew, and its token, which no test is given.
_OLD_JOBS_OWN = re.compile(
    r"\$\{\{[^}]*\b((steps|needs|matrix|inputs|env|strategy)\.|github\.(event|token|head_ref)|secrets\.GITHUB_TOKEN)"
)
_WITH_DEFAULT = re.compile(r"\$\{\{\s*(?:github\.event\.)?inputs\.[\w-]+\s*\|\|\s*'([^']*)'\s*\}\}")
_REPLACED_ACTION = re.compile(r"(checkout|cache|setup-(python|node|uv|bun|poetry)|action-setup|install-poetry)\b")
_LOCAL_SETUP = re.compile(r"\./.*(setup|install|bootstrap)")
_BUILD = re.compile(r"(npm|pnpm|yarn|bun|make|turbo)\b.* build\b|(npx )?tsc(?!.*--noEmit)")
_CHECK = re.compile(r"^(echo|mkdir|ls|cat|fi)\b|\b(lint|ruff|mypy|eslint|prettier|typecheck|noEmit|validate)\b")
_OWN_PACKAGE = re.compile(r"""(pip3? install\b.*?)(?<! -e)(?<!--editable) (["']?\.(\[[\w, -]+\])?["']?)(?=\s|$)""")


class Job(Struct):
    in_container: bool = False  # otherwise it takes the host action
    runs_own_code: bool = True
    inputs: dict[str, str] = field(default_factory=dict)  # the Action's
    settings: dict[str, Any] = field(default_factory=dict)  # such as `services`
    checkout: dict[str, Any] = field(default_factory=dict)  # further inputs of that step
    steps: list[dict[str, Any]] = field(default_factory=list)  # between the checkout and the gate
    env: dict[str, str] = field(default_factory=dict)  # the old job's
    new_variables: dict[str, str] = field(default_factory=dict)  # keys and variables that no workflow passed yet
    builds: list[str] = field(default_factory=list)  # for the target's `setup`, since each side needs its own
    left_out: list[str] = field(default_factory=list)  # the parts of the old job that it lacks
    to_add: list[str] = field(default_factory=list)  # what only the user can add, as advice

    def add_needs(self, needs: Iterable[Need], env: Mapping[str, str]) -> None:
        self.new_variables.update(need.passed(env) for need in needs)

    def add_secrets(self, names: Iterable[str]) -> None:
        self.add_needs([Need("the app", (name,)) for name in names], {})


def plan_job(found: Found, finder: Finder) -> Job:
    tree = finder.tree
    job = Job()
    old = found.model_step
    earlier = []
    if old:
        earlier = [WorkflowStep(old.step.document, old.step.job_name, index) for index in range(old.step.index)]
        for step in earlier:
            _carry_step(job, step, found, tree)
        commands = step_commands(old.step, tree)
        first_run = next(index for index, each in enumerate(commands) if any(runner_calls(each, tree)))
        _carry_commands(job, old.step, commands[:first_run], found, tree, whole=False)
        _carry_settings(job, old.step)
        job.env = _portable(old.env | old.call.job_variables, job)
    else:
        job.add_secrets(finder.evals.model_keys)
    if not (job.steps or (old and found.call.runner == "promptfoo")):
        job.steps = _usual_installs(found, tree)
    programs = [found.call.runner, found.call.shell.text, *(step.get("run", "") for step in job.steps)]
    if not any("uses" in step for step in job.steps):  # their own action sets up their tools
        job.steps = tool_steps("\n".join(programs), earlier, found.folder, tree) + job.steps
    return job


def _usual_installs(found: Found, tree: Tree) -> list[dict[str, Any]]:
    runner = found.call.runner
    kinds = []
    if runner != "pytest":
        kinds.append(node_packages(tree, found.folder))
    if runner == "pytest" or (runner not in ("vitest", "jest") and tree.nearest(found.folder, "requirements.txt")):
        kinds.append(python_packages(tree, found.folder))
    return [run_step("\n".join(each.install), each.folder, tree) for each in kinds if each.install]


def _carry_step(job: Job, step: WorkflowStep, found: Found, tree: Tree) -> None:
    action = str(step.definition.get("uses", ""))
    if not action:
        _carry_commands(job, step, step_commands(step, tree), found, tree, whole=True)
    elif action.startswith("actions/checkout@"):
        job.checkout = {name: value for name, value in step.inputs.items() if name in ("submodules", "lfs")}
    elif _LOCAL_SETUP.match(action):
        job.steps.append({"uses": action} | ({"with": _portable(step.inputs, job)} if step.inputs else {}))
    elif not _REPLACED_ACTION.search(action):
        job.left_out.append(f"a step at {step.where_in_step()}")


def _carry_commands(
    job: Job, step: WorkflowStep, commands: list[ShellCommand], found: Found, tree: Tree, whole: bool
) -> None:
    """Takes over the installs and builds among a step's commands. `whole` says that they are all of its commands."""
    installs = [each for each in commands if each.installs]
    builds = [each for each in commands if not each.installs and _BUILD.match(each.text)]
    rest = [each for each in commands if each not in installs + builds]
    checks = [each for each in rest if _CHECK.search(each.text) or any(runner_calls(each, tree))]
    for build in builds:
        place = Path(os.path.relpath(build.folder, found.folder)).as_posix()
        job.builds.append(build.text if place == "." else f"(cd {place} && {build.text})")
    as_written = whole and not builds and not any(any(runner_calls(each, tree)) for each in rest)
    if installs and as_written:
        scripts = [(str(step.definition["run"]).strip(), step_folder(step, tree))]
    else:
        folders = dict.fromkeys(each.folder for each in installs)
        scripts = [("\n".join(each.text for each in installs if each.folder == folder), folder) for folder in folders]
        if len(rest) > len(checks):
            job.left_out.append(f"`{next(each.text for each in rest if each not in checks)}` at {step.where_in_step()}")
    for script, folder in scripts:
        if _OLD_JOBS_OWN.search(script):
            job.left_out.append(f"an install at {step.where_in_step()}")
            continue
        # A copy of the app among the packages would answer for the base too.
        script = _OWN_PACKAGE.sub(r"\1 --editable \2", script)
        if re.search(r"/activate\b", script):
            script += '\necho "$VIRTUAL_ENV/bin" >> "$GITHUB_PATH"'
        env = {name: value for name, value in step_env(step).items() if _is_for_installers(name, step, whole)}
        job.steps.append(run_step(script, folder, tree) | ({"env": _portable(env, job)} if env else {}))


def _is_for_installers(name: str, step: WorkflowStep, is_install_step: bool) -> bool:
    """Whether an install needs the variable. A model's key stays away from the packages' install scripts."""
    is_its_own = is_install_step and name in mapping(step.definition.get("env"))
    return is_its_own or bool(re.match(r"(PIP|UV|POETRY|NPM|YARN|NODE)_", name))


def _carry_settings(job: Job, step: WorkflowStep) -> None:
    for name in ("runs-on", "environment", "container", "services"):
        if name not in step.job:
            continue
        if not _OLD_JOBS_OWN.search(str(step.job[name])):
            job.settings[name] = step.job[name]
        elif name != "runs-on":
            job.left_out.append(f"`{name}` at {step.where('jobs', step.job_name, name)}")


def _portable(values: dict[str, Any], job: Job) -> dict[str, str]:
    """The values that mean the same in another job."""
    kept = {}
    for name, value in values.items():
        text = _WITH_DEFAULT.sub(r"\1", str(value))
        if _OLD_JOBS_OWN.search(text):
            job.left_out.append(f"a value for {name}")
        else:
            kept[name] = text
    return kept


def run_step(script: str, folder: Path, tree: Tree) -> dict[str, Any]:
    return {"run": script} | ({} if folder == tree.root else {"working-directory": tree.path_from_root(folder)})
