"""The answers that a cancelled job of a pull request had paid for, which it hands to the next one."""

from collections.abc import Iterable
from contextlib import suppress

from evalfence.errors import CannotEvaluate
from evalfence.files.text import write_atomically
from evalfence.github.action.publication import Publication
from evalfence.github.action.result import Upload
from evalfence.github.action.step import Step
from evalfence.github.action.suite_file import SuiteFile
from evalfence.github.artifacts import artifact_name
from evalfence.github.errors import GitHubError
from evalfence.github.event import Event, Proposal
from evalfence.github.provenance import DEPENDABOT
from evalfence.runner.cache import FILE_NAME

_DAYS = 1  # the next job usually starts at once
_MOST_RUNS = 3  # each costs a request


def cancelled(suites: Iterable[tuple[Step, SuiteFile]]) -> Publication:
    """What a cancelled job publishes: no status, and each suite's cache of answers."""
    uploads = []
    for step, suite_file in suites:
        cache = step.app.cache_folder / FILE_NAME
        proposal = step.event.proposal
        if proposal and _shares_answers(step.event, proposal) and cache.exists():
            uploads.append(Upload(_name(step, suite_file, proposal), {FILE_NAME: cache.read_bytes()}, _DAYS))
    return Publication(CannotEvaluate.exit_code, "The job was cancelled.", uploads=uploads)


def restore_answers(step: Step, suite_file: SuiteFile, proposal: Proposal) -> None:
    """Starts the cache from that of the pull request's last cancelled job. Where that fails, it starts empty."""
    cache = step.app.cache_folder / FILE_NAME
    if not _shares_answers(step.event, proposal) or cache.exists():
        return
    with suppress(GitHubError):
        for run_id in _cancelled_runs(step, proposal)[:_MOST_RUNS]:
            for artifact in step.repository.run_artifacts(run_id, _name(step, suite_file, proposal)):
                write_atomically(cache, step.repository.downloader.download(artifact, FILE_NAME))
                return


def _shares_answers(event: Event, proposal: Proposal) -> bool:
    """Whether this is a pull request's job with the repository's own secrets. Without them an app answers otherwise."""
    return event.name == "pull_request" and not proposal.fork and event.actor != DEPENDABOT


def _cancelled_runs(step: Step, proposal: Proposal) -> list[int]:
    """The runs that were cancelled since one last finished, newest first. This run's earlier attempt may be one."""
    event = step.event
    found = [event.run_id] if event.run_attempt > 1 else []
    for run in step.history.runs_of(proposal):
        if run.conclusion == "cancelled":
            found.append(run.id)
        elif run.conclusion:
            break
    return found


def _name(step: Step, suite_file: SuiteFile, proposal: Proposal) -> str:
    return artifact_name("evalfence-answers", suite_file.path, str(proposal.number), step.inputs.shard or "all")
