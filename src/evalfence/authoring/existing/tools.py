"""The steps that give a job Python, Node and a package manager.

They use GitHub's own actions alone, since any other would have to be pinned to a commit.
"""

import re
from pathlib import Path
from typing import Any

from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.repository import WorkflowStep

PYTHON_PROGRAMS = "python[\\d.]*|pip3?|uvx?|poetry|pytest|deepeval"
NODE_PROGRAMS = "node|tsx|np[mx]|pnp[mx]|yarn|bunx?|vitest|jest|promptfoo"
_PNPM_OF_LOCK = {"5": "7", "6": "8"}


def starts(script: str, programs: str) -> bool:
    """Whether a shell script starts a program that the pattern `programs` matches."""
    return bool(re.search(rf"(^|[;&] *)({programs})(\s|$)", script, re.MULTILINE))


def tool_steps(script: str, old_steps: list[WorkflowStep], folder: Path, tree: Tree) -> list[dict[str, Any]]:
    """The steps for the programs that `script` starts, in the versions that the old steps or the files ask for."""

    def lacks(program: str) -> bool:
        """Whether the script starts the program and does not install it."""
        return starts(script, f"{program}x?") and not re.search(
            rf"\b(install|i) (-\S+ )*(pip )?['\"]?{program}\b", script
        )

    steps: list[dict[str, Any]] = []
    python = _inputs(old_steps, "python-version", "python-version-file")
    if python or starts(script, PYTHON_PROGRAMS):
        steps.append({"uses": "actions/setup-python@v7", "with": python or _python_version(folder, tree)})
    node = _inputs(old_steps, "node-version", "node-version-file")
    if node or starts(script, NODE_PROGRAMS):
        inputs = (node or _node_version(folder, tree)) | _inputs(old_steps, "registry-url", "scope")
        # A cache that a pull request could fill must not reach a baseline.
        steps.append({"uses": "actions/setup-node@v7", "with": inputs | {"package-manager-cache": False}})
    managers = [f"pipx install {name}{_pin(old_steps, name)}" for name in ("uv", "poetry") if lacks(name)]
    manifest = tree.nearest(folder, "pnpm-lock.yaml", "yarn.lock") or folder / "package.json"
    is_declared = "packageManager" in tree.package(manifest.parent)
    if "corepack" not in script and (lacks("pnpm") or lacks("yarn")):
        if is_declared:
            managers.append("corepack enable")
        elif lacks("pnpm"):
            version = _old_version(old_steps, "pnpm") or _pnpm_version(tree.text(manifest))
            managers.append(f"corepack enable\ncorepack install --global pnpm@{version}")
    if lacks("bun"):
        managers.append("npm install --global bun")
    return steps + [{"run": command} for command in managers]


def _inputs(steps: list[WorkflowStep], *names: str) -> dict[str, Any]:
    """The inputs of these names that the steps give as plain text."""
    given = {name: str(value) for step in steps for name, value in step.inputs.items() if name in names}
    return {name: value for name, value in given.items() if "${{" not in value}


def _old_version(steps: list[WorkflowStep], program: str) -> str:
    """The version that the old job's action for this program was given."""
    own = [step for step in steps if program in str(step.definition.get("uses"))]
    version = _inputs(own, "version").get("version", "")
    return version if re.fullmatch(r"[\d.]+", version) else ""


def _pin(steps: list[WorkflowStep], program: str) -> str:
    version = _old_version(steps, program)
    return f"=={version}" if version else ""


def _pnpm_version(lock: str) -> str:
    found = re.match(r"lockfileVersion: '?(\d+)", lock)
    return _PNPM_OF_LOCK.get(found[1] if found else "", "10")


def _python_version(folder: Path, tree: Tree) -> dict[str, Any]:
    file = tree.nearest(folder, ".python-version")
    pyproject = tree.nearest(folder, "pyproject.toml")
    if (
        not file
        and pyproject
        and re.search(r"^(requires-)?python *=.*(<|~=?|==) *3", tree.text(pyproject), re.MULTILINE)
    ):
        file = pyproject
    return {"python-version-file": tree.path_from_root(file)} if file else {"python-version": "3.13"}


def _node_version(folder: Path, tree: Tree) -> dict[str, Any]:
    file = tree.nearest(folder, ".nvmrc", ".node-version")
    return {"node-version-file": tree.path_from_root(file)} if file else {"node-version": "24"}
