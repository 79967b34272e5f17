"""Tests every slice of a suite, or asks for the trials that it needs first."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct, field

from evalfence.gate.noise import reruns
from evalfence.gate.noise.count_test import PRIOR_CASES, Counts, CountTest
from evalfence.gate.noise.levels import Test, reference_tier, share_alpha
from evalfence.gate.noise.pairs import MOVE, ROUNDING, Kind, Pair, broke, difference, kind, mean
from evalfence.gate.noise.reruns import Reruns
from evalfence.gate.noise.shift_test import NEGLIGIBLE, ShiftTest
from evalfence.gate.noise.slices import STEADY, SUITE, Slice, SliceName, cut
from evalfence.records.history import Churn
from evalfence.records.structs import replace

# The shift test's alpha, as a share of the count test's.
SHIFT_SHARE = 1 / 3
# More cases flip under a new model, and where single trials cannot tell flakiness from churn.
RAISED_RATE = 1 / 20
# The steady cases are tested apart once their learnt rate is at most this share of the suite's.
STEADIER = 1 / 5

Levels = dict[SliceName, float]


class Strictness(Struct, frozen=True):
    alpha: float = 0.05
    tolerance: float = 0.0
    churn: Churn = field(default_factory=Churn)
    new_model: bool = False
    has_reference: bool = False  # some alpha must be left for the comparison with the reference run
    shift_alpha: float | None = None  # by default its share of `alpha`


class Tested(Struct, frozen=True):
    """What the two tests made of one slice. `rule` names the one that blocks it."""

    name: SliceName  # the first of the names that hold these cases on this score
    cases: int
    baseline: float
    candidate: float
    counts: Counts
    lower: int  # the cases whose score fell, by any amount
    higher: int
    confirmed_change: float  # in cases, counting only what every trial agrees on
    margin: float  # the largest drop that it could take in whole broken cases
    p_value: float
    level: float
    shift_p_value: float
    shift_level: float
    rule: Literal["count", "shift"] | None

    @property
    def change(self) -> float:
        return self.candidate - self.baseline


class Assessment(Struct, frozen=True):
    slices: dict[SliceName, Tested]  # empty where no case has scores on both sides
    moved: dict[str, Kind]
    # What each test leaves for the comparison with the reference run.
    count_alpha_left: float = 0.0
    shift_alpha_left: float = 0.0

    @property
    def blocking(self) -> dict[SliceName, Tested]:
        """The slices that block, each under one name."""
        return {tested.name: tested for tested in self.slices.values() if tested.rule}

    @property
    def blocks(self) -> bool:
        return bool(self.blocking)


def assess(
    pairs: Sequence[Pair], subscores: Mapping[SliceName, Sequence[Pair]], strictness: Strictness
) -> Assessment | Reruns:
    """Run the Reruns and call again, until an Assessment comes back.

    `subscores` holds each grader's and each field's own scores, under the ids of `pairs`.
    """
    if wanted := reruns.for_moved(pairs, subscores):
        return wanted
    slices = cut(pairs, subscores)
    assessment = _test_slices(slices, strictness)
    if assessment.blocks:
        return assessment
    # No trials are spent on a slice that is too small for the shift test to block.
    testable = [slices[name] for name, tested in assessment.slices.items() if 0.5**tested.cases <= tested.shift_level]
    return reruns.for_close_call(pairs, testable) or assessment


def assess_as_is(
    pairs: Sequence[Pair], subscores: Mapping[SliceName, Sequence[Pair]], strictness: Strictness
) -> Assessment:
    """The assessment of the trials that there are."""
    return _test_slices(cut(pairs, subscores), strictness)


def _test_slices(named: dict[SliceName, Slice], strictness: Strictness) -> Assessment:
    slices = {part.name: part for part in named.values()}
    pairs = slices[SUITE].pairs
    if not pairs:
        return Assessment({}, {})
    counts = _count_tests(slices, strictness)
    count_levels, count_left = _count_levels(counts, strictness)

    shifts = {}
    for name, part in slices.items():
        shifts[name] = ShiftTest(part.counts.cases, part.shifts, part.differences, strictness.tolerance)
    shift_levels, shift_left = _shift_levels(shifts, strictness)

    selective = _rerun_selectively(pairs)
    tested = {}
    for name, part in slices.items():
        levels = count_levels.get(name, 0.0), shift_levels.get(name, 0.0)
        tested[name] = _tested(part, counts[name], shifts[name], *levels, selective)
    by_name = {name: tested[part.name] for name, part in named.items()}
    return Assessment(by_name, _moved(slices, tested), count_left, shift_left)


def _count_tests(slices: dict[SliceName, Slice], strictness: Strictness) -> dict[SliceName, CountTest]:
    whole = {name: part.counts for name, part in slices.items() if name == name.score}
    churn = strictness.churn
    repeated = any(min(pair.before_limit, pair.after_limit) > 1 for pair in slices[SUITE].pairs)
    if strictness.new_model or not repeated:
        churn = replace(churn, rate=max(churn.rate, RAISED_RATE))
    rates = _prior_rates(whole, churn.rate)
    tests = {}
    for name, part in slices.items():
        if name.steady:
            tests[name] = CountTest(part.counts, part.counts, churn.steady_rate, strictness.tolerance)
        else:
            tests[name] = CountTest(part.counts, whole[name.score], rates[name.score], strictness.tolerance)
    return tests


def _prior_rates(whole: dict[SliceName, Counts], rate: float) -> dict[SliceName, float]:
    """The rate to expect of each score. A grader's is updated by the other graders, and a field's by the others."""
    rates = {SUITE: rate}
    graders = {name: counts for name, counts in whole.items() if name.kind == "grader"}
    fields = {name: counts for name, counts in whole.items() if name.kind == "field"}
    for peers in (graders, fields):
        cases = sum(counts.cases for counts in peers.values())
        fixed = sum(counts.fixed for counts in peers.values())
        for name, own in peers.items():
            rates[name] = (PRIOR_CASES * rate + fixed - own.fixed) / (PRIOR_CASES + cases - own.cases)
    return rates


def _count_levels(tests: dict[SliceName, CountTest], strictness: Strictness) -> tuple[Levels, float]:
    """The steady cases are the main slice where they have proved steadier than the rest, and else cannot block."""
    churn = strictness.churn
    steadier = STEADY in tests and churn.steady_rate <= STEADIER * churn.rate and not strictness.new_model
    main = STEADY if steadier else SUITE
    others = [name for name in tests if name not in (main, STEADY)]
    return _levels(tests, [[main], others], strictness.alpha, strictness.has_reference)


def _shift_levels(tests: dict[SliceName, ShiftTest], strictness: Strictness) -> tuple[Levels, float]:
    """A shift takes many cases to show, so the slices that have every case come before those with only some.

    Cases that were picked for never having failed can only get flakier, so they take no shift test.
    """
    whole = [name for name in tests if name.group == SUITE]
    groups = [name for name in tests if name.group not in (SUITE, STEADY)]
    alpha = strictness.shift_alpha or strictness.alpha * SHIFT_SHARE
    return _levels(tests, [whole, groups], alpha, strictness.has_reference)


def _levels(
    tests: Mapping[SliceName, Test], tiers: list[list[SliceName]], alpha: float, has_reference: bool
) -> tuple[Levels, float]:
    """Each slice's level, and the alpha that is left for the reference."""
    tiers_of_tests = [[tests[name] for name in tier] for tier in tiers]
    *levels, left = share_alpha(alpha, *tiers_of_tests, reference_tier(has_reference))
    return {name: level for tier, level in zip(tiers, levels, strict=True) for name in tier}, left


