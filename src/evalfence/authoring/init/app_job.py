"""The job for a suite that evalfence runs itself: the container where that is enough, and else the runner's tools."""

from typing import Any

from evalfence.authoring.existing.eval_files import EvalFiles
from evalfence.authoring.existing.job import Job, run_step
from evalfence.authoring.existing.packages import PYTHON_MANIFESTS, node_packages, python_packages
from evalfence.authoring.existing.tools import tool_steps
from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.runtime import Runtime
from evalfence.files.project import Project

# The app gets the first `python` on the PATH, and these managers keep theirs off it.
_PUT_ON_PATH = {
    "uv": 'dirname "$(uv python find)" >> "$GITHUB_PATH"',
    "poetry": 'echo "$(poetry env info --path)/bin" >> "$GITHUB_PATH"',
}


def job_for_app(runtime: Runtime, project: Project) -> Job:
    tree = Tree(project)
    job = Job(runs_own_code=bool(runtime.has_python_function or runtime.has_node_function or runtime.commands))
    if job.runs_own_code:
        job.add_secrets(EvalFiles(tree).model_keys)
    if runtime.calls_localhost:
        job.to_add.append("The suite calls a server on localhost, so start that server")
    for interpreter in runtime.interpreters:
        job.to_add.append(f"The config names the interpreter `{interpreter}`, so make sure that it is created")

    needs_the_runner = bool(runtime.uses_node or runtime.commands or runtime.interpreters or runtime.calls_localhost)
    has_packages = runtime.has_python_function and tree.nearest(project.folder, *PYTHON_MANIFESTS) is not None
    # The container installs a requirements file, but only if each `watch` names it.
    container_can_install = (project.folder / "requirements.txt").is_file() and not runtime.has_watch
    if needs_the_runner or (has_packages and not container_can_install):
        job.steps = _install_steps(runtime, tree)
        return job
    job.in_container = True
    if has_packages:
        job.inputs["requirements"] = project.path_from_root("requirements.txt")
    return job


def _install_steps(runtime: Runtime, tree: Tree) -> list[dict[str, Any]]:
    """The steps that install Python, Node and their packages, as far as the suite uses them."""
    programs = list(runtime.commands)
    installs = []
    # A command such as `./serve.sh` or `uvicorn` does not say what it is written in.
    language_is_unknown = bool(runtime.commands) and not (runtime.uses_node or runtime.uses_python)
    if runtime.uses_python or (language_is_unknown and tree.nearest(tree.folder, *PYTHON_MANIFESTS)):
        programs.append("python")
        packages = python_packages(tree, tree.folder, with_pytest=False)
        script = list(packages.install)
        if packages.manager in _PUT_ON_PATH:
            script.append(_PUT_ON_PATH[packages.manager])
        installs.append(("\n".join(script), packages.folder))
    if runtime.uses_node or (language_is_unknown and tree.nearest(tree.folder, "package.json")):
        programs.append("node")
        packages = node_packages(tree, tree.folder)
        installs.append(("\n".join(packages.install), packages.folder))
    programs += [script for script, _ in installs]
    tools = tool_steps("\n".join(programs), [], tree.folder, tree)
    return tools + [run_step(script, folder, tree) for script, folder in installs if script]
