"""The gate on a pull request, or on its entry in a merge queue."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

from evalfence.action import forks
from evalfence.action.acceptance import apply_label
from evalfence.action.base import BaseSide, same_content
from evalfence.action.baselines import download_shards, shard_name
from evalfence.action.job import Job, name_in
from evalfence.action.memory import Memory, recall
from evalfence.action.result import Gated, Result, Said, Upload
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.gate.verdict import EvalChanges, Verdict
from evalfence.github.resources import DEPENDABOT, PullRequest
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check
from evalfence.pipeline.session import new_run
from evalfence.pipeline.shards import parse_shard, run_shard
from evalfence.records.names import fingerprint
from evalfence.records.run import Run

_EARLIER_HEADS = 3
_UNRELATED = "This change touches nothing that the suite depends on."


def gate_pull_request(job: Job, pull: PullRequest) -> Result:
    job.check_checkout()
    commit = _base_commit(job, pull)
    with ExitStack() as stack:
        if job.config.exists():
            result = _gate(job, pull, new_run(job.suite), BaseSide(job, pull, commit, stack))
        else:
            result = _deleted_suite(job, pull, commit)
    if isinstance(result, Gated):
        if job.inputs.shard:
            return Said("This shard has nothing to run. The job that merges the shards gives the verdict.")
        result.setting = replace(
            job.setting(commit, result.setting.accept_with), full_report=result.setting.full_report
        )
    return result


def _base_commit(job: Job, pull: PullRequest) -> str:
    if wanted := job.inputs.compare_with:
        tag = job.repository.latest_release_tag() if wanted == "latest-release" else wanted
        if commit := tag and job.repository.tag_commit(tag):
            return commit
        if wanted != "latest-release":
            raise ConfigError(f"with: `compare-with` is `{wanted}`, which is no tag. Name one, or `latest-release`.")
        job.notes.append("There is no release yet, so this was compared with its base branch.")
    # A pull request's payload can lag behind the commit that it was really merged onto.
    return pull.base_sha if job.event.name == "merge_group" else job.repository.parents(job.event.sha)[0]


def _gate(job: Job, pull: PullRequest, run: Run, base: BaseSide) -> Result:
    has_secrets = not (pull.fork or job.event.actor == DEPENDABOT)
    known = base.identity
    # Without secrets an endpoint's address may be blank, so there the files alone decide.
    if known and (same_content(run, known) or (not has_secrets and run.fingerprint == known.fingerprint)):
        return Gated(Verdict(run.suite, "allow", [_UNRELATED]), job.setting(), pull, quiet=True)
    sides = [(side.fingerprint, side.target.fingerprint) for side in (run, known) if side]
    tag = fingerprint(sides, pull.base_branch, job.inputs.trials)[:12]
    memory = None if has_secrets else forks.adoptable(job, pull, base)
    if memory := memory or _remembered(job, pull, tag):
        return _conclude(job, pull, memory.verdict(run.suite), memory.tag, memory)
    if job.inputs.shard:
        shard = parse_shard(job.inputs.shard, "check")
        part = wait_for(run_shard(job.suite, shard, job.options(), base.stored_answers()))
        return Said(f"Ran {part.partial}.", Upload(shard_name(job, shard.index, shard.count), part, needed=True))
    verdict = _check(job, base, has_secrets)
    result = _conclude(job, pull, verdict if has_secrets else forks.without_secrets(verdict, pull), tag, None)
    result.upload, result.quiet = base.upload, _nothing_to_tell(verdict)
    return result


def _check(job: Job, base: BaseSide, has_secrets: bool) -> Verdict:
    try:
        shards = download_shards(job)
        return wait_for(check(job.suite, base.resolve(job.suite, has_secrets), replace(job.options(), shards=shards)))
    except (CannotEvaluate, ConfigError) as stop:
        if has_secrets and isinstance(stop, ConfigError):
            raise
        return Verdict(job.suite_name, "error", [str(stop)])


def _nothing_to_tell(verdict: Verdict) -> bool:
    """As when only files that a Python grader might have read are changed."""
    if not (verdict.baseline and verdict.candidate) or verdict.verdict != "allow" or verdict.accepted_by:
        return False
    same_settings = verdict.baseline.policy == verdict.candidate.policy and verdict.changes == EvalChanges()
    return same_settings and not verdict.moved and verdict.baseline.target == verdict.candidate.target


def _remembered(job: Job, pull: PullRequest, tag: str) -> Memory | None:
    def heads() -> Iterator[str]:
        """An empty commit or a rebase changes the head, and not the content."""
        yield pull.head_sha
        if job.event.name == "merge_group":
            yield job.repository.pull_request(pull.number).head_sha
            return
        runs = islice(job.repository.runs(job.workflow, branch=pull.head_branch, event="pull_request"), 100)
        earlier = dict.fromkeys(run.head_sha for run in runs if not run.fork and run.head_sha != pull.head_sha)
        yield from islice(earlier, _EARLIER_HEADS)

    return recall(job, heads(), tag.__eq__, most=_EARLIER_HEADS)


def _conclude(job: Job, pull: PullRequest, verdict: Verdict, tag: str, memory: Memory | None) -> Gated:
    setting = job.setting(accept_with=apply_label(job, pull, verdict, memory))
    if memory and memory.url and memory.url.startswith(f"{job.event.server_url}/{job.event.repository}/actions/runs/"):
        setting = replace(setting, full_report=memory.url)
    return Gated(verdict, setting, pull, tag, remembered=memory is not None, quiet=bool(memory and not memory.blocked))


def _deleted_suite(job: Job, pull: PullRequest, commit: str) -> Gated:
    with job.fetched(commit) as tree:
        if not (tree / job.config_path).exists():
            raise ConfigError(f"{job.config_path}: no such file. Name the suite's file with the `config` input.")
        job.suite_name = name_in(tree / job.config_path) or job.config_path
    tag = fingerprint("deleted", pull.base_branch)[:12]
    verdict = Verdict(job.suite_name, "block", [f"This change deletes or moves the suite's file, `{job.config_path}`."])
    return _conclude(job, pull, verdict, tag, _remembered(job, pull, tag))
