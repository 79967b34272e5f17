"""The verdict of a step that an error ended."""

import traceback
from collections.abc import Mapping
from pathlib import Path

from evalfence.clients.secrets import Scrubber
from evalfence.errors import CannotEvaluate, ConfigError, EvalfenceError
from evalfence.files.project import Project
from evalfence.gate.verdict import Verdict
from evalfence.github.action.findings import GitHubFailed, InternalError
from evalfence.github.action.result import GateResult
from evalfence.github.action.step import Step
from evalfence.github.errors import GitHubError
from evalfence.github.event import Proposal
from evalfence.pipeline.stops import BadConfig, stopped_by
from evalfence.records.findings import Finding
from evalfence.records.structs import replace
from evalfence.report.text import for_log


def failed(step: Step, suite: str, proposal: Proposal | None, error: Exception) -> GateResult:
    """The result of a flow that raised `error`."""
    inputs = step.inputs
    if isinstance(error, EvalfenceError):
        verdict = Verdict(suite, findings_of(error, step.app.variables))
        exit_code = error.exit_code
    else:
        verdict = Verdict(suite, [log_crash(error, step.app.variables, inputs.case_text)])
        exit_code = CannotEvaluate.exit_code
    # A shard, an experiment, a recheck or a companion that fails says nothing about the commit.
    if inputs.shard or inputs.is_experiment or inputs.recheck_judges or step.event.triggering_run:
        return GateResult(verdict, sets_status=False, exit_code=exit_code)
    return GateResult(verdict, proposal, exit_code=exit_code)


def findings_of(error: EvalfenceError, env: Mapping[str, str]) -> list[Finding]:
    """The error as findings, with the environment's secrets taken out."""
    scrub = _scrubber(env).text
    if isinstance(error, GitHubError):
        return [GitHubFailed(scrub(str(error)))]
    if isinstance(error, ConfigError):  # which has a line for each mistake
        return [BadConfig(detail=line) for line in scrub(str(error)).splitlines()]
    finding = stopped_by(error)
    return [replace(finding, detail=scrub(finding.detail))]


def log_crash(error: Exception, env: Mapping[str, str], case_text: bool = True) -> InternalError:
    """Logs the traceback. Without case text that is only its frames, since the message may quote anything."""
    lines = traceback.format_exception(error) if case_text else traceback.format_tb(error.__traceback__)
    print(for_log(_scrubber(env).text("".join(lines))))
    return InternalError(type(error).__name__)


def _scrubber(env: Mapping[str, str]) -> Scrubber:
    return Scrubber(env, project=Project.at(Path(env.get("GITHUB_WORKSPACE", "."))))
