"""Two sides' scores to an assessment, or to the re-runs needed first."""

from collections.abc import Mapping, Sequence
from math import fsum

from evalfence.gate.noise import reruns
from evalfence.gate.noise.evidence import MOVE, difference, kind, mean
from evalfence.gate.noise.rules import NEGLIGIBLE, cases_allowed
from evalfence.gate.noise.slices import Group, Groups, cut, is_wipeout
from evalfence.gate.noise.types import Assessment, Kind, Pair, Reruns, Slice


def assess(
    pairs: Sequence[Pair],
    alpha: float = 0.05,
    tolerance: float = 0.0,
    graders: Mapping[str, Sequence[Pair]] | None = None,
) -> Assessment | Reruns:
    """Run the Reruns and call again until an Assessment comes back.

    The limits only bound the re-runs: the same trials always get the same assessment.
    `graders` holds each grader's own scores, under the ids of `pairs`.
    """
    if wanted := reruns.for_moved(pairs, graders or {}):
        return wanted
    groups = cut(pairs, graders or {}, alpha, tolerance)
    if wanted := reruns.for_close_call(groups):
        return wanted
    selective = _rerun_selectively(pairs)
    overall = _row(groups.overall, selective)
    return Assessment(
        overall=overall,
        categories={
            name: overall if group is groups.overall else _row(group, selective)
            for name, group in groups.categories.items()
        },
        graders={name: _row(group, selective) for name, group in groups.graders.items()},
        moved=_moved(groups),
        unproven_wipeouts=[
            name
            for name, group in groups.categories.items()
            if is_wipeout(group.evidence) and not (group.standard.wipeout or group.rule)
        ],
    )


def _rerun_selectively(pairs: Sequence[Pair]) -> bool:
    """Whether a case may have only one trial because that trial agreed with the other side."""
    return not any(len(pair.after) == 1 and abs(difference(pair)) >= MOVE for pair in pairs)


def _row(group: Group, selective: bool) -> Slice:
    cases = len(group.pairs)
    if not cases:
        return Slice(cases=0, baseline=0.0, candidate=0.0, change=0.0, margin=1.0, rule=None)
    before = [mean(pair.before) for pair in group.pairs]
    # Plain means would flatter the PR after selective re-runs: a flaky case's lucky pass would stand,
    # while its unlucky failure would be run again. So a lone trial is set against the baseline's first.
    after = (
        score + difference(pair) if selective and len(pair.after) == 1 else mean(pair.after)
        for pair, score in zip(group.pairs, before, strict=True)
    )
    baseline = fsum(before) / cases
    candidate = min(1.0, max(0.0, fsum(after) / cases))
    # Trials that only one side has can undo a drop that the shared trials show.
    rule = group.rule if candidate < baseline else None
    margin = cases_allowed(group.evidence, group.standard) / cases
    # A drop that was let through is within the margin, even where it is not made of whole broken cases.
    margin = margin if rule else max(margin, baseline - candidate)
    return Slice(cases, baseline, candidate, candidate - baseline, margin, rule)


def _moved(groups: Groups) -> dict[str, Kind]:
    """The cases that moved overall or on a grader that blocks; where a drop blocks, small moves too."""
    moved: dict[str, Kind] = {}
    for group in (*groups.graders.values(), groups.overall, *groups.categories.values()):
        if group.rule or group is groups.overall:
            least = NEGLIGIBLE if group.rule == "drop" else MOVE
            for pair in group.pairs:
                if pair.id not in moved and (way := kind(pair) or (kind(pair, least) if least < MOVE else None)):
                    moved[pair.id] = way
    return dict(sorted(moved.items()))
