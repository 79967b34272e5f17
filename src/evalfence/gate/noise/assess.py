"""Two sides' scores to an assessment, or to the re-runs needed first."""

from collections.abc import Mapping, Sequence
from math import fsum

from evalfence.gate.noise import reruns
from evalfence.gate.noise.evidence import kind, mean
from evalfence.gate.noise.rules import cases_allowed
from evalfence.gate.noise.slices import Group, cut
from evalfence.gate.noise.types import Assessment, Pair, Reruns, Slice


def assess(
    pairs: Sequence[Pair],
    alpha: float = 0.05,
    tolerance: float = 0.0,
    graders: Mapping[str, Sequence[Pair]] | None = None,
) -> Assessment | Reruns:
    """Run the Reruns and call again until an Assessment comes back."""
    if wanted := reruns.for_moved(pairs, graders or {}):
        return wanted
    groups = cut(pairs, graders or {}, alpha, tolerance)
    if wanted := reruns.for_close_call(groups):
        return wanted
    categories = {name: _row(group) for name, group in groups.categories.items()}
    return Assessment(
        _row(groups.overall),
        categories,
        {name: _row(group) for name, group in groups.graders.items()},
        dict(sorted((pair.id, moved) for pair in pairs if (moved := kind(pair)))),
        [
            name
            for name, group in groups.categories.items()
            if group.evidence.wiped_out and group.evidence.cases > 1 and not categories[name].rule
        ],
    )


def _row(group: Group) -> Slice:
    cases = len(group.pairs)
    if not cases:
        return Slice(0, 0.0, 0.0, 0.0, 1.0, None)
    baseline = fsum(mean(pair.before) for pair in group.pairs) / cases
    candidate = min(1.0, max(0.0, baseline - group.evidence.drop / cases))
    margin = cases_allowed(group.evidence, group.standard) / cases
    return Slice(cases, baseline, candidate, candidate - baseline, margin, group.rule)
