"""The Action's entry point. It picks the flow for the event, runs it, and publishes the result."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from evalfence.clients.budget import Budget
from evalfence.clients.secrets import user_environment
from evalfence.errors import CannotEvaluate, ConfigError, EvalfenceError
from evalfence.github.action.branch import recheck_judges, run_experiment
from evalfence.github.action.cancelled import cancelled
from evalfence.github.action.companion import comment_for
from evalfence.github.action.environment import AppEnvironment
from evalfence.github.action.failures import failed, log_crash
from evalfence.github.action.forks import gate_by_dispatch
from evalfence.github.action.history import RunHistory
from evalfence.github.action.inputs import Inputs, raw_input
from evalfence.github.action.publication import Publication
from evalfence.github.action.publish import publish, return_files, upload
from evalfence.github.action.pull_request import gate_pull_request, named_by_base
from evalfence.github.action.recording import record_baseline
from evalfence.github.action.result import FlowResult
from evalfence.github.action.several import combined, require_distinct_names
from evalfence.github.action.shared_reads import SharedReads
from evalfence.github.action.staging import Staging
from evalfence.github.action.step import Step
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.action.workspace import Workspace
from evalfence.github.event import Event, Proposal
from evalfence.github.runner_files import annotate
from evalfence.records.structs import replace
from evalfence.report.text import for_log


def run_action(env: Mapping[str, str]) -> int:
    """Runs the step, and returns the exit code."""
    # From here on only `env` has the tokens, so that no child process inherits them.
    for name in env.keys() - user_environment(env).keys():
        os.environ.pop(name, None)
    report_only = raw_input(env, "mode").casefold() == "report"
    level: Literal["error", "warning"] = "warning" if report_only else "error"
    try:
        with TemporaryDirectory(prefix="evalfence-", ignore_cleanup_errors=True) as scratch:
            # This is outside the workspace, and the steps of a job share it.
            temp = Path(env.get("RUNNER_TEMP") or scratch, "evalfence")
            code = _run_step(env, temp)
    except EvalfenceError as error:
        annotate(level, for_log(str(error)))
        code = error.exit_code
    except Exception as error:
        annotate(level, log_crash(error, env).sentence())
        code = CannotEvaluate.exit_code
    return 0 if report_only else code


def _run_step(env: Mapping[str, str], temp: Path) -> int:
    inputs = Inputs.from_environment(env)
    event = Event.from_environment(env)
    suite_files = [SuiteFile.at(event.workspace / config) for config in inputs.configs]
    require_distinct_names(suite_files)
    repository = SharedReads(event.api_url, event.repository, inputs.github_token)
    history = RunHistory(repository, event, inputs.baseline_workflow)
    budget = Budget(inputs.max_cost, inputs.max_minutes)
    suites = []
    for config, suite_file in zip(inputs.configs, suite_files, strict=True):
        suite_inputs = inputs.model_copy(update={"config": config})
        workspace = Workspace(suite_file.root, config, event, inputs.github_token)
        app = AppEnvironment(env, suite_inputs, event.workspace, suite_file.root, temp, budget)
        suites.append((Step(suite_inputs, event, repository, history, workspace, app), suite_file))
    parts = []
    try:
        try:
            for step, suite_file in suites:
                repository.next_suite()
                parts.append(upload(_evaluate(step, suite_file), inputs, env))
        except KeyboardInterrupt:  # the runner sends SIGINT when the job is cancelled, and ends it 10 s later
            parts.append(upload(cancelled(suites), inputs, env))
        publication = combined(parts)
        repository.forget()
        publish(publication, inputs.config, event, repository, env)
        return publication.exit_code
    finally:
        return_files(event.workspace, temp)


def _evaluate(step: Step, suite_file: SuiteFile) -> Publication:
    """Runs the event's flow. A failure is published as a verdict is, with as much as was known by then."""
    started = time.time_ns() // 10**6
    staging = Staging(step.inputs, step.event, suite_file.path)
    proposal = step.event.proposal
    result: FlowResult
    try:
        _refuse_other_events(step.event.name)
        if proposal:
            suite_file = named_by_base(step, suite_file, proposal)
            result = gate_pull_request(step, suite_file, proposal)
        elif step.event.name == "workflow_dispatch" and step.inputs.pull_request:
            pull = step.repository.pull_request(step.inputs.pull_request)
            proposal = Proposal.of(pull)
            result = gate_by_dispatch(step, suite_file, pull)
        elif step.event.triggering_run:
            result = comment_for(step, suite_file, step.event.triggering_run)
        elif step.inputs.recheck_judges:
            result = recheck_judges(step.app, suite_file)
        elif step.inputs.is_experiment:
            result = run_experiment(step, suite_file)
        else:
            result = record_baseline(step, suite_file)
        publication = staging.stage(result)
    except Exception as error:
        publication = staging.stage(failed(step, suite_file.name, proposal, error))
    return replace(publication, started=started)


def _refuse_other_events(name: str) -> None:
    if name == "pull_request_target":
        raise ConfigError(
            "evalfence does not run under `pull_request_target`, which would give a stranger's code your keys. "
            "Use `pull_request`, and the dispatch workflow for forks."
        )
    if name not in ("pull_request", "merge_group", "workflow_run", "push", "schedule", "workflow_dispatch"):
        raise ConfigError(f"evalfence has nothing to do on `{name}`. Take that event out of the workflow's `on`.")
