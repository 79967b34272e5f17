"""Findings for the slices that the tests for noise block."""

from collections.abc import Iterator

from evalfence.gate.findings.advice import UnprovenWipeout
from evalfence.gate.findings.scores import CasesBroke, ScoresShifted, SteadyCasesBroke, names_of
from evalfence.gate.noise.assess import Assessment, Tested
from evalfence.gate.noise.slices import STEADY, SUITE, SliceName
from evalfence.records.findings import Finding


def drops(noise: Assessment) -> Iterator[Finding]:
    """The suite first, then groups of cases with the largest drop first, then graders and fields."""

    def order(item: tuple[SliceName, Tested]) -> tuple[bool, bool, float]:
        name, tested = item
        return name.grader is not None, name.group not in (SUITE, STEADY), tested.change

    for name, tested in sorted(reported_blocks(noise).items(), key=order):
        yield _finding(name, tested)


def reported_blocks(noise: Assessment) -> dict[SliceName, Tested]:
    """The slices that block, less the narrow ones that would only repeat a wider one."""

    def blocks(name: SliceName) -> bool:
        return name in noise.slices and noise.slices[name].rule is not None

    fields = [name for name in noise.slices if name.field is not None and name == name.score]
    # Where every field fell, as when the output is no longer JSON, none of them is the cause.
    with_a_sound_field = {name.grader for name in fields if not blocks(name)}

    def repeats(name: SliceName) -> bool:
        if name.is_crossed:
            return blocks(name.score) or blocks(name.group)
        if name.field is not None:
            return name.grader not in with_a_sound_field and (blocks(SUITE) or blocks(SliceName(name.grader)))
        return name.kind in ("steady", "tag", "label") and blocks(SUITE)

    return {name: tested for name, tested in noise.blocking.items() if not repeats(name)}


def unproven_wipeouts(noise: Assessment) -> Iterator[Finding]:
    categories = []
    labels = []
    for name, tested in noise.slices.items():
        is_wiped_out = tested.counts.broke == tested.counts.cases > 1
        if not is_wiped_out or tested.rule or name != tested.name:
            continue
        group = name.category or name.tag
        if name.label:
            labels.append(name.label)
        elif group and name.score == SUITE:
            categories.append(group)
    if categories or labels:
        yield UnprovenWipeout(categories, labels)


def _finding(name: SliceName, tested: Tested) -> Finding:
    counts = tested.counts
    if name.steady:
        return SteadyCasesBroke(counts.broke, counts.fixed, counts.cases, tested.p_value)
    sides = tested.baseline, tested.candidate, counts.cases
    if tested.rule == "shift":
        return ScoresShifted(*sides, tested.lower, tested.higher, tested.shift_p_value, **names_of(name))
    allowed = round(tested.margin * counts.cases) + counts.fixed
    return CasesBroke(*sides, counts.broke, counts.fixed, allowed, tested.p_value, **names_of(name))
