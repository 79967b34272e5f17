"""Tests every slice of a suite, or asks for the trials that it needs first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from evalfence.gate.noise import reruns
from evalfence.gate.noise.count_test import PRIOR_CASES, Counts, CountTest
from evalfence.gate.noise.levels import share_alpha
from evalfence.gate.noise.pairs import MOVE, ROUNDING, Kind, Pair, difference, kind, mean
from evalfence.gate.noise.reruns import Reruns
from evalfence.gate.noise.shift_test import NEGLIGIBLE, ShiftTest
from evalfence.gate.noise.slices import STEADY, SUITE, Slice, SliceName, cut
from evalfence.records.history import Churn

# The shift test's alpha, as a share of the count test's.
SHIFT_SHARE = 1 / 3
# More cases flip under a new model, and where single trials cannot tell flakiness from churn.
RAISED_RATE = 1 / 20
# The steady cases are tested apart once their learnt rate is at most this share of the suite's.
STEADIER = 1 / 5


@dataclass(frozen=True)
class Strictness:
    alpha: float = 0.05
    tolerance: float = 0.0
    churn: Churn = field(default_factory=Churn)
    new_model: bool = False


@dataclass(frozen=True)
class Tested:
    """What the two tests made of one slice. `rule` names the one that blocks it."""

    cases: int
    baseline: float
    candidate: float
    counts: Counts
    lower: int  # the cases whose score fell, by any amount
    higher: int
    margin: float  # the largest drop that it could take in whole broken cases
    p_value: float
    level: float
    shift_p_value: float
    shift_level: float
    rule: Literal["count", "shift"] | None

    @property
    def change(self) -> float:
        return self.candidate - self.baseline


@dataclass(frozen=True)
class Assessment:
    slices: dict[SliceName, Tested]  # empty where no case has scores on both sides
    moved: dict[str, Kind]

    @property
    def blocking(self) -> dict[SliceName, Tested]:
        return {name: tested for name, tested in self.slices.items() if tested.rule}

    @property
    def blocks(self) -> bool:
        return bool(self.blocking)


def assess(pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]], strictness: Strictness) -> Assessment | Reruns:
    """Run the Reruns and call again, until an Assessment comes back.

    `graders` holds each grader's own scores, under the ids of `pairs`.
    """
    if wanted := reruns.for_moved(pairs, graders):
        return wanted
    slices = cut(pairs, graders)
    assessment = _test_slices(slices, strictness)
    if assessment.blocks:
        return assessment
    # No trials are spent on a slice that is too small for the shift test to block.
    testable = [slices[name] for name, tested in assessment.slices.items() if 0.5**tested.cases <= tested.shift_level]
    return reruns.for_close_call(pairs, testable) or assessment


def assess_as_is(pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]], strictness: Strictness) -> Assessment:
    """The assessment of the trials that there are."""
    return _test_slices(cut(pairs, graders), strictness)


def _test_slices(slices: dict[SliceName, Slice], strictness: Strictness) -> Assessment:
    pairs = slices[SUITE].pairs
    if not pairs:
        return Assessment({}, {})
    counts = _count_tests(slices, strictness)
    count_levels = _count_levels(counts, strictness)

    shifts = {}
    for name, part in slices.items():
        shifts[name] = ShiftTest(part.counts.cases, part.shifts, part.differences, strictness.tolerance)
    # Cases that were picked for never having failed can only get flakier, so they take no shift test.
    shifting = {name: test for name, test in shifts.items() if name != STEADY}
    shift_levels = _levels(shifting, SUITE, strictness.alpha * SHIFT_SHARE)

    selective = _rerun_selectively(pairs)
    tested = {}
    for name, part in slices.items():
        levels = count_levels.get(name, 0.0), shift_levels.get(name, 0.0)
        tested[name] = _tested(part, counts[name], shifts[name], *levels, selective)
    return Assessment(tested, _moved(slices, tested))


def _count_tests(slices: dict[SliceName, Slice], strictness: Strictness) -> dict[SliceName, CountTest]:
    whole = {name.grader: part.counts for name, part in slices.items() if name == SliceName(name.grader)}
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
            tests[name] = CountTest(part.counts, whole[name.grader], rates[name.grader], strictness.tolerance)
    return tests


def _prior_rates(whole: dict[str | None, Counts], rate: float) -> dict[str | None, float]:
    """The rate to expect of the suite's score and of each grader's. A grader's is updated by the other graders."""
    graders = {name: counts for name, counts in whole.items() if name}
    cases = sum(counts.cases for counts in graders.values())
    fixed = sum(counts.fixed for counts in graders.values())
    rates: dict[str | None, float] = {None: rate}
    for name, own in graders.items():
        rates[name] = (PRIOR_CASES * rate + fixed - own.fixed) / (PRIOR_CASES + cases - own.cases)
    return rates


def _count_levels(tests: dict[SliceName, CountTest], strictness: Strictness) -> dict[SliceName, float]:
    """The steady cases are the main slice where they have proved steadier than the rest, and else cannot block."""
    churn = strictness.churn
    if STEADY in tests and churn.steady_rate <= STEADIER * churn.rate and not strictness.new_model:
        return _levels(tests, STEADY, strictness.alpha)
    others = {name: test for name, test in tests.items() if name != STEADY}
    return _levels(others, SUITE, strictness.alpha)


def _levels(tests: Mapping[SliceName, CountTest | ShiftTest], main: SliceName, alpha: float) -> dict[SliceName, float]:
    others = [test for name, test in tests.items() if name != main]
    main_level, other_level = share_alpha(alpha, tests[main], others)
    return {name: main_level if name == main else other_level for name in tests}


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
        cases=len(part.pairs),
        baseline=baseline,
        candidate=candidate,
        counts=part.counts,
        lower=sum(change < -ROUNDING for change in part.differences),
        higher=sum(change > ROUNDING for change in part.differences),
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
    """The cases that moved in a slice that blocks, or overall. Where a shift blocks, small moves are listed too."""
    blocking = [name for name in slices if tested[name].rule]
    moved: dict[str, Kind] = {}
    for name in (*blocking, SUITE):
        for pair in slices[name].pairs:
            way = kind(pair)
            if way is None and tested[name].rule == "shift":
                way = kind(pair, NEGLIGIBLE)
            if way:
                moved.setdefault(pair.id, way)
    return dict(sorted(moved.items()))