def _tested(
    part: Slice, count: CountTest, shift: ShiftTest, level: float, shift_level: float, selective: bool
) -> Tested:
    """A test with a level of 0 does not apply to the slice."""
    rule: Literal["count", "shift"] | None = None
    if level and count.blocks(level):
        rule = "count"
    elif shift_level and shift.blocks(shift_level):
        rule = "shift"
    baseline = mean([mean(pair.before) for pair in part.pairs])
    candidate = mean([_candidate_score(pair, selective) for pair in part.pairs])
    candidate = min(1.0, max(0.0, candidate))
    margin = count.margin(level) / part.counts.cases
    if rule is None:  # a drop that was let through is within the margin, even if no whole case broke
        margin = max(margin, baseline - candidate)
    return Tested(
        name=part.name,
        cases=len(part.pairs),
        baseline=baseline,
        candidate=candidate,
        counts=part.counts,
        lower=sum(change < -ROUNDING for change in part.differences),
        higher=sum(change > ROUNDING for change in part.differences),
        confirmed_change=part.confirmed_change,
        margin=margin,
        p_value=count.p_value,
        level=level,
        shift_p_value=shift.p_value,
        shift_level=shift_level,
        rule=rule,
    )


def _rerun_selectively(pairs: Sequence[Pair]) -> bool:
    """Whether a case may have only one trial because that trial agreed with the other side."""
    return not any(len(pair.after) == 1 and abs(difference(pair)) >= MOVE for pair in pairs)


def _candidate_score(pair: Pair, selective: bool) -> float:
    """Sets a lone trial against the baseline's first.

    Its plain score would flatter the change: a flaky case's lucky pass stands, while its unlucky failure is run again.
    """
    if selective and len(pair.after) == 1:
        return mean(pair.before) + difference(pair)
    return mean(pair.after)


def _moved(slices: dict[SliceName, Slice], tested: dict[SliceName, Tested]) -> dict[str, Kind]:
    """The cases that moved in a slice that blocks or overall, and those that broke on any score.

    Where a shift blocks, small moves are listed too.
    """
    blocking = [name for name in slices if tested[name].rule]
    moved: dict[str, Kind] = {}
    for name in (*blocking, SUITE):
        for pair in slices[name].pairs:
            way = kind(pair)
            if way is None and tested[name].rule == "shift":
                way = kind(pair, NEGLIGIBLE)
            if way:
                moved.setdefault(pair.id, way)
    for name, part in slices.items():
        if name == name.score:
            moved |= {pair.id: "broke" for pair in part.pairs if broke(pair)}
    return dict(sorted(moved.items()))
