"""The gate on a pull request, or on its entry in a merge queue."""

from contextlib import ExitStack
from dataclasses import replace

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.gate.verdict import EvalChanges, Verdict
from evalfence.github.action import forks
from evalfence.github.action.acceptance import apply_label, is_about_accepting
from evalfence.github.action.base import BaseSide
from evalfence.github.action.checkout import merged_onto, tree_of
from evalfence.github.action.findings import ErrorStands, NoRelease, SuiteDeleted, Unrelated
from evalfence.github.action.job import Job, name_in
from evalfence.github.action.memory import Memory, heads, own_statuses, recall
from evalfence.github.action.result import Gated, Result, Said
from evalfence.github.action.shards import download_shards, shard_to_upload
from evalfence.github.action.stops import stopped_verdict
from evalfence.github.resources import DEPENDABOT, PullRequest
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check
from evalfence.pipeline.session import new_run
from evalfence.pipeline.shards import parse_shard
from evalfence.records.names import fingerprint
from evalfence.records.run import content_of, same_content

_ALONE = " alone"  # ends the tag of a block for want of a baseline


def gate_pull_request(job: Job, pull: PullRequest) -> Result:
    commit = merged_onto(job, pull)
    if not name_in(job.config):
        _name_from_base(job, commit)
    with ExitStack() as stack:
        result = _gate(job, pull, commit, stack) if job.config.exists() else _deleted_suite(job, pull, commit)
    if job.inputs.shard and isinstance(result, Gated):
        return Said("This shard has nothing to run. The job that merges the shards gives the verdict.")
    return result


def _name_from_base(job: Job, commit: str) -> None:
    """Where a change breaks or deletes the config, the status still needs the name that a ruleset waits for."""
    with tree_of(job, commit) as tree:
        if not ((tree / job.config_path).exists() or job.config.exists()):
            raise ConfigError(f"{job.config_path}: no such file. Name the suite's file with the `config` input.")
        job.suite_name = name_in(tree / job.config_path) or job.config_path


def _gate(job: Job, pull: PullRequest, commit: str, stack: ExitStack) -> Result:
    has_secrets = not (pull.fork or job.event.actor == DEPENDABOT)
    run, base = new_run(job.suite), BaseSide(job, pull, commit, stack)
    known = base.identity
    # Without secrets an endpoint's address may be blank, so there the files alone decide.
    if known and (same_content(run, known) or (not has_secrets and run.fingerprint == known.fingerprint)):
        return Gated(Verdict(run.suite, [Unrelated()]), job.setting(commit), pull, quiet=True)
    base = _release(job, pull, stack) or base
    tag = fingerprint(content_of(run), content_of(base.identity), pull.base_branch, job.inputs.trials)[:12]
    memory = _later_block(job, pull) if has_secrets else forks.adoptable(job, pull, base)
    if memory := memory or recall(job, heads(job, pull), lambda kept: _holds(kept, tag, base)):
        return _conclude(job, pull, base.commit, memory.verdict(run.suite), memory.tag, memory)
    if error := _standing_error(job, pull):
        return error
    if job.inputs.shard:
        return shard_to_upload(job, parse_shard(job.inputs.shard, "check"), base.stored_answers)
    verdict = _check(job, base, has_secrets)
    if verdict.verdict == "block" and verdict.baseline is None:
        tag += _ALONE
    verdict = verdict if has_secrets else forks.without_secrets(verdict, pull)
    result = _conclude(job, pull, base.commit, verdict, tag, None)
    result.upload, result.quiet = base.upload, _nothing_to_tell(verdict)
    return result


def _release(job: Job, pull: PullRequest, stack: ExitStack) -> BaseSide | None:
    """What `compare-with` names, if there is a suite there to compare with."""
    if not (wanted := job.inputs.compare_with):
        return None
    tag = job.repository.latest_release_tag() if wanted == "latest-release" else wanted
    if commit := tag and job.repository.tag_commit(tag):
        if (release := BaseSide(job, pull, commit, stack)).has_suite:
            return release
    elif wanted != "latest-release":
        raise ConfigError(f"with: `compare-with` is `{wanted}`, which is no tag. Name one, or `latest-release`.")
    job.notes.append(NoRelease(tag))
    return None


def _holds(kept: str, tag: str, base: BaseSide) -> bool:
    return kept == tag or (kept == tag + _ALONE and not base.on_record)


def _later_block(job: Job, pull: PullRequest) -> Memory | None:
    """A re-run keeps its old base, and must not undo what a later run found against a newer one."""
    memory = recall(job, [pull.head_sha]) if job.event.run_attempt > 1 else None
    return memory if memory and memory.blocked and (memory.run_id or 0) > job.event.run_id else None


def _standing_error(job: Job, pull: PullRequest) -> Gated | None:
    """Some other label is no reason to pay for another try. It cannot pass either, or it would clear the check."""
    if not job.event.label or is_about_accepting(job) or job.event.run_attempt > 1:
        return None
    last = next(iter(own_statuses(job, pull.head_sha)), None)
    if not last or last.state != "error":
        return None
    return Gated(Verdict(job.suite_name, [ErrorStands(last.description)]), job.setting(), sets_status=False)


def _check(job: Job, base: BaseSide, has_secrets: bool) -> Verdict:
    try:
        # Before the base is paid for, since a shard may be missing or the requirements may not install.
        options = replace(job.options(), shards=download_shards(job))
        return wait_for(check(job.suite, base.resolve(job.suite, has_secrets), options))
    except (CannotEvaluate, ConfigError) as stop:
        if has_secrets and isinstance(stop, ConfigError):
            raise
        return stopped_verdict(job, stop)


def _nothing_to_tell(verdict: Verdict) -> bool:
    """As when only files that a Python grader might have read are changed."""
    if not (verdict.baseline and verdict.candidate) or verdict.verdict != "allow" or verdict.accepted_by:
        return False
    same_settings = verdict.baseline.policy == verdict.candidate.policy and verdict.changes == EvalChanges()
    if verdict.of_severity("note"):
        return False
    return same_settings and not verdict.moved and verdict.baseline.target == verdict.candidate.target


def _conclude(job: Job, pull: PullRequest, commit: str, verdict: Verdict, tag: str, memory: Memory | None) -> Gated:
    verdict, accept_with = apply_label(job, pull, verdict, memory)
    setting = job.setting(commit, accept_with)
    if memory and memory.run_id:
        setting = replace(setting, full_report=job.event.artifacts_url(memory.run_id))
    about = None if verdict.verdict == "error" else tag
    return Gated(verdict, setting, pull, about, remembered=bool(memory), quiet=bool(memory and not memory.blocked))


def _deleted_suite(job: Job, pull: PullRequest, commit: str) -> Gated:
    tag = fingerprint("deleted", pull.base_branch)[:12]
    verdict = Verdict(job.suite_name, [SuiteDeleted(job.config_path)])
    return _conclude(job, pull, commit, verdict, tag, recall(job, heads(job, pull), tag.__eq__))
