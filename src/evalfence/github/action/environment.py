"""The environment that the user's app runs in: its variables, its Python and its packages, apart from ours."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from evalfence.clients.budget import Budget
from evalfence.clients.secrets import Scrubber, user_environment
from evalfence.errors import BrokenSystem, ConfigError
from evalfence.files.project import Project
from evalfence.github.action.inputs import Inputs
from evalfence.github.action.suite_file import SuiteFile
from evalfence.pipeline.session import Options
from evalfence.records.names import fingerprint
from evalfence.records.structs import replace
from evalfence.report.progress import progress_display
from evalfence.suite.load import Suite, load_suite
from evalfence.targets.app import AppTarget


class AppEnvironment:
    """Loads a suite and gives the options to run it with. The inputs' paths are from `workspace`."""

    def __init__(
        self, env: Mapping[str, str], inputs: Inputs, workspace: Path, root: Path, temp: Path, budget: Budget
    ) -> None:
        self.variables = env
        # Never in the workspace, where a pull request could commit forged answers.
        self.cache_folder = temp / f"cache-{fingerprint(inputs.config)[:12]}"
        self._inputs = inputs
        self._workspace = workspace
        self._root = root
        self._temp = temp
        self._budget = budget

    def load(self, suite_file: SuiteFile) -> Suite:
        """Loads the workspace's suite, and refuses one that would not notice a change of its requirements."""
        suite = load_suite(suite_file.file, self.variables)
        requirements = self._requirements
        if requirements and _has_watched_code(suite) and requirements not in suite.project.dependencies:
            raise ConfigError(
                f"{suite_file.path}: no `watch` names {requirements}, so a change of packages would pass "
                "untested. Add that file to `watch`."
            )
        return suite

    def prepare(self) -> Options:
        """Installs the workspace's requirements, and gives the options for its code."""
        options = self._options()
        if not self._requirements:
            return options
        return _install(options, self._root / self._requirements, self._root, self._venv("venv"))

    def prepare_base(self, tree: Path) -> Options:
        """Installs the requirements of the base in `tree`, and gives the options for its code."""
        options = self._options()
        if not self._requirements or not (tree / self._requirements).exists():  # the pull request may add the file
            return options
        return _install(options, tree / self._requirements, tree, self._venv("base-venv"))

    def _options(self) -> Options:
        return Options(
            trials=self._inputs.trials,
            concurrency=self._inputs.concurrency,
            cache_folder=self.cache_folder,
            interpreter=self._interpreter,
            budget=self._budget,
            env=self.variables,
            progress=progress_display(),
        )

    def _venv(self, name: str) -> Path:
        return self._temp / f"{name}-{fingerprint(self._requirements)[:12]}"

    @property
    def _requirements(self) -> str | None:
        """The requirements file, from the checkout's root."""
        if not self._inputs.requirements:
            return None
        return Project.at(self._root).path_from_root(str(self._workspace.resolve() / self._inputs.requirements))

    @property
    def _interpreter(self) -> str | None:
        """The `interpreter` input. A path is made absolute, since workers start in the config's folder."""
        given = self._inputs.interpreter
        if given and Path(given).name != given:
            return str(self._workspace / given)
        return given


def _has_watched_code(suite: Suite) -> bool:
    """Whether the suite runs code, and lists the files that the code depends on."""
    if isinstance(suite.target, AppTarget):
        return not suite.target.opaque
    has_code = any(dependency.role == "code" for dependency in suite.project.dependencies.values())
    return has_code and not suite.opaque


def _install(options: Options, file: Path, root: Path, venv: Path) -> Options:
    """Installs a requirements file in a new virtual environment, and gives options that use it."""
    if not file.is_file():
        raise ConfigError(
            f"with: `requirements` names {file.name}, which is not there. Give its path in the repository."
        )
    programs = venv / ("Scripts" if sys.platform == "win32" else "bin")
    python = str(programs / "python")
    env = user_environment(options.env)
    create = [options.interpreter or sys.executable, "-I", "-m", "venv", "--clear", str(venv)]
    install = [python, "-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input", "-r", str(file)]
    for command in (create, install):
        try:
            done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise ConfigError(f"with: `interpreter` cannot be started ({error.strerror}). Check its path.") from None
        if done.returncode:
            output = Scrubber(options.env, project=Project.at(root)).text(done.stderr or done.stdout)
            last_lines = " ".join(output.splitlines()[-4:])
            raise BrokenSystem(f"The requirements in {file.name} could not be installed: {last_lines}")
    path = os.pathsep.join([str(programs), env.get("PATH", "")])
    return replace(options, interpreter=python, env={**options.env, "PATH": path, "VIRTUAL_ENV": str(venv)})
