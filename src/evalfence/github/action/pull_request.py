"""The flow for a pull request, or for its entry in a merge queue."""

from contextlib import ExitStack
from dataclasses import replace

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
from evalfence.pipeline.reuse import reason_to_skip, untouched_since
from evalfence.pipeline.session import Options, new_run
from evalfence.pipeline.shards import parse_shard
from evalfence.records.findings import Finding
from evalfence.records.names import fingerprint
from evalfence.records.run import Run, content_of
from evalfence.suite.load import Suite

_NO_BASELINE = ".alone"  # ends the content key of a block for want of a baseline
_DRAFT = "Drafts are not evaluated. This check fails until the pull request is ready for review and has its verdict."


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
    if proposal.closed:
        return _closed(Memory(step.repository, suite_file.name), proposal)
    commit = step.workspace.base_commit(proposal, step.repository)
    result = _Gate(step, suite_file, proposal).run(commit)
    if step.inputs.shard and isinstance(result, GateResult):
        return Message("This shard has nothing to run. The job that merges the shards gives the verdict.")
    return result


def _closed(memory: Memory, proposal: Proposal) -> Message:
    """Gates nothing. One that can be reopened passes only if it had passed, as the job's check stays on its head."""
    text = "This pull request is closed, so there is nothing to gate."
    if proposal.merged:
        return Message(text)
    statuses = memory.statuses(proposal.head_sha)
    if statuses and statuses[0].state == "success":
        return Message(text)
    return Message(f"{text} It had not passed.", exit_code=CannotEvaluate.exit_code)


class _Gate:
    """Gives the verdict by the cheapest way that is sound: as unrelated, from memory, or by a check."""

    def __init__(self, step: Step, suite_file: SuiteFile, proposal: Proposal) -> None:
        self._step = step
        self._suite_file = suite_file
        self._proposal = proposal
        self._has_secrets = forks.has_secrets(step.event, proposal, step.app.variables)
        self._proposed = ProposedRuns(step.repository, step.history, step.event, suite_file)
        # Each content key begins with this, which shows the base branch that a verdict is for.
        self._key_prefix = fingerprint(proposal.base_branch)[:4]
        self._store = ArtifactStore(step.repository, step.history, step.event, suite_file, proposal.base_branch)
        self._memory = Memory(step.repository, suite_file.name)
        self._acceptance = Acceptance(step.inputs.accept_label, step.event, step.repository, step.history, self._memory)

    def run(self, commit: str) -> GateResult | Message:
        """Gates the workspace against `commit`, its base, or against the release that `compare-with` names."""
        standing = self._standing_result(commit) if self._changes_nothing() else None
        if standing:
            return standing
        if not self._suite_file.file.exists():
            return self._deleted_suite(commit)
        suite = self._step.app.load(self._suite_file)
        candidate = new_run(suite)
        warnings: list[Finding] = []
        with ExitStack() as stack:
            resolver = stack.enter_context(self._resolver(commit))
            if self._is_unrelated(suite, candidate, resolver):
                reason = reason_to_skip(Unrelated(), suite, resolver.recorded_run if suite.traced else None)
                verdict = Verdict(candidate.suite, [reason, *self._store.refusals])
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
            raise ConfigError(f"with: `compare-with` is `{wanted}`, which is no tag. Name one, or `latest-release`.")
        return tag, commit

    def _compare(self, suite: Suite, candidate: Run, commit: str, resolver: BaselineResolver) -> GateResult | Message:
        inputs = self._step.inputs
        contents = (content_of(candidate), resolver.base_suite.content)
        content_key = self._content_key(*contents, inputs.trials)
        remembered = self._recall(content_key, commit, resolver)
        if remembered:
            return self._conclude(
                remembered.verdict(candidate.suite), commit, remembered.payload.content_key, remembered
            )
        if self._is_skipped_draft():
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

    def _is_skipped_draft(self) -> bool:
        if not (self._step.inputs.skip_drafts and self._proposal.draft):
            return False
        # A re-run's payload is the old one.
        return Proposal.of(self._step.repository.pull_request(self._proposal.number)).draft

    def _options(self) -> Options:
        """The options for the workspace's code. A queue entry takes the answers that its pull request paid for."""
        options = self._step.app.prepare()
        if self._step.event.name != "merge_group":
            return options
        return replace(options, earlier=self._proposed.of_pull_request(self._proposal.number))

    def _recall(self, content_key: str, commit: str, resolver: BaselineResolver) -> Remembered | None:
        step = self._step
        if self._has_secrets:
            overriding = self._later_block()
        else:
            wanted = forks.DispatchKey.of(self._proposal, step.inputs, commit, resolver.base_suite)
            overriding = forks.dispatched_verdict(self._memory, step.repository, self._proposal, wanted)
        if overriding:
            return overriding

        def fits(key: str) -> bool:
            if key == content_key + _NO_BASELINE:
                return not (resolver.is_recorded or resolver.base_suite.matches(self._proposed.of_commit(commit)))
            return key == content_key

        return self._memory.recall_where(step.history.heads(self._proposal), fits)

    def _later_block(self) -> Remembered | None:
        """A block that a later workflow run found. A re-run keeps its old base, and must not undo that."""
        event = self._step.event
        if event.run_attempt == 1:
            return None
        latest = self._memory.latest(self._proposal.head_sha)
        if latest and latest.payload.blocked and (latest.run_id or 0) > event.run_id:
            return latest
        return None

    def _changes_nothing(self) -> bool:
        """Whether only some other label, or an edit of the title or the description, set this run off."""
        event = self._step.event
        if event.run_attempt > 1:
            return False
        if event.label:
            return not self._acceptance.is_event_label
        return event.action == "edited" and not event.retargeted

    def _standing_result(self, commit: str) -> GateResult | None:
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
        if payload is None or not payload.content_key.startswith(self._key_prefix):
            return None
        remembered = self._memory.recall([self._proposal.head_sha], payload.content_key)
        if remembered is None:
            return None
        return self._conclude(remembered.verdict(self._suite_file.name), commit, payload.content_key, remembered)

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

    def _conclude(self, verdict: Verdict, commit: str, content_key: str, remembered: Remembered | None) -> GateResult:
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
