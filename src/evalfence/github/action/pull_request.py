"""The flow for a pull request, or for its entry in a merge queue."""

from contextlib import ExitStack

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.gate.verdict import EvalChanges, Verdict
from evalfence.github.action import forks
from evalfence.github.action.acceptance import Acceptance
from evalfence.github.action.cancelled import restore_answers
from evalfence.github.action.failures import findings_of
from evalfence.github.action.findings import ErrorStands, NoRelease, SuiteDeleted, Unrelated
from evalfence.github.action.memory import Memory, Remembered
from evalfence.github.action.proposed import ProposedRuns
from evalfence.github.action.result import GateResult, Message, Upload
from evalfence.github.action.shards import download_shards, evaluate_shard
from evalfence.github.action.sources import BaseCheckout, resolver_for, upload_to_keep
from evalfence.github.action.status import payload_in
from evalfence.github.action.step import Step
from evalfence.github.action.store import ArtifactStore
from evalfence.github.action.suite_file import SuiteFile, name_in
from evalfence.github.event import Proposal
from evalfence.pipeline.baseline.resolver import BaselineResolver
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import check
from evalfence.pipeline.findings import ControlFailed
from evalfence.pipeline.reuse import reasons_to_skip, untouched_since
from evalfence.pipeline.session import Options, new_run
from evalfence.pipeline.shards import parse_shard
from evalfence.records.findings import Finding
from evalfence.records.names import fingerprint
from evalfence.records.run import Run, content_of
from evalfence.records.structs import replace
from evalfence.suite.load import Suite

_NO_BASELINE = ".alone"  # ends the content key of a block for want of a baseline
_PUSH_ACTIONS = ("opened", "synchronize", "reopened")  # for these, GitHub makes the merge commit anew
_DRAFT = (
    "This pull request is a draft, and `skip-drafts` is on, so it was not evaluated. "
    "The check fails until you mark it as ready for review."
)


def named_by_base(step: Step, suite_file: SuiteFile, proposal: Proposal) -> SuiteFile:
    """Takes the suite's name from the base where the change breaks or deletes its file.

    The status still needs the name that a ruleset waits for.
    """
    if name_in(suite_file.file):
        return suite_file
    commit = step.workspace.base_commit(proposal, step.repository)
    with step.workspace.tree_of(commit) as tree:
        base_file = tree / suite_file.path
        if not (base_file.exists() or suite_file.file.exists()):
            raise ConfigError(f"{suite_file.path}: no such file. Name the suite's file with the `config` input.")
        return replace(suite_file, name=name_in(base_file) or suite_file.path)


def gate_pull_request(step: Step, suite_file: SuiteFile, proposal: Proposal) -> GateResult | Message:
    """Gates the pull request as it stands now. A re-run has the payload and the merge commit of its first attempt."""
    if step.event.name == "pull_request" and step.event.run_attempt > 1:
        current = Proposal.of(step.repository.pull_request(proposal.number))
        if current.base_branch != proposal.base_branch:
            return _for_old_base(proposal, current)
        proposal = replace(proposal, draft=current.draft, closed=current.closed, merged=current.merged)
    if proposal.closed:
        return _closed(Memory(step.repository, suite_file.name), proposal)
    commit = step.workspace.base_commit(proposal, step.repository)
    result = _Gate(step, suite_file, proposal).run(commit)
    if step.inputs.shard and isinstance(result, GateResult):
        return Message("This shard has nothing to run. The job that merges the shards gives the verdict.")
    return result


def _for_old_base(old: Proposal, current: Proposal) -> Message:
    """Fails the job, and leaves the status and the comment to the job that has the new base."""
    text = (
        f"This job is for a merge into `{old.base_branch}`, but the pull request now points at "
        f"`{current.base_branch}`. Re-run its latest job, or push to it."
    )
    return Message(text, summary=text, exit_code=CannotEvaluate.exit_code)


