"""Fills in the shipped workflow. It is edited as text, so that its comments stay."""

import json
import re
import textwrap
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from evalfence.authoring.existing.job import Job
from evalfence.authoring.repository import PLACEHOLDER
from evalfence.files.yaml import SpelledFloat

_SHIPPED_RUNNER = "    runs-on: ubuntu-latest\n"
_SHIPPED_CHECKOUT = "          persist-credentials: false\n"
_SHIPPED_ENV = "        env:\n          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}\n"
_REFERENCE = re.compile(r"\$\{\{ *[\w.]+ *\}\}")


def shipped(name: str) -> str:
    return (files("evalfence.authoring") / "starter" / name).read_text(encoding="utf-8")


def scalar(text: str) -> str:
    """The text as a YAML value, in quotes if it needs them."""
    plain = re.fullmatch(r"[A-Za-z][\w./:-]*\w", text) and text.lower() not in ("true", "false", "null")
    return text if plain or _REFERENCE.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def gate_workflow(title: str | None, branch: str, action: str, job: Job) -> str:
    """The workflow that gates a suite with this job."""
    text = shipped("evals.yml").replace("[main,", f"[{scalar(branch)},")
    if title:
        job_name = re.sub(r"[^\w-]", "-", title, flags=re.ASCII)
        text = text.replace("name: Evals", f"name: {scalar(title)}", 1)
        text = text.replace("\n  evals:", f"\n  {job_name}:")
    env = job.env | job.new_variables
    if env or not job.in_container:  # otherwise the shipped key stays, as an example
        text = text.replace(_SHIPPED_ENV, _block("env", env))
    step = f"{action_for(job, action)}\n"
    if "evalfence" not in action.lower():  # so that `doctor` knows the step
        step += "        id: evalfence\n"
    text = text.replace(f"{PLACEHOLDER}\n", step + _block("with", job.inputs))
    text = text.replace(_SHIPPED_RUNNER, as_yaml({"runs-on": "ubuntu-latest"} | job.settings, 4))
    preparation = as_yaml(job.checkout, 10) + as_yaml(job.steps, 6)
    return text.replace(_SHIPPED_CHECKOUT, _SHIPPED_CHECKOUT + preparation)


def scheduled_workflow(workflow: str, name: str) -> str:
    """A workflow that runs the jobs of this one, the file `name`, on a schedule."""
    opening, _, _ = shipped("evals-schedule.yml").partition("\njobs:")
    _, _, jobs = workflow.partition("\njobs:")
    return f"{opening.replace('evals.yml', Path(name).name)}\njobs:{jobs}"


def action_for(job: Job, action: str) -> str:
    """The action as it was given or, for a job outside the container, the host action of its repository."""
    if job.in_container:
        return action
    path, _, ref = action.partition("@")
    return f"{path.removesuffix('/host')}/host@{ref}"


def _block(key: str, entries: Mapping[str, str]) -> str:
    lines = "".join(f"          {name}: {scalar(value)}\n" for name, value in entries.items())
    return f"        {key}:\n{lines}" if lines else ""


class _Dumper(yaml.SafeDumper):
    """Writes a script as a block, and a number that was read from YAML as it was spelled."""

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str | SpelledFloat):
            text = str(data)
            return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
        return super().represent_data(data)


def as_yaml(value: Any, spaces: int = 0) -> str:
    if not value:
        return ""
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)
    return textwrap.indent(text, " " * spaces)
