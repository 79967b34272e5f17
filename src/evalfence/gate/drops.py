"""Findings for the slices that the tests for noise block."""

from collections.abc import Iterator

from evalfence.gate.findings.advice import UnprovenWipeout
from evalfence.gate.findings.scores import CasesBroke, ScoresShifted, SteadyCasesBroke
from evalfence.gate.noise.assess import Assessment, Tested
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.records.findings import Finding


def drops(noise: Assessment) -> Iterator[Finding]:
    """The suite first, then categories with the largest drop first, then graders."""

    def order(item: tuple[SliceName, Tested]) -> tuple[bool, bool, float]:
        name, tested = item
        return name.grader is not None, name.category is not None, tested.change

    for name, tested in sorted(reported_blocks(noise).items(), key=order):
        yield _finding(name, tested)


def reported_blocks(noise: Assessment) -> dict[SliceName, Tested]:
    """The slices that block, less the narrow ones that would only repeat a wider one."""
    blocking = noise.blocking

    def repeats(name: SliceName) -> bool:
        if name.steady:
            return SUITE in blocking
        if name.grader and name.category:
            return SliceName(grader=name.grader) in blocking or SliceName(category=name.category) in blocking
        return False

    return {name: tested for name, tested in blocking.items() if not repeats(name)}


def unproven_wipeouts(noise: Assessment) -> Iterator[Finding]:
    wiped_out = [
        name.category
        for name, tested in noise.slices.items()
        if name.category and not name.grader and not tested.rule and tested.counts.broke == tested.counts.cases > 1
    ]
    if wiped_out:
        yield UnprovenWipeout(wiped_out)


def _finding(name: SliceName, tested: Tested) -> Finding:
    counts = tested.counts
    if name.steady:
        return SteadyCasesBroke(counts.broke, counts.fixed, counts.cases, tested.p_value)
    place = name.grader, name.category, tested.baseline, tested.candidate
    if tested.rule == "shift":
        return ScoresShifted(*place, counts.cases, tested.lower, tested.higher, tested.shift_p_value)
    allowed = round(tested.margin * counts.cases) + counts.fixed
    return CasesBroke(*place, counts.cases, counts.broke, counts.fixed, allowed, tested.p_value)
