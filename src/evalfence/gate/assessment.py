"""Puts a comparison's scores to the tests for noise."""

from collections.abc import Iterable, Mapping, Sequence

from evalfence.gate.comparison import Comparison
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import Assessment, Strictness, assess, assess_as_is
from evalfence.gate.noise.history import is_steady, latest_trials, with_past_repeats
from evalfence.gate.noise.pairs import Pair
from evalfence.gate.noise.reruns import Reruns
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.gate.rerunnable import Rerunnable, most_trials
from evalfence.gate.unscored import Imputation, trial_scores
from evalfence.records.history import Churn
from evalfence.records.trials import CaseRun


def strictness_of(comparison: Comparison) -> Strictness:
    policy = comparison.policy
    baseline = comparison.baseline
    churn = baseline.churn if baseline else Churn()
    has_reference = bool(baseline and baseline.reference)
    return Strictness(policy.alpha, policy.tolerance, churn, comparison.model_changed, has_reference)


def assess_comparison(comparison: Comparison, imputation: Imputation, rerunnable: Rerunnable) -> Assessment | Reruns:
    """Assesses the gated cases, or names the re-runs that are needed first."""
    versions = max((len(match.stored.history) for match in comparison.gated), default=0)
    scores = {}
    for name, matches in comparison.gated_scores.items():
        pairs = []
        for match in matches:
            own = trial_scores(match.before, imputation.before)
            after = trial_scores(match.after, imputation.after)
            pair = paired(comparison, match, own, after, name)
            pair.before_limit = _trial_limit(match.before, own, rerunnable.baseline)
            pair.after_limit = _trial_limit(match.after, after, rerunnable.candidate)
            pair.mended = match.mended
            history = match.history
            if history and own:
                pair.before = with_past_repeats(own, history)
                pair.before_limit = max(pair.before_limit, len(pair.before))
                pair.latest = latest_trials(own, history)
                pair.steady = name == SUITE and is_steady(own, history, versions)
            pairs.append(pair)
        scores[name] = pairs
    return assess(*_own_and_subscores(scores), strictness_of(comparison))


def assess_scores(strictness: Strictness, scores: Mapping[SliceName, Iterable[Pair]]) -> Assessment:
    """Assesses scores as they stand, with no re-runs. It answers questions such as "would this have blocked?"."""
    return assess_as_is(*_own_and_subscores(scores), strictness)


def paired(
    comparison: Comparison, match: Match, before: Sequence[float], after: Sequence[float], score: SliceName = SUITE
) -> Pair:
    """Two sides' trials of one score, in the slices that the case belongs to. Neither side can be run further."""
    label = comparison.labels.get(score, {}).get(match.id, "")
    limits = len(before), len(after)
    return Pair(match.id, match.category, before, after, *limits, match.inputs, tags=match.tags, label=label)


def _own_and_subscores(scores: Mapping[SliceName, Iterable[Pair]]) -> tuple[list[Pair], dict[SliceName, list[Pair]]]:
    """The pairs that are scored on both sides: those of the cases' own scores, and those of each subscore."""
    scored = {name: [pair for pair in pairs if pair.before and pair.after] for name, pairs in scores.items()}
    suite = scored.pop(SUITE, [])
    return suite, {name: pairs for name, pairs in scored.items() if pairs}


def _trial_limit(entry: CaseRun, scores: list[float], rerunnable: bool) -> int:
    # A side with a trial left out is not run further here: the count asked for would not be the count got.
    if len(scores) < len(entry.trials):
        return len(scores)
    return most_trials(entry, rerunnable)