def _closed(memory: Memory, proposal: Proposal) -> Message:
    """Gates nothing. One that can be reopened passes only if it had passed, as the job's check stays on its head."""
    text = "This pull request is closed, so there is nothing to gate."
    if proposal.merged:
        return Message(text)
    statuses = memory.statuses(proposal.head_sha)
    if statuses and statuses[0].state == "success":
        return Message(text)
    return Message(
        f"{text} The check still fails, because it had not passed before.", exit_code=CannotEvaluate.exit_code
    )


class _Gate:
    """Gives the verdict by the cheapest way that is sound: as unrelated, from memory, or by a check."""

    def __init__(self, step: Step, suite_file: SuiteFile, proposal: Proposal) -> None:
        self._step = step
        self._suite_file = suite_file
        self._proposal = proposal
        self._has_secrets = forks.has_secrets(step.event, step.app.variables)
        self._proposed = ProposedRuns(step.repository, step.history, step.event, suite_file)
        # Each content key begins with this, which shows the base branch that a verdict is for.
        self._key_prefix = fingerprint(proposal.base_branch)[:4]
        self._store = ArtifactStore(step.repository, step.history, step.event, suite_file, proposal.base_branch)
        self._memory = Memory(step.repository, suite_file.name)
        self._acceptance = Acceptance(step.inputs.accept_label, step.event, step.repository, step.history, self._memory)

    def run(self, commit: str) -> GateResult | Message:
        """Gates the workspace against `commit`, its base, or against the release that `compare-with` names."""
        standing = self._standing_result(commit)
        if standing:
            return standing
        self._require_current_base(commit)
        if not self._suite_file.file.exists():
            return self._deleted_suite(commit)
        suite = self._step.app.load(self._suite_file)
        candidate = new_run(suite)
        warnings: list[Finding] = []
        with ExitStack() as stack:
            resolver = stack.enter_context(self._resolver(commit))
            if self._is_unrelated(suite, candidate, resolver):
                reasons = reasons_to_skip(Unrelated(), suite, resolver.recorded_run if suite.traced else None)
                verdict = Verdict(candidate.suite, [*reasons, *self._store.refusals])
                return GateResult(verdict, self._proposal, base_commit=commit, quiet=True)
            if self._step.inputs.compare_with:
                tag, tagged = self._release(self._step.inputs.compare_with)
                release = stack.enter_context(self._resolver(tagged)) if tagged else None
                if tagged and release and release.base_suite.exists:
                    commit = tagged
                    resolver = release
                else:
                    warnings.append(NoRelease(tag))
            result = self._compare(suite, candidate, commit, resolver)
        if isinstance(result, Message):
            return result
        findings = [*result.verdict.findings, *self._store.refusals, *warnings]
        return replace(result, verdict=replace(result.verdict, findings=findings))

    def _require_current_base(self, commit: str) -> None:
        """Refuses a merge onto an earlier base branch. The run for a new base may be displaced by any later one."""
        event = self._step.event
        branch = self._proposal.base_branch
        if event.name != "pull_request" or event.action in _PUSH_ACTIONS:
            return
        if not self._step.repository.is_ancestor(commit, branch):
            raise CannotEvaluate(
                f"GitHub gave this job a merge onto an old base, which is no part of `{branch}`. "
                "To get a new merge, push to the pull request, or close and reopen it."
            )

    def _resolver(self, commit: str) -> BaselineResolver:
        step = self._step
        checkout = BaseCheckout(step.workspace, step.app, self._suite_file, commit, self._has_secrets)
        return resolver_for(step, self._store, self._proposal, checkout)

    def _is_unrelated(self, suite: Suite, candidate: Run, resolver: BaselineResolver) -> bool:
        base = resolver.base_suite
        if suite.traced and resolver.recorded_run and resolver.is_recorded:
            return untouched_since(resolver.recorded_run, candidate, suite, files_only=not self._has_secrets)
        if self._has_secrets:
            return base.matches(candidate)
        # Without secrets an endpoint's address may be blank, so the files alone decide.
        return candidate.fingerprint == base.files

    def _release(self, wanted: str) -> tuple[str | None, str | None]:
        """The tag that `compare-with` names, and its commit. There may be no latest release yet."""
        repository = self._step.repository
        tag = repository.latest_release_tag() if wanted == "latest-release" else wanted
        commit = repository.tag_commit(tag) if tag else None
        if commit is None and wanted != "latest-release":
            raise ConfigError(
                f"with: `compare-with` is `{wanted}`, and the repository has no such tag. "
                "Name a tag, or write `latest-release`."
            )
        return tag, commit

    def _compare(self, suite: Suite, candidate: Run, commit: str, resolver: BaselineResolver) -> GateResult | Message:
        inputs = self._step.inputs
        # An app can answer otherwise without its keys, so that verdict is not one for a job that has them.
        content_key = self._content_key(
            content_of(candidate), resolver.base_suite.content, inputs.trials, self._has_secrets
        )
        remembered = self._recall(content_key, commit, resolver)
        if remembered:
            return self._repeat(remembered, commit)
        if inputs.skip_drafts and self._proposal.draft:
            # A pass would stay on the commit wherever "ready for review" starts no run.
            return Message(_DRAFT, summary=_DRAFT, exit_code=CannotEvaluate.exit_code)
        restore_answers(self._step, self._suite_file, self._proposal)
        if inputs.shard:
            shard = parse_shard(inputs.shard, "check")
            return evaluate_shard(suite, shard, self._options(), resolver.recorded_run, inputs.retention_days)
        verdict, upload = self._check(suite, resolver)
        if verdict.verdict == "block" and verdict.baseline is None:
            content_key += _NO_BASELINE
        if not self._has_secrets:
            verdict = forks.without_secrets(verdict, self._proposal)
        result = self._conclude(verdict, commit, content_key, None)
        uploads = self._proposed.uploads(verdict, inputs.retention_days)
        if upload:
            uploads.append(upload)
        return replace(result, uploads=uploads, quiet=_nothing_to_tell(verdict))

    def _content_key(self, *contents: object) -> str:
        return self._key_prefix + fingerprint(*contents, self._proposal.base_branch)[:10]

    def _options(self) -> Options:
        """The options for the workspace's code. A queue entry takes the answers that its pull request paid for."""
        options = self._step.app.prepare()
        if self._step.event.name != "merge_group":
            return options
        return replace(options, earlier=self._proposed.of_pull_request(self._proposal.number))

    def _recall(self, content_key: str, commit: str, resolver: BaselineResolver) -> Remembered | None:
        """An earlier verdict on this content or, for a job with no keys, that of a maintainer's dispatch."""
        step = self._step
        if not self._has_secrets:
            wanted = forks.DispatchKey.of(self._proposal, step.inputs, commit, resolver.base_suite)
            dispatched = forks.dispatched_verdict(self._memory, step.repository, self._proposal, wanted)
            if dispatched:
                return dispatched

        def fits(key: str) -> bool:
            if key == content_key + _NO_BASELINE:  # that block lifts once there is a run to compare with
                return not (resolver.is_recorded or resolver.base_suite.matches(self._proposed.of_commit(commit)))
            return key == content_key

        return self._memory.recall_where(step.history.heads(self._proposal), fits)

    def _standing_result(self, commit: str) -> GateResult | None:
        """The result that this job must repeat whatever its workspace holds, if there is one."""
        event = self._step.event
        if event.run_attempt > 1:
            return self._later_block(commit)
        is_other_label = event.label is not None and not self._acceptance.is_event_label
        is_text_edit = event.action == "edited" and not event.retargeted
        if is_other_label or is_text_edit:
            return self._last_result(commit)
        return None

    def _later_block(self, commit: str) -> GateResult | None:
        """A block that a later workflow run found. A re-run keeps its old base, and must not undo that."""
        latest = self._memory.recall_where([self._proposal.head_sha], self._is_for_base_branch)
        if latest and latest.payload.blocked and (latest.run_id or 0) > self._step.event.run_id:
            return self._repeat(latest, commit)
        return None

    def _last_result(self, commit: str) -> GateResult | None:
        """What the head's last run said, an error included. The job cannot just pass, or it would clear the check.

        This run may have displaced a waiting one, so the base branch and the accepting label are looked at anew.
        """
        statuses = self._memory.statuses(self._proposal.head_sha)
        if not statuses:
            return None
        description = statuses[0].description or ""
        if statuses[0].state == "error":
            return GateResult(Verdict(self._suite_file.name, [ErrorStands(description)]), sets_status=False)
        payload = payload_in(description)
        if payload is None or not self._is_for_base_branch(payload.content_key):
            return None
        remembered = self._memory.recall([self._proposal.head_sha], payload.content_key)
        return self._repeat(remembered, commit) if remembered else None

    def _is_for_base_branch(self, content_key: str) -> bool:
        return content_key.startswith(self._key_prefix)

    def _check(self, suite: Suite, resolver: BaselineResolver) -> tuple[Verdict, Upload | None]:
        """Runs the check. Where that evaluated the base, it also gives the upload that keeps it."""
        step = self._step
        upload = None
        try:
            # These come before the base is paid for, since the requirements may not install or a shard be missing.
            options = self._options()
            shards = download_shards(step.repository, step.event.run_id, self._suite_file.name, step.inputs)
            baseline = wait_for(resolver.resolve(suite))
            upload = upload_to_keep(self._store, self._proposal, baseline, step.inputs.retention_days)
            verdict = wait_for(check(suite, baseline, replace(options, shards=shards)))
            if any(isinstance(finding, ControlFailed) for finding in verdict.findings):
                upload = None
        except (CannotEvaluate, ConfigError) as error:
            if self._has_secrets and isinstance(error, ConfigError):
                raise
            verdict = Verdict(self._suite_file.name, findings_of(error, step.app.variables))
        return verdict, upload

    def _deleted_suite(self, commit: str) -> GateResult:
        content_key = self._content_key("deleted")
        verdict = Verdict(self._suite_file.name, [SuiteDeleted(self._suite_file.path)])
        remembered = self._memory.recall(self._step.history.heads(self._proposal), content_key)
        return self._conclude(verdict, commit, content_key, remembered)

    def _repeat(self, remembered: Remembered, commit: str) -> GateResult:
        verdict = remembered.verdict(self._suite_file.name)
        return self._conclude(verdict, commit, remembered.payload.content_key, remembered)

    def _conclude(self, verdict: Verdict, commit: str, content_key: str, remembered: Remembered | None) -> GateResult:
        """Applies the accepting label, and says how the verdict is to be published."""
        verdict, accept_with = self._acceptance.apply(self._proposal, verdict, remembered)
        return GateResult(
            verdict,
            self._proposal,
            content_key=None if verdict.verdict == "error" else content_key,
            base_commit=commit,
            accept_with=accept_with,
            report_run=remembered.run_id if remembered else None,
            quiet=remembered is not None and not remembered.payload.blocked,
            remembered=remembered is not None,
        )


def _nothing_to_tell(verdict: Verdict) -> bool:
    """Whether an allow has no news, as when the change touches only files that a Python grader might have read."""
    if verdict.verdict != "allow" or verdict.accepted_by or verdict.moved or verdict.of_severity("note"):
        return False
    if verdict.baseline is None or verdict.candidate is None or verdict.changes != EvalChanges():
        return False
    return verdict.baseline.policy == verdict.candidate.policy and verdict.baseline.target == verdict.candidate.target
