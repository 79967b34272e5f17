"""Keeps small losses from adding up, by also comparing a change with the last accepted or better run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from evalfence.gate.assessment import assess_scores, paired, strictness_of
from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.scores import LossesAddUp, names_of
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import Assessment, Strictness, Tested
from evalfence.gate.noise.history import with_past_repeats
from evalfence.gate.noise.pairs import MOVE, Pair
from evalfence.gate.noise.slices import SUITE, SliceName, groups
from evalfence.gate.unscored import LEFT_OUT, Imputation, trial_scores
from evalfence.records.history import MOST_RATE, Churn

# Every change is held against the same reference, which gives chance many tries. So this comparison gets less alpha.
_ALPHA_SHARE = 1 / 2


def decline_breaches(comparison: Comparison, noise: Assessment, imputation: Imputation) -> list[Breach]:
    """Blocks a slice that this change made worse, if its total loss since the reference is beyond the margin."""
    reference = comparison.baseline.reference if comparison.baseline else None
    any_flaky = "flaky" in noise.moved.values()
    worse = [name for name, tested in noise.slices.items() if _is_worse(tested, comparison.policy.alpha, any_flaky)]
    if reference is None or noise.blocks or not worse:
        return []
    scores = _since_reference(comparison, imputation, comparison.gated_scores)
    total = assess_scores(_strictness(comparison), scores)
    name = next((name for name in total.blocking if name in worse), None)
    if name is None:
        return []
    tested = total.slices[name]
    finding = LossesAddUp(
        since=f"{reference.created:%Y-%m-%d}",
        commit=reference.commit,
        reference=tested.baseline,
        candidate=tested.candidate,
        cases=tested.cases,
        broke=tested.counts.broke,
        fixed=tested.counts.fixed,
        **names_of(name),
    )
    members = groups(name.score, scores[name.score])[name]
    lost = {pair.id for pair in members if total.moved.get(pair.id) == "broke"}
    return [Breach(finding, "decline", [name], [match.after for match in comparison.gated if match.id in lost])]


def is_better_than_reference(comparison: Comparison) -> bool:
    """Whether cases were fixed and none broke on any score, or the gain is one that would block if it were a loss."""
    # The cases' own score is tested first, since that spares most runs the tests of every grader and field.
    overall = _gains(comparison, [SUITE]).get(SUITE)
    if overall is None or overall.change >= 0:
        return False
    gains = _gains(comparison, comparison.gated_scores)
    only_fixes = overall.counts.broke > 0 and not any(tested.counts.fixed for tested in gains.values())
    return only_fixes or gains[SUITE].rule is not None


def _gains(comparison: Comparison, names: Iterable[SliceName]) -> dict[SliceName, Tested]:
    """Tests these scores against the reference with the sides exchanged, so that a gain reads as a loss."""
    swapped = {}
    for name, pairs in _since_reference(comparison, LEFT_OUT, names).items():
        swapped[name] = [pair.swapped() for pair in pairs]
    return assess_scores(_strictness(comparison), swapped).slices


def reference_scores(match: Match) -> tuple[float, ...]:
    """The case's scores in the reference run. A case that has none starts from the baseline's."""
    if match.stored.reference and match.scored_alike:
        return match.stored.reference
    return tuple(with_past_repeats(match.before.scores(), match.history))


def _since_reference(
    comparison: Comparison, imputation: Imputation, names: Iterable[SliceName]
) -> dict[SliceName, list[Pair]]:
    scores = defaultdict(list)
    for name in names:
        for match in comparison.gated_scores[name]:
            after = trial_scores(match.after, imputation.after)
            before = match.before.scores()
            if len(after) == 1 and before and abs(after[0] - before[0]) < MOVE:
                # Its one trial agreed with the baseline's first, so the baseline's repeats stand in for its own.
                after = with_past_repeats(after, [before, *match.history])
            scores[name].append(paired(comparison, match, reference_scores(match), after, name))
    return scores


def _is_worse(tested: Tested, alpha: float, any_flaky: bool) -> bool:
    """Whether the change did harm that is confirmed, however small. A flaky case's bad luck is none."""
    only_slipped = tested.lower > 0 and tested.higher == 0 and not any_flaky  # partial scores, on too few cases to test
    return only_slipped or tested.counts.broke > tested.counts.fixed or tested.shift_p_value <= alpha


def _strictness(comparison: Comparison) -> Strictness:
    """Churn adds up too, so the cases that were fixed along the way raise the rate to expect."""
    strictness = strictness_of(comparison)
    fixed = comparison.baseline.fixed_since_reference if comparison.baseline else 0
    rate = min(strictness.churn.rate + fixed / max(1, len(comparison.gated)), MOST_RATE)
    return replace(strictness, alpha=strictness.alpha * _ALPHA_SHARE, churn=Churn(rate))
