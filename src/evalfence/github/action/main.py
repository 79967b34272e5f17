"""Picks the flow for the event, and runs the phases: evaluate, upload, publish."""

import os
import shutil
import time
import traceback
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from evalfence.clients.secrets import Scrubber, user_environment
from evalfence.errors import CannotEvaluate, ConfigError, EvalfenceError
from evalfence.gate.verdict import Verdict
from evalfence.github.action.branch import recheck_judges, record_baseline, run_experiment
from evalfence.github.action.companion import comment_for
from evalfence.github.action.findings import InternalError
from evalfence.github.action.forks import gate_by_dispatch
from evalfence.github.action.inputs import Inputs, raw_input
from evalfence.github.action.job import Job
from evalfence.github.action.outcome import Outcome, stage
from evalfence.github.action.publish import publish, return_files, upload
from evalfence.github.action.pull_request import gate_pull_request
from evalfence.github.action.result import Gated, Result
from evalfence.github.action.stops import stopped_verdict
from evalfence.github.event import Event
from evalfence.github.resources import PullRequest
from evalfence.github.runner_files import annotate, set_outputs
from evalfence.report.text import for_log


def run_action(env: Mapping[str, str], phase: str | None) -> int:
    # From here on only `env` has the tokens, so that no child process inherits them.
    for name in env.keys() - user_environment(env).keys():
        os.environ.pop(name, None)
    report_only = raw_input(env, "mode").casefold() == "report"
    level: Literal["error", "warning"] = "warning" if report_only else "error"
    try:
        with TemporaryDirectory(prefix="evalfence-", ignore_cleanup_errors=True) as scratch:
            temp = Path(env.get("RUNNER_TEMP") or scratch, "evalfence")
            code = _run_phases(Job(env, Inputs.from_environment(env), Event.from_environment(env), temp), phase)
    except EvalfenceError as error:
        annotate(level, for_log(str(error)))
        code = error.exit_code
    except Exception as error:
        annotate(level, _crash(env, error).sentence())
        code = CannotEvaluate.exit_code
    return 0 if report_only else code


def _run_phases(job: Job, phase: str | None) -> int:
    try:
        outcome = _evaluate(job) if phase in (None, "evaluate") else Outcome.load(job.folder)
        if phase in (None, "upload"):
            upload(job, outcome)
        if phase in (None, "publish"):
            return publish(job, outcome)
        outcome.save(job.folder)
        names = {f"{slot}-artifact": name for slot, name in outcome.artifacts.items()}
        set_outputs(job.env, {"folder": str(job.folder), "run-needed": str(outcome.run_needed).lower(), **names})
        return 0
    finally:
        return_files(job.event.workspace, job.temp)


def _evaluate(job: Job) -> Outcome:
    shutil.rmtree(job.folder, ignore_errors=True)
    started, pull = time.time_ns() // 10**6, job.event.pull_request
    try:
        if job.event.name == "workflow_dispatch" and job.inputs.pull_request:
            pull = job.repository.pull_request(job.inputs.pull_request)
        outcome = stage(job, _flow(job, pull))
    except EvalfenceError as error:
        outcome = stage(job, _failure(job, pull, stopped_verdict(job, error), error.exit_code))
    except Exception as error:
        verdict = Verdict(job.suite_name, [_crash(job.env, error, job.inputs.case_text)])
        outcome = stage(job, _failure(job, pull, verdict, CannotEvaluate.exit_code))
    outcome.started = started
    return outcome


def _crash(env: Mapping[str, str], error: Exception, case_text: bool = True) -> InternalError:
    """Logs the traceback. Without case text that is only its frames, since the message may quote anything."""
    lines = traceback.format_exception(error) if case_text else traceback.format_tb(error.__traceback__)
    print(for_log(Scrubber(env).text("".join(lines))))
    return InternalError(type(error).__name__)


def _flow(job: Job, pull: PullRequest | None) -> Result:
    event, inputs = job.event, job.inputs
    if event.name == "pull_request_target":
        raise ConfigError(
            "evalfence does not run under `pull_request_target`, which would give a stranger's code your keys. "
            "Use `pull_request`, and the dispatch workflow for forks."
        )
    if pull:
        return gate_by_dispatch(job, pull) if event.name == "workflow_dispatch" else gate_pull_request(job, pull)
    if event.triggering_run:
        return comment_for(job, event.triggering_run)
    if event.name not in ("push", "schedule", "workflow_dispatch"):
        raise ConfigError(f"evalfence has nothing to do on `{event.name}`. Take that event out of the workflow's `on`.")
    if inputs.recheck_judges:
        return recheck_judges(job)
    return run_experiment(job) if inputs.models or inputs.prompts else record_baseline(job)


def _failure(job: Job, pull: PullRequest | None, verdict: Verdict, exit_code: int) -> Gated:
    inputs = job.inputs
    # A shard, an experiment, a recheck or a companion that fails says nothing about the commit.
    speaks = not (inputs.shard or inputs.models or inputs.prompts or inputs.recheck_judges or job.event.triggering_run)
    return Gated(verdict, job.setting(), pull if speaks else None, sets_status=speaks, exit_code=exit_code)
