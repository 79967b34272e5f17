"""What a repository says of itself: its default branch, and the workflow steps that run a suite."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG, Project
from evalfence.files.yaml import Document, parse_yaml
from evalfence.pipeline.git import ask

WORKFLOWS = ".github/workflows"
PLACEHOLDER = "OWNER/evalfence@v1"


def default_branch(root: Path) -> str:
    remote = ask(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    if remote:
        return remote.removeprefix("origin/")
    for name in ("main", "master", "trunk"):
        if ask(root, "for-each-ref", f"refs/heads/{name}", f"refs/remotes/origin/{name}"):
            return name
    return ask(root, "symbolic-ref", "--short", "HEAD") or "main"


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """A workflow's value that may be a list, one item or nothing, as a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


class WorkflowStep(Struct):
    """One step of a workflow's job."""

    document: Document
    job_name: str
    index: int

    @property
    def job(self) -> dict[str, Any]:
        return mapping(self.document.value["jobs"][self.job_name])

    @property
    def definition(self) -> dict[str, Any]:
        return mapping(listed(self.job["steps"])[self.index])

    @property
    def earlier_steps(self) -> list[Any]:
        return listed(self.job["steps"])[: self.index]

    @property
    def inputs(self) -> dict[str, Any]:
        return mapping(self.definition.get("with"))

    @property
    def triggers(self) -> dict[str, Any]:
        on = self.document.value.get("on")
        return on if isinstance(on, dict) else dict.fromkeys(map(str, listed(on)))

    def where(self, *path: str | int) -> str:
        return self.document.where(path)

    def where_in_step(self, *path: str) -> str:
        return self.where("jobs", self.job_name, "steps", self.index, *path)


class ActionStep(WorkflowStep):
    """One step that runs the Action."""

    def runs(self, config: str) -> bool:
        """Whether the step runs the Action on this config. An expression in its path matches anything."""
        marks = (self.definition.get("uses"), self.definition.get("id"), self.inputs.get("config"))
        if "uses" not in self.definition or "evalfence" not in str(marks).lower():
            return False
        for line in str(self.inputs.get("config") or DEFAULT_CONFIG).splitlines():
            named = posixpath.normpath(line.strip())
            pattern = "*".join(map(escape, re.split(r"\$\{\{.*?\}\}", named)))
            if fnmatchcase(config, pattern):
                return True
        return False


def find_action_steps(root: Path, config: str) -> tuple[list[ActionStep], list[str]]:
    """The steps that run the suite at this path, and what is wrong with any workflow that cannot be read."""
    steps, unreadable = workflow_steps(root)
    candidates = [ActionStep(step.document, step.job_name, step.index) for step in steps]
    return [step for step in candidates if step.runs(config)], unreadable


def workflow_steps(root: Path) -> tuple[list[WorkflowStep], list[str]]:
    """Every step of the repository's workflows, and what is wrong with any that cannot be read."""
    steps: list[WorkflowStep] = []
    unreadable = []
    for path in sorted((root / WORKFLOWS).glob("*.y*ml")):
        name = f"{WORKFLOWS}/{path.name}"
        try:
            document = parse_yaml(Project(root, root).read_text(name, "config"), name)
        except ConfigError as error:
            unreadable.append(str(error))
            continue
        steps += _steps(document)
    return steps, unreadable


def _steps(document: Document) -> Iterator[WorkflowStep]:
    for name, job in mapping(mapping(document.value).get("jobs")).items():
        for index, _ in enumerate(listed(mapping(job).get("steps"))):
            yield WorkflowStep(document, name, index)


def is_placeholder(action: str) -> bool:
    """Whether an Action's name still has the `OWNER` that the docs and `init` write."""
    return action.startswith("OWNER/")
