"""Everything that the gate decides on, as a value that each step takes and returns."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

from msgspec import Struct

from evalfence.gate.labels import case_labels
from evalfence.gate.matching import Match, Matching, match_cases
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.gate.strictness import following_renames, stricter
from evalfence.gate.subscores import by_subscore
from evalfence.records.findings import Finding
from evalfence.records.policy import Policy
from evalfence.records.reads import reads_differ
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun


class Comparison(Struct, frozen=True, dict=True):
    """Two runs with their cases paired, the policy that applies, and what has been found so far."""

    baseline: Run | None
    candidate: Run
    matching: Matching
    old_policy: Policy  # the baseline's
    policy: Policy  # the stricter of the two sides'
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(
        cls,
        baseline: Run | None,
        candidate: Run,
        matching: Matching | None = None,
        *,
        old_policy: Policy | None = None,
        findings: Iterable[Finding] = (),
    ) -> Self:
        """Pairs the cases, unless `matching` has, and works out the policy.

        `old_policy` is for a base whose config is known and whose scores are not.
        """
        if matching is None:
            matching = match_cases(baseline.cases if baseline else [], candidate.cases)
        if baseline:
            old_policy = following_renames(baseline, candidate, matching)
        policy = stricter(old_policy, candidate.policy) if old_policy else candidate.policy
        return cls(baseline, candidate, matching, old_policy or Policy(), policy, tuple(findings))

    @cached_property
    def target_changed(self) -> bool:
        """Whether the system under test, or any request sent to it, differs from the baseline's."""
        if self.baseline is None:
            return False
        old = self.baseline.target
        new = self.candidate.target
        if (old.app or old.fingerprint) != (new.app or new.fingerprint):
            return True
        if reads_differ(old.reads, new.reads):
            return True
        return any(match.stored.request != match.after.request for match in self.matching.shared)

    @cached_property
    def model_changed(self) -> bool:
        if self.baseline is None:
            return False
        old = self.baseline.served_models()
        new = self.candidate.served_models()
        return bool(old and new and old != new)

    @cached_property
    def quarantine(self) -> set[str]:
        return set(self.policy.quarantine)

    @cached_property
    def gated(self) -> list[Match]:
        """The shared cases that can block, which are those not in quarantine."""
        return [match for match in self.matching.shared if match.id not in self.quarantine]

    @cached_property
    def subscores(self) -> dict[SliceName, list[Match]]:
        """The shared cases as each grader and each field alone scores them."""
        return by_subscore(self.matching.shared)

    @cached_property
    def gated_scores(self) -> dict[SliceName, list[Match]]:
        """The gated cases on their own score, and on each subscore."""
        scores = {SUITE: self.gated}
        for name, matches in self.subscores.items():
            scores[name] = [match for match in matches if match.id not in self.quarantine]
        return scores

    @cached_property
    def labels(self) -> dict[SliceName, dict[str, str]]:
        """For each score that is a classifier's, the right label of each shared case, by id."""
        shared = self.matching.shared
        labels: dict[SliceName, dict[str, str]] = {}
        for grader, found in case_labels(side for match in shared for side in (match.before, match.after)).items():
            score = SliceName(grader) if SliceName(grader) in self.subscores else SUITE
            labels.setdefault(score, {}).update(found)
        return labels

    @cached_property
    def gated_entries(self) -> list[CaseRun]:
        """All of the candidate's cases that are not in quarantine, new ones included."""
        return [entry for entry in self.candidate.cases if entry.case.id not in self.quarantine]

    def with_findings(self, findings: Iterable[Finding]) -> Self:
        return replace(self, findings=(*self.findings, *findings))

    def with_baseline_cases(self, entries: Iterable[CaseRun]) -> Self:
        """A copy in which each entry is the `before` of the shared case with its id. The stored run stays."""
        new = {entry.case.id: entry for entry in entries}
        if not new:
            return self
        shared = [replace(match, before=new[match.id]) if match.id in new else match for match in self.matching.shared]
        return replace(self, matching=replace(self.matching, shared=shared))

    def with_candidate_cases(self, entries: Iterable[CaseRun]) -> Self:
        """A copy in which each entry takes the place of the candidate's case with its id."""
        new = {entry.case.id: entry for entry in entries}
        if not new:
            return self

        def latest(entry: CaseRun) -> CaseRun:
            return new.get(entry.case.id, entry)

        old = self.matching
        matching = replace(
            old,
            shared=[replace(match, after=new[match.id]) if match.id in new else match for match in old.shared],
            edited=[(stored, latest(after)) for stored, after in old.edited],
            added=[latest(entry) for entry in old.added],
        )
        candidate = replace(self.candidate, cases=[latest(entry) for entry in self.candidate.cases])
        return replace(self, candidate=candidate, matching=matching)
