"""The verdict of a job that an error ended."""

from dataclasses import replace

from evalfence.clients.secrets import Scrubber
from evalfence.errors import ConfigError, EvalfenceError
from evalfence.gate.verdict import Verdict
from evalfence.github.action.findings import GitHubFailed
from evalfence.github.action.job import Job
from evalfence.github.errors import GitHubError
from evalfence.pipeline.stops import BadConfig, stopped_by
from evalfence.records.findings import Finding


def stopped_verdict(job: Job, error: EvalfenceError) -> Verdict:
    scrub = Scrubber(job.env).text
    findings: list[Finding]
    if isinstance(error, GitHubError):
        findings = [GitHubFailed(scrub(str(error)))]
    elif isinstance(error, ConfigError):  # which has a line for each mistake
        findings = [BadConfig(detail=line) for line in scrub(str(error)).splitlines()]
    else:
        finding = stopped_by(error)
        findings = [replace(finding, detail=scrub(finding.detail))]
    return Verdict(job.suite_name, findings)
