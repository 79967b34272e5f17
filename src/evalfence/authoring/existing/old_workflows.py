"""The steps of a team's workflows that run tests: their command, their variables and what they had to achieve."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalfence.authoring.existing.calls import RunnerCall, calls_in
from evalfence.authoring.existing.shell import ShellCommand, commands_of
from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.repository import WorkflowStep, listed, mapping, workflow_steps

_PROMPTFOO_ACTION = "promptfoo/promptfoo-action@"
_PROMPTFOO_KEYS = re.compile(r".*-api-key|aws-.*")
_PROMPTFOO_NAMES = {"HUGGINGFACE_API_KEY": "HF_API_TOKEN", "AZURE_API_KEY": "AZURE_OPENAI_API_KEY"}
_THRESHOLD = "PROMPTFOO_PASS_RATE_THRESHOLD"
_FAILS_THE_JOB = re.compile(r"\bexit[ (]+(?!0)\S|setFailed")
_WEIGHS_A_RATE = re.compile(r"threshold|(pass|success)[ _-]?rate", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{\{\s*env\.(\w+)\s*\}\}|\$\{(\w+)\}|\$(\w+)")


class OldStep(Struct):
    """A workflow step, and one start of a runner in it."""

    step: WorkflowStep
    call: RunnerCall

    @property
    def env(self) -> dict[str, str]:
        return step_env(self.step)

    @property
    def on_pull_requests(self) -> bool:
        return any(trigger.startswith("pull_request") for trigger in self.step.triggers)

    @property
    def job_labels(self) -> str:
        """The names of its job, and of its workflow if that has no other job."""
        names = [self.step.job_name, self.step.job.get("name")]
        workflow = self.step.document.value
        if len(workflow["jobs"]) == 1:
            names += [Path(self.step.document.filename).stem, workflow.get("name")]
        return " ".join(str(name) for name in names if name)

    @property
    def labels(self) -> str:
        return f"{self.job_labels} {self.step.definition.get('name', '')}"

    @property
    def pass_rate(self) -> float | None:
        """The share of tests that had to pass. It is 0 where the job only advised, and None where a script decided."""
        env = self.env | self.call.shell.variables
        if "fail-on-threshold" in self.step.inputs or _THRESHOLD in env:
            percent = str(self.step.inputs.get("fail-on-threshold", env.get(_THRESHOLD)))
            rate = float(percent) / 100 if re.fullmatch(r"\d+(\.\d+)?", percent) else None
        else:
            rate = 1.0
        if self.step.job.get("continue-on-error") is True:
            return 0
        exits_well = env.get("PROMPTFOO_FAILED_TEST_EXIT_CODE") == "0"
        if not (self.call.shell.forgiven or exits_well or self.step.definition.get("continue-on-error") is True):
            return rate
        # Many jobs let the runner fail, publish its results, and only then fail themselves.
        rest = str(listed(self.step.job["steps"])[self.step.index :])
        if _WEIGHS_A_RATE.search(rest):
            return None
        return rate if _FAILS_THE_JOB.search(rest) else 0


def old_steps(tree: Tree) -> Iterator[OldStep]:
    """Each start of a test runner in the repository's workflows."""
    steps, _ = workflow_steps(tree.root)
    for step in steps:
        for call in calls_in(_script(step), step_folder(step, tree), tree):
            yield OldStep(step, call)


def step_commands(step: WorkflowStep, tree: Tree) -> list[ShellCommand]:
    return commands_of(_script(step), step_folder(step, tree))


def step_folder(step: WorkflowStep, tree: Tree) -> Path:
    if "uses" in step.definition:
        return tree.root / str(step.inputs.get("working-directory", "."))
    defaults = [mapping(mapping(part.get("defaults")).get("run")) for part in (step.document.value, step.job)]
    settings = defaults[0] | defaults[1] | step.definition
    name = re.sub(r"\$\{\{\s*github.workspace\s*\}\}", ".", str(settings.get("working-directory", ".")))
    return Path(os.path.normpath(tree.root / name))


def step_env(step: WorkflowStep) -> dict[str, str]:
    """The variables that the workflow, the job and the step set."""
    env: dict[str, Any] = {}
    for part in (step.document.value, step.job, step.definition):
        env |= mapping(part.get("env"))
    if _is_promptfoo_action(step):
        for name in filter(_PROMPTFOO_KEYS.fullmatch, step.inputs):
            variable = name.upper().replace("-", "_")
            env[_PROMPTFOO_NAMES.get(variable, variable)] = step.inputs[name]
    return {name: _as_variable(value) for name, value in env.items()}


def _as_variable(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _is_promptfoo_action(step: WorkflowStep) -> bool:
    return str(step.definition.get("uses")).startswith(_PROMPTFOO_ACTION)


def _script(step: WorkflowStep) -> str:
    """What the step runs, with the variables that are plain text filled in."""
    if _is_promptfoo_action(step):
        words = ["npx", f"promptfoo@{step.inputs.get('promptfoo-version', 'latest')}", "eval"]
        if "config" in step.inputs:
            words += ["-c", str(step.inputs["config"])]
        # The action passes on the prompt files that changed, and a gate needs the same ones on both sides.
        if "prompts" in step.inputs and _as_variable(step.inputs.get("use-config-prompts")) != "true":
            words += ["--prompts", *str(step.inputs["prompts"]).split()]
        return shlex.join(words)
    plain = {name: value for name, value in step_env(step).items() if "$" not in value}
    script = str(step.definition.get("run", ""))
    return _VARIABLE.sub(lambda found: plain.get(found[1] or found[2] or found[3], found[0]), script)
