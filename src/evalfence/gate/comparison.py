"""Everything that the gate decides on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from evalfence.gate.findings.scores import Scope
from evalfence.gate.matching import Matching, match_cases
from evalfence.gate.noise.assess import assess
from evalfence.gate.noise.types import Assessment, Pair, Slice
from evalfence.gate.strictness import following_renames, stricter
from evalfence.gate.verdict import EvalChanges
from evalfence.records.findings import Finding
from evalfence.records.policy import Policy
from evalfence.records.run import Run
from evalfence.records.trials import CaseRun

_ANY_NUMBER = 1_000


@dataclass
class Comparison:
    baseline: Run | None
    candidate: Run
    matching: Matching
    old_policy: Policy
    policy: Policy  # the stricter of the two sides'
    candidate_can_rerun: bool = False
    baseline_can_rerun: bool = False
    baseline_improvised: bool = False  # run from a bare checkout, which lacks whatever git does not track
    findings: list[Finding] = field(default_factory=list)  # known before the verdict
    changes: EvalChanges = field(default_factory=EvalChanges)

    @classmethod
    def of(cls, baseline: Run | None, candidate: Run, old_policy: Policy | None = None) -> "Comparison":
        """`old_policy` is the base's, where its config is known and its scores are not."""
        matching = match_cases(baseline.cases if baseline else [], candidate.cases)
        if baseline:
            old_policy = following_renames(baseline.policy, matching)
        policy = stricter(old_policy, candidate.policy) if old_policy else candidate.policy
        return cls(baseline, candidate, matching, old_policy or Policy(), policy)

    @cached_property
    def target_changed(self) -> bool:
        return self.baseline is not None and (
            self.baseline.target.fingerprint != self.candidate.target.fingerprint
            or any(match.stored.request != match.after.request for match in self.matching.like)
        )

    def after_limit(self, entry: CaseRun) -> int:
        return _limit(entry, self.candidate_can_rerun)

    def before_limit(self, entry: CaseRun) -> int:
        return _limit(entry, self.baseline_can_rerun)

    def settled(
        self,
        sides: Iterable[tuple[str, str, Sequence[float], Sequence[float]]],
        graders: Mapping[str, Sequence[Pair]] | None = None,
    ) -> Assessment:
        """The noise rules on each case's (id, category, before, after), with no more trials to be had."""
        pairs = [Pair(key, group, old, new, len(old), len(new)) for key, group, old, new in sides if old and new]
        assessment = assess(pairs, self.policy.alpha, self.policy.tolerance, graders)
        assert isinstance(assessment, Assessment)
        return assessment


def first_blocking(assessment: Assessment) -> tuple[Scope, str | None, Slice] | None:
    """The overall row if it blocks, else the first category or grader that does, with its scope and name."""
    rows: list[tuple[Scope, str | None, Slice]] = [("suite", None, assessment.overall)]
    rows += [("category", name, row) for name, row in assessment.categories.items()]
    rows += [("grader", name, row) for name, row in assessment.graders.items()]
    return next(((scope, name, row) for scope, name, row in rows if row.rule), None)


def _limit(entry: CaseRun, can_rerun: bool) -> int:
    return max(len(entry.trials), (entry.trial_limit or _ANY_NUMBER) if can_rerun else 0)


@dataclass(frozen=True)
class Reading:
    """What an unscored trial counts as on each side. None leaves it out."""

    before: float | None = None
    after: float | None = None


AS_SCORED, WORST, BEST = Reading(), Reading(1.0, 0.0), Reading(0.0, 1.0)


def filled(scores: Iterable[float | None], unscored: float | None) -> list[float]:
    if unscored is None:
        return [score for score in scores if score is not None]
    return [unscored if score is None else score for score in scores]


def trial_scores(entry: CaseRun, unscored: float | None) -> list[float]:
    return filled([trial.score for trial in entry.trials], unscored)
