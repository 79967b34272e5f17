"""What one run of the Action works with."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from evalfence.clients.budget import Budget
from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG, Project
from evalfence.github.action.inputs import Inputs
from evalfence.github.action.requirements import with_requirements
from evalfence.github.api import Repository
from evalfence.github.artifacts import Downloader
from evalfence.github.event import Event
from evalfence.pipeline.session import Options
from evalfence.records.findings import Finding
from evalfence.records.names import fingerprint
from evalfence.report.progress import progress_display
from evalfence.report.view import Setting
from evalfence.suite.load import Suite, load_suite
from evalfence.targets.app import AppTarget


@dataclass
class Job:
    env: Mapping[str, str]
    inputs: Inputs
    event: Event
    temp: Path  # outside the workspace, and shared by the steps of the job
    notes: list[Finding] = field(default_factory=list)  # warnings that belong in the report

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.event.api_url, self.event.repository, self.inputs.github_token)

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
    def folder(self) -> Path:
        """Where the phases leave files for each other."""
        return self.temp / fingerprint(self.inputs.config)[:12]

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

    @cached_property
    def own_workflow(self) -> str:
        return self.event.workflow_path or self.repository.run(self.event.run_id).path

    @property
    def workflow(self) -> str:
        """The one that records baselines."""
        named = self.inputs.baseline_workflow
        return f".github/workflows/{PurePosixPath(named).name}" if named else self.own_workflow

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

    def options(self, tree: Path | None = None) -> Options:
        """For the code in `tree`, by default the workspace. Installs its requirements."""
        options = Options(
            trials=self.inputs.trials,
            concurrency=self.inputs.concurrency,
            # Never in the workspace, where a pull request could commit forged answers.
            cache_folder=self.temp / "cache",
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
        return with_requirements(options, file, tree or self.root, self.folder / ("base-venv" if tree else "venv"))

    def setting(self, base: str | None = None, accept_with: str | None = None) -> Setting:
        config = [] if self.config_path == DEFAULT_CONFIG else ["--config", self.config_path]
        trials = ["--trials", str(self.inputs.trials)] if self.inputs.trials else []
        return Setting(
            command=shlex.join(["evalfence", "check", *config, *trials, "--base", base[:12]]) if base else None,
            full_report=self.event.artifacts_url(self.event.run_id),
            accept_with=accept_with,
            case_text=self.inputs.case_text,
            report_only=self.inputs.mode == "report",
            side="This PR" if self.event.pull_request or self.inputs.pull_request else "This commit",
        )


def name_in(config: Path) -> str | None:
    """The suite's name, even where the rest of its file is wrong."""
    with suppress(ConfigError):
        settings = Project.at(config.parent).read_value(config.name, "config")
        if isinstance(settings, dict) and isinstance(settings.get("name"), str | int | float):
            return str(settings["name"])
    return None
