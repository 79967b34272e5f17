"""One job of a workflow run: its checkout, its environment and its steps."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from tests.support.github.payloads import SERVER_URL, number_for, repository_id
from tests.support.github.process import run_process
from tests.support.github.runner import obeyed_commands, parse_outputs
from tests.support.github.state import DEPENDABOT, OWNER, PERMISSIONS, REPOSITORY

MANIFEST = Path(__file__).parents[3] / "action.yml"
RUNNER_FILES = ("OUTPUT", "STEP_SUMMARY", "ENV", "PATH", "STATE")


@dataclass
class Step:
    exit_code: int
    log: str
    outputs: dict
    summary: str
    commands: list

    def messages(self, name):
        """Those of the obeyed commands of one kind, such as `error`."""
        return [command.message for command in self.commands if command.name == name]


class Job:
    def __init__(self, hub, run, trigger, permissions):
        self.hub, self.workflow_run, self.trigger, self.permissions = hub, run, trigger, permissions
        self.run_id, self.attempt = run.id, run.attempt
        self.sha, self.head_sha = trigger.sha, trigger.head_sha
        self.folder = hub.folder / f"job-{hub.new_id()}"
        for name in ("home", "workflow", "file_commands", "runner_temp"):
            (self.folder / name).mkdir(parents=True)
        self.event_path = self.folder / "workflow" / "event.json"
        self.event_path.write_text(json.dumps(trigger.payload))

        from_fork = run.event == "pull_request" and trigger.pull.fork
        self.has_secrets = not (from_fork or run.actor == DEPENDABOT)
        granted = PERMISSIONS if permissions is None else permissions
        if from_fork or (run.actor == DEPENDABOT and permissions is None):
            granted = {scope: "read" for scope, level in granted.items() if level != "none"}
        self.token = hub.token(granted)
        self.runtime_token = hub.storage.runtime_token(run)

    @cached_property
    def workspace(self):
        """The checkout, made when it is first wanted."""
        folder, ref = self.folder / "workspace", self.trigger.ref
        self.hub.git.check_out(folder, self.sha, ref.split("/", 2)[2] if ref.startswith("refs/heads/") else None)
        return folder

    def env(self, inputs=None, *, container=True):
        """A container action's environment; or a `run:` step's, which lacks the runtime token and inputs."""
        run, ref, pull = self.workflow_run, self.trigger.ref, self.trigger.pull
        github = {
            "ACTION": "evalfence",
            "ACTION_REF": "v1",
            "ACTION_REPOSITORY": f"{OWNER}/evalfence",
            "ACTIONS": "true",
            "ACTOR": run.actor,
            "ACTOR_ID": number_for(run.actor),
            "API_URL": self.hub.api_url,
            "BASE_REF": pull.base if pull else "",
            "EVENT_NAME": run.event,
            "EVENT_PATH": self.event_path,
            "GRAPHQL_URL": f"{self.hub.api_url}/graphql",
            "HEAD_REF": pull.head if pull else "",
            "JOB": "evals",
            "REF": ref,
            "REF_NAME": ref.split("/", 2)[2],
            "REF_PROTECTED": "false",
            "REF_TYPE": "tag" if ref.startswith("refs/tags/") else "branch",
            "REPOSITORY": REPOSITORY,
            "REPOSITORY_ID": repository_id(),
            "REPOSITORY_OWNER": OWNER,
            "REPOSITORY_OWNER_ID": number_for(OWNER),
            "RETENTION_DAYS": 90,
            "RUN_ATTEMPT": self.attempt,
            "RUN_ID": run.id,
            "RUN_NUMBER": run.id,
            "SERVER_URL": SERVER_URL,
            "SHA": self.sha,
            "TRIGGERING_ACTOR": run.actor,
            "WORKFLOW": "Evals",
            "WORKFLOW_REF": f"{REPOSITORY}/{run.workflow}@{ref}",
            "WORKFLOW_SHA": self.sha,
            "WORKSPACE": self.workspace,
            **{name: self._file(name) for name in RUNNER_FILES},
        }
        environment = {f"GITHUB_{name}": str(value) for name, value in github.items()} | {
            "CI": "true",
            "HOME": str(self.folder / "home"),
            "PATH": os.environ["PATH"],
            "RUNNER_ARCH": "X64",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.folder / "runner_temp"),
        }
        if container:
            environment |= self.inputs(inputs) | {
                "ACTIONS_RUNTIME_TOKEN": self.runtime_token,
                "ACTIONS_RUNTIME_URL": f"{self.hub.results_url}/pipelines/",
                "ACTIONS_RESULTS_URL": f"{self.hub.results_url}/",
            }
        return environment

    def inputs(self, given=None):
        """The `INPUT_` variables, with the defaults of action.yml."""
        declared = yaml.safe_load(MANIFEST.read_bytes())["inputs"] if MANIFEST.exists() else {}
        values = {name: spec.get("default", "") for name, spec in declared.items()} | (given or {})
        texts = {name: json.dumps(value) if isinstance(value, bool) else str(value) for name, value in values.items()}
        return {
            f"INPUT_{name.replace(' ', '_').upper()}": text.replace("${{ github.token }}", self.token)
            for name, text in texts.items()
        }

    def run(
        self, command, inputs=None, env=None, *, secrets=None, container=True, complete=True, timeout=120, fresh=False
    ):
        """One step. `secrets` is more of `env`, but empty for forks and Dependabot. None unsets a variable.

        With `fresh`, the Action starts from its real command line, and not from a fork.
        """
        for name in RUNNER_FILES:
            self._file(name).write_bytes(b"")
        secrets = {name: value if self.has_secrets else "" for name, value in (secrets or {}).items()}
        variables = self.env(inputs, container=container) | secrets | (env or {})
        variables = {name: value for name, value in variables.items() if value is not None}
        done = run_process(command, self.workspace, variables, self.folder / "log", timeout, fresh)
        if complete:
            self.workflow_run.complete("failure" if done.returncode else "success")
        log, summary = done.stdout.decode(errors="replace"), self._file("STEP_SUMMARY").read_bytes()
        outputs = parse_outputs(self._file("OUTPUT").read_bytes().decode())
        shown = summary.decode() if len(summary) <= 2**20 else ""
        return Step(done.returncode, log, outputs, shown, obeyed_commands(log))

    def sibling(self):
        """Another job of the same attempt, as in a matrix."""
        return Job(self.hub, self.workflow_run, self.trigger, self.permissions)

    def rerun(self, *, keep_artifacts=True):
        """The next attempt, with the same commit and the same, now stale, payload."""
        run = self.workflow_run
        if run.status != "queued":
            run.queue_again()
        run.status = "in_progress"
        if not keep_artifacts:
            self.hub.artifacts = {key: each for key, each in self.hub.artifacts.items() if each.run is not run}
        return self.sibling()

    def _file(self, name):
        return self.folder / "file_commands" / name.lower()
