"""What one run of the Action works with."""

import shlex
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from evalfence.action.inputs import Inputs, raw_input
from evalfence.action.requirements import with_requirements
from evalfence.budget import Budget
from evalfence.config.settings import DEFAULT_CONFIG
from evalfence.config.suite import Suite, load_suite
from evalfence.errors import ConfigError, EvalfenceError
from evalfence.files.project import Project
from evalfence.github.api import Repository
from evalfence.github.artifacts import Downloader
from evalfence.github.event import Event
from evalfence.pipeline.git import ask, git, head_commit, scratch_repository
from evalfence.pipeline.session import Options
from evalfence.records.names import fingerprint
from evalfence.report.progress import progress_display
from evalfence.report.view import Setting
from evalfence.targets.app import AppTarget


def phase_folder(env: Mapping[str, str]) -> Path:
    """Where the phases leave files for each other."""
    if not env.get("RUNNER_TEMP"):
        raise ConfigError("RUNNER_TEMP is not set, so this is not a GitHub Actions job. Use `evalfence check` here.")
    return Path(env["RUNNER_TEMP"]) / "evalfence" / fingerprint(raw_input(env, "config"))[:12]


@dataclass
class Job:
    env: Mapping[str, str]
    inputs: Inputs
    event: Event
    notes: list[str] = field(default_factory=list)  # warnings that belong in the report

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.event.api_url, self.event.repository, self.inputs.github_token)

    @cached_property
    def login(self) -> str:
        return self.repository.rest.login()

    @cached_property
    def _budget(self) -> Budget:
        return Budget(self.inputs.max_cost, self.inputs.max_minutes)

    @cached_property
    def downloader(self) -> Downloader:
        return Downloader(self.event.api_url, self.event.repository, self.inputs.github_token)

    @cached_property
    def _project(self) -> Project:
        return Project.at(self.config.parent)

    @property
    def config(self) -> Path:
        return self.event.workspace / self.inputs.config

    @property
    def root(self) -> Path:
        return self._project.root

    @property
    def config_path(self) -> str:
        """From the repository's root."""
        return self._project.shown(self.config.name)

    @property
    def workflow(self) -> str:
        """The one that records baselines."""
        named = self.inputs.baseline_workflow
        return f".github/workflows/{PurePosixPath(named).name}" if named else self.event.workflow_path

    @cached_property
    def suite(self) -> Suite:
        suite = load_suite(self.config, self.env)
        files = suite.project.dependencies
        has_code = any(dependency.role == "code" for dependency in files.values())
        watched = not suite.target.opaque if isinstance(suite.target, AppTarget) else has_code and not suite.opaque
        if watched and self._requirements and self._requirements not in files:
            raise ConfigError(
                f"{self.config_path}: no `watch` names {self._requirements}, so a change of packages would pass "
                "untested. Add that file to `watch`."
            )
        return suite

    @property
    def _requirements(self) -> str | None:
        """From the repository's root."""
        named = self.inputs.requirements
        return self._project.shown(str(self.event.workspace.resolve() / named)) if named else None

    @property
    def _interpreter(self) -> str | None:
        """A path is from the workspace, as every input's is, though workers start in the config's folder."""
        named = self.inputs.interpreter
        return str(self.event.workspace / named) if named and Path(named).name != named else named

    @cached_property
    def suite_name(self) -> str:
        return name_in(self.config) or self.config_path

    def check_checkout(self) -> None:
        """A run of any other commit would be filed under this one, or compare the base with itself."""
        if (commit := head_commit(self.root)) != self.event.sha:
            found = f"holds commit {commit[:7]}" if commit else "holds no git checkout"
            raise ConfigError(
                f"The workspace {found}, but this event is for {self.event.sha[:7]}. "
                "Run actions/checkout first, with no `ref`."
            )

    def options(self, tree: Path | None = None) -> Options:
        """For the code in `tree`, by default the workspace. Installs its requirements."""
        options = Options(
            trials=self.inputs.trials,
            concurrency=self.inputs.concurrency,
            # Never in the workspace, where a pull request could commit forged answers.
            cache_folder=phase_folder(self.env).parent / "cache",
            interpreter=self._interpreter,
            budget=self._budget,
            env=self.env,
            progress=progress_display(),
        )
        if not self._requirements:
            return options
        file = (tree or self.root) / self._requirements
        if tree and not file.exists():  # this pull request adds it
            return options
        return with_requirements(
            options, file, tree or self.root, phase_folder(self.env) / ("base-venv" if tree else "venv")
        )

    def setting(self, base: str | None = None, accept_with: str | None = None) -> Setting:
        config = ["--config", self.config_path] * (self.config_path != DEFAULT_CONFIG)
        trials = ["--trials", str(self.inputs.trials)] * bool(self.inputs.trials)
        return Setting(
            command=shlex.join(["evalfence", "check", *config, *trials, "--base", base[:12]]) if base else None,
            full_report=f"{self.event.run_url}#artifacts",
            accept_with=accept_with,
            case_text=self.inputs.case_text,
            report_only=self.inputs.mode == "report",
            side="This PR" if self.event.pull_request or self.inputs.pull_request else "This commit",
        )

    @contextmanager
    def fetched(self, commit: str) -> Iterator[Path]:
        """A checkout of its own, since the workspace is shallow and holds the pull request's files."""
        with scratch_repository() as tree:
            self.fetch(tree, commit)
            git(tree, "checkout", "--quiet", "--detach", commit)
            yield tree

    def fetch(self, tree: Path, revision: str, depth: int = 1) -> None:
        origin = ask(self.root, "remote", "get-url", "origin") or ""
        url = origin if origin.startswith(("http", "file:")) else f"{self.event.server_url}/{self.event.repository}"
        login = b64encode(f"x-access-token:{self.inputs.github_token}".encode()).decode()
        # Through the environment, so that the token reaches no file and no command line.
        credentials = {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{self.event.server_url}/.extraheader",
            "GIT_CONFIG_VALUE_0": f"authorization: basic {login}",
        }
        arguments = ("fetch", "--quiet", "--no-tags", f"--depth={depth}", "--end-of-options", url, revision)
        with suppress(EvalfenceError):  # once more after a dropped connection
            git(tree, *arguments, env=credentials)
            return
        git(tree, *arguments, env=credentials)


def name_in(config: Path) -> str | None:
    """The suite's name, even where the rest of its file is wrong."""
    with suppress(ConfigError):
        settings = Project.at(config.parent).read_value(config.name, "config")
        if isinstance(settings, dict) and isinstance(settings.get("name"), str | int | float):
            return str(settings["name"])
    return None
