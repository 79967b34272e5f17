"""Puts paired scores to the noise rules. The rest of the gate reaches those rules through here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.scores import Scope
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import assess
from evalfence.gate.noise.types import Assessment, Pair, Reruns, Slice
from evalfence.gate.rerunnable import Rerunnable, most_trials
from evalfence.gate.rows import grader_scores
from evalfence.gate.unscored import Imputation, imputed, trial_scores
from evalfence.records.policy import Policy


class PairedScores(NamedTuple):
    """One case's trial scores on two sides."""

    id: str
    category: str
    before: Sequence[float]
    after: Sequence[float]


def assess_comparison(comparison: Comparison, imputation: Imputation, rerunnable: Rerunnable) -> Assessment | Reruns:
    """Assesses the shared cases, or names the re-runs that are needed first."""
    pairs = []
    for match in comparison.matching.shared:
        before = trial_scores(match.before, imputation.before)
        after = trial_scores(match.after, imputation.after)
        if before and after:
            pairs.append(_pair(match, before, after, rerunnable))
    graders = _pairs_by_grader(comparison.matching.shared, imputation, rerunnable)
    return assess(pairs, comparison.policy.alpha, comparison.policy.tolerance, graders)


def assess_scores(
    policy: Policy, cases: Iterable[PairedScores], graders: Mapping[str, list[PairedScores]] | None = None
) -> Assessment:
    """Assesses scores as they stand, with no re-runs. It answers questions such as "would this have blocked?"."""
    grader_pairs = {name: _final_pairs(scores) for name, scores in (graders or {}).items()}
    grader_pairs = {name: pairs for name, pairs in grader_pairs.items() if pairs}
    assessment = assess(_final_pairs(cases), policy.alpha, policy.tolerance, grader_pairs)
    assert isinstance(assessment, Assessment)
    return assessment


def first_blocking(assessment: Assessment) -> tuple[Scope, str | None, Slice] | None:
    """The overall slice if it blocks, else the first category or grader that does, with its scope and name."""
    slices: list[tuple[Scope, str | None, Slice]] = [("suite", None, assessment.overall)]
    slices += [("category", name, row) for name, row in assessment.categories.items()]
    slices += [("grader", name, row) for name, row in assessment.graders.items()]
    return next(((scope, name, row) for scope, name, row in slices if row.rule), None)


def _final_pairs(cases: Iterable[PairedScores]) -> list[Pair]:
    return [
        Pair(case.id, case.category, case.before, case.after, len(case.before), len(case.after))
        for case in cases
        if case.before and case.after
    ]


def _pairs_by_grader(shared: list[Match], imputation: Imputation, rerunnable: Rerunnable) -> dict[str, list[Pair]]:
    """Each counting grader's own scores. Empty with one grader, whose slice would be the whole suite."""
    if all(len(match.after.graders) <= 1 for match in shared):
        return {}
    pairs = defaultdict(list)
    for match in shared:
        old = grader_scores(match.before, counting=True)
        new = grader_scores(match.after, counting=True)
        for name in old.keys() & new.keys():
            before = imputed(old[name], imputation.before)
            after = imputed(new[name], imputation.after)
            if before and after:
                pairs[name].append(_pair(match, before, after, rerunnable))
    return dict(sorted(pairs.items()))


def _pair(match: Match, before: list[float], after: list[float], rerunnable: Rerunnable) -> Pair:
    # A side with a trial left out is not run further here: the count asked for would not be the count got.
    before_limit = len(before)
    if len(before) == len(match.before.trials):
        before_limit = most_trials(match.before, rerunnable.baseline)
    after_limit = len(after)
    if len(after) == len(match.after.trials):
        after_limit = most_trials(match.after, rerunnable.candidate)
    return Pair(match.id, match.category, before, after, before_limit, after_limit)
