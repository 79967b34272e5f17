"""Puts a comparison's scores to the tests for noise."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evalfence.gate.comparison import Comparison
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import Assessment, Strictness, assess, assess_as_is
from evalfence.gate.noise.history import is_steady, latest_trials, with_past_repeats
from evalfence.gate.noise.pairs import Pair
from evalfence.gate.noise.reruns import Reruns
from evalfence.gate.rerunnable import Rerunnable, most_trials
from evalfence.gate.rows import grader_scores
from evalfence.gate.unscored import Imputation, imputed, trial_scores
from evalfence.records.history import Churn
from evalfence.records.trials import CaseRun


class PairedScores(NamedTuple):
    """One case's trial scores on two sides."""

    id: str
    category: str
    before: Sequence[float]
    after: Sequence[float]
    inputs: str = ""


def strictness_of(comparison: Comparison) -> Strictness:
    policy = comparison.policy
    churn = comparison.baseline.churn if comparison.baseline else Churn()
    return Strictness(policy.alpha, policy.tolerance, churn, comparison.model_changed)


def assess_comparison(comparison: Comparison, imputation: Imputation, rerunnable: Rerunnable) -> Assessment | Reruns:
    """Assesses the gated cases, or names the re-runs that are needed first."""
    matches = comparison.gated
    versions = max((len(match.stored.history) for match in matches), default=0)
    pairs = []
    for match in matches:
        own = trial_scores(match.before, imputation.before)
        after = trial_scores(match.after, imputation.after)
        if not (own and after):
            continue
        pair = _pair(match, own, after, rerunnable)
        pair.mended = match.mended
        history = match.history
        if history:
            pair.before = with_past_repeats(own, history)
            pair.before_limit = max(pair.before_limit, len(pair.before))
            pair.latest = latest_trials(own, history)
            pair.steady = is_steady(own, history, versions)
        pairs.append(pair)
    return assess(pairs, _pairs_by_grader(matches, imputation, rerunnable), strictness_of(comparison))


def assess_scores(
    strictness: Strictness, cases: Iterable[PairedScores], graders: Mapping[str, list[PairedScores]] | None = None
) -> Assessment:
    """Assesses scores as they stand, with no re-runs. It answers questions such as "would this have blocked?"."""
    grader_pairs = {name: _final_pairs(scores) for name, scores in (graders or {}).items()}
    grader_pairs = {name: pairs for name, pairs in grader_pairs.items() if pairs}
    return assess_as_is(_final_pairs(cases), grader_pairs, strictness)


def _final_pairs(cases: Iterable[PairedScores]) -> list[Pair]:
    return [
        Pair(case.id, case.category, case.before, case.after, len(case.before), len(case.after), case.inputs)
        for case in cases
        if case.before and case.after
    ]


def _pairs_by_grader(matches: list[Match], imputation: Imputation, rerunnable: Rerunnable) -> dict[str, list[Pair]]:
    """Each counting grader's own scores. Empty with one grader, whose slice would be the whole suite."""
    if all(len(match.after.graders) <= 1 for match in matches):
        return {}
    pairs = defaultdict(list)
    for match in matches:
        old = grader_scores(match.before, counting=True)
        new = grader_scores(match.after, counting=True)
        for name in old.keys() & new.keys():
            before = imputed(old[name], imputation.before)
            after = imputed(new[name], imputation.after)
            if before and after:
                pairs[name].append(_pair(match, before, after, rerunnable))
    return dict(sorted(pairs.items()))


def _pair(match: Match, before: list[float], after: list[float], rerunnable: Rerunnable) -> Pair:
    before_limit = _trial_limit(match.before, before, rerunnable.baseline)
    after_limit = _trial_limit(match.after, after, rerunnable.candidate)
    return Pair(match.id, match.category, before, after, before_limit, after_limit, match.inputs)


def _trial_limit(entry: CaseRun, scores: list[float], rerunnable: bool) -> int:
    # A side with a trial left out is not run further here: the count asked for would not be the count got.
    if len(scores) < len(entry.trials):
        return len(scores)
    return most_trials(entry, rerunnable)
