"""The label that lets a block through."""

from datetime import datetime

from github.PullRequest import PullRequest
from msgspec import Struct

from evalfence.gate.verdict import Verdict
from evalfence.github.action.findings import AcceptanceUnknown
from evalfence.github.action.history import RunHistory
from evalfence.github.action.memory import Memory, Remembered
from evalfence.github.errors import GitHubError
from evalfence.github.event import Event, Proposal
from evalfence.github.provenance import is_fork_pull, login_of
from evalfence.github.repository import Repository
from evalfence.records.structs import replace

_MOST_COMMITS = 10


class _Labelling(Struct, frozen=True):
    """The last time that someone added the label."""

    login: str | None
    at: datetime
    retargeted_since: bool  # a new base can bring in changes that they never saw


class Acceptance(Struct, frozen=True):
    """Finds out who has accepted a block."""

    label: str
    event: Event
    repository: Repository
    history: RunHistory
    memory: Memory

    @property
    def instruction(self) -> str:
        return f"have someone with write access add the label `{self.label}`"

    @property
    def is_event_label(self) -> bool:
        """Whether the label that this event added or removed is the one that accepts."""
        return (self.event.label or "").casefold() == self.label.casefold()

    def apply(self, proposal: Proposal, verdict: Verdict, remembered: Remembered | None) -> tuple[Verdict, str | None]:
        """Accepts a block if the label covers this content. Where it still blocks, also says how to accept it."""
        if verdict.verdict != "block":
            return verdict, None
        try:
            labelling = self._labelling(proposal.number)
            if labelling is None:
                return verdict, self.instruction
            if not self._covers(proposal, labelling, remembered):
                advice = f"remove the label `{self.label}` and add it again, because it was added before this change"
                return verdict, advice
            writer = self._writer(labelling)
        except GitHubError as error:  # the block stands, since an error would let the gate be run again
            return replace(verdict, findings=[*verdict.findings, AcceptanceUnknown(str(error))]), self.instruction
        if writer is None:
            return verdict, f"{self.instruction} again, because `{labelling.login}` has none"
        return verdict.accepted(writer), None

    def labelled_by(self, number: int) -> str | None:
        """Who added the label, if it is on the pull request and they have write access."""
        labelling = self._labelling(number)
        return self._writer(labelling) if labelling else None

    def accepted_since(self, baseline_commit: str | None) -> str | None:
        """Who accepted a block in one of the pull requests that were merged since the last baseline."""
        commit = self.event.sha
        for _ in range(_MOST_COMMITS):
            if commit == baseline_commit:
                break
            accepter = self._accepter_of_merge(commit)
            if accepter:
                return accepter
            if baseline_commit is None:  # nothing shows how far back to look
                break
            parents = self.repository.parents(commit)
            if not parents:
                break
            commit = parents[0]
        return None

    def _labelling(self, number: int) -> _Labelling | None:
        """How the label was added, if it is on the pull request now. Label names ignore case."""
        wanted = self.label.casefold()
        if wanted not in [label.casefold() for label in self.repository.labels(number)]:
            return None
        retargeted = False
        for event in self.repository.issue_events(number):
            if event.event == "base_ref_changed":
                retargeted = True
            elif event.event == "labeled" and event.label and event.label.name.casefold() == wanted:
                return _Labelling(login_of(event.actor), event.created_at, retargeted)
        return None

    def _writer(self, labelling: _Labelling) -> str | None:
        """Who added the label, if they can push. The triage role can add labels without that."""
        login = labelling.login
        return login if login and self.repository.can_write(login) else None

    def _covers(self, proposal: Proposal, labelling: _Labelling, remembered: Remembered | None) -> bool:
        """Whether the label is for this content: the head that it was added to, or a later one that is the same."""
        if self.event.action == "labeled" and self.is_event_label:
            return True
        if remembered and remembered.payload.accepted_by:
            return True
        if labelling.retargeted_since:
            return False
        if self.event.name == "merge_group":
            proposal = Proposal.of(self.repository.pull_request(proposal.number))
            if self._accepter_in_status(proposal.head_sha):
                return True
        heads = [proposal.head_sha, remembered.commit] if remembered else [proposal.head_sha]
        # The last run before the label shows which head the pull request had then.
        for run in self.history.runs_of(proposal):
            if run.created_at < labelling.at:
                return run.head_sha in heads
        return False

    def _accepter_of_merge(self, commit: str) -> str | None:
        for pull in self.repository.pull_requests_of(commit):
            if not pull.merged_at:
                continue
            # A commit that came through the merge queue has a verdict of its own.
            accepter = self._accepter_in_status(commit) or self._accepter_of_pull(pull)
            if accepter:
                return accepter
        return None

    def _accepter_of_pull(self, pull: PullRequest) -> str | None:
        accepter = self._accepter_in_status(pull.head.sha)
        if accepter is None and is_fork_pull(pull):  # a fork's job cannot write it in the status
            return self.labelled_by(pull.number)
        return accepter

    def _accepter_in_status(self, commit: str) -> str | None:
        remembered = self.memory.latest(commit)
        return remembered.payload.accepted_by if remembered else None
