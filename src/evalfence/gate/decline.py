"""Keeps small losses from adding up, by also comparing a change with the last accepted or better run."""

from evalfence.gate.assessment import assess_scores, paired, strictness_of
from evalfence.gate.breach import Breach
from evalfence.gate.comparison import Comparison
from evalfence.gate.findings.scores import LossesAddUp, names_of
from evalfence.gate.matching import Match
from evalfence.gate.noise.assess import Assessment, Strictness, Tested
from evalfence.gate.noise.history import with_past_repeats
from evalfence.gate.noise.pairs import MOVE, ROUNDING, Pair
from evalfence.gate.noise.slices import SUITE, SliceName, groups, tally
from evalfence.gate.unscored import LEFT_OUT, Imputation, trial_scores
from evalfence.records.history import MOST_RATE, Churn
from evalfence.records.structs import replace


def decline_breaches(comparison: Comparison, noise: Assessment, imputation: Imputation) -> list[Breach]:
    """Blocks a slice that this change made worse, if its total loss since the reference is beyond the margin."""
    reference = comparison.baseline.reference if comparison.baseline else None
    worse = [name for name, tested in noise.slices.items() if _is_worse(tested, comparison.policy.alpha)]
    if reference is None or noise.blocks or not worse:
        return []
    scores = {name: _since_reference(comparison, imputation, name) for name in comparison.gated_scores}
    # These tests get only the alpha that the change's own have left.
    strictness = replace(
        _strictness(comparison), alpha=noise.count_alpha_left, shift_alpha=noise.shift_alpha_left, has_reference=False
    )
    total = assess_scores(strictness, scores)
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
    gains = assess_scores(_strictness(comparison), {SUITE: _swapped(comparison, SUITE)}).slices.get(SUITE)
    if gains is None or gains.change >= 0:
        return False
    if gains.rule:
        return True
    losses = (tally(name, _swapped(comparison, name)).counts.fixed for name in comparison.gated_scores)
    return gains.counts.broke > 0 and not any(losses)


def reference_scores(match: Match) -> tuple[float, ...]:
    """The case's scores in the reference run. A case that has none starts from the baseline's."""
    if match.stored.reference and match.scored_alike:
        return match.stored.reference
    return tuple(with_past_repeats(match.before.scores(), match.history))


def _since_reference(comparison: Comparison, imputation: Imputation, score: SliceName) -> list[Pair]:
    pairs = []
    for match in comparison.gated_scores[score]:
        after = trial_scores(match.after, imputation.after)
        before = match.before.scores()
        if len(after) == 1 and before and abs(after[0] - before[0]) < MOVE:
            # Its one trial agreed with the baseline's first, so the baseline's repeats stand in for its own.
            after = with_past_repeats(after, [before, *match.history])
        pairs.append(paired(comparison, match, reference_scores(match), after, score))
    return pairs


def _swapped(comparison: Comparison, score: SliceName) -> list[Pair]:
    """One score against the reference with the sides exchanged, so that a gain reads as a loss."""
    pairs = _since_reference(comparison, LEFT_OUT, score)
    return [pair.swapped() for pair in pairs if pair.before and pair.after]


def _is_worse(tested: Tested, alpha: float) -> bool:
    """Whether the change did harm that is confirmed, however small. A flaky case's bad luck is none."""
    return tested.confirmed_change < -ROUNDING or tested.shift_p_value <= alpha


def _strictness(comparison: Comparison) -> Strictness:
    """Churn adds up too, so the cases that were fixed along the way raise the rate to expect."""
    strictness = strictness_of(comparison)
    fixed = comparison.baseline.fixed_since_reference if comparison.baseline else 0
    rate = min(strictness.churn.rate + fixed / max(1, len(comparison.gated)), MOST_RATE)
    return replace(strictness, churn=Churn(rate))
