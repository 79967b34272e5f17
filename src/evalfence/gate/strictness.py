"""Works out the stricter of two policies, so that a pull request cannot loosen its own gate."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from evalfence.gate.lost_graders import replacements
from evalfence.gate.matching import Matching
from evalfence.records.names import fold
from evalfence.records.policy import FloorPolicy, Limit, Policy
from evalfence.records.run import Run

Number = TypeVar("Number", int, float)

LIMITS = ("cost", "latency_p50", "latency_p95")


def following_renames(baseline: Run, candidate: Run, matching: Matching) -> Policy:
    """The baseline's policy, with each floor under the new name or names of its category or grader."""
    policy = baseline.policy
    categories = {}
    for old, floor in policy.categories.items():
        for new in matching.categories.get(old, ()):
            categories[fold(new)] = floor
    graders = {}
    if policy.graders:
        for key, successor in replacements(baseline.graders, candidate.graders):
            name = baseline.graders[key].name
            if name in policy.graders and successor and successor.counts:
                graders[successor.name] = policy.graders[name]
    return policy.model_copy(update={"categories": categories, "graders": graders})


def _higher_floors(old: dict[str, FloorPolicy], new: dict[str, FloorPolicy]) -> dict[str, FloorPolicy]:
    floors = {}
    for name in sorted(old.keys() | new.keys()):
        floors[name] = FloorPolicy(min_score=max(side[name].min_score for side in (old, new) if name in side))
    return floors


def stricter(old: Policy, new: Policy) -> Policy:
    """A policy with the stricter value of each setting."""
    limits = {name: _stricter_limit(getattr(old, name), getattr(new, name)) for name in LIMITS}
    return Policy(
        alpha=max(old.alpha, new.alpha),
        tolerance=min(old.tolerance, new.tolerance),
        max_broken=_choose(min, old.max_broken, new.max_broken),
        quarantine=new.quarantine,  # what is added to it is reviewed case by case
        min_score=_choose(max, old.min_score, new.min_score),
        categories=_higher_floors(old.categories, new.categories),
        graders=_higher_floors(old.graders, new.graders),
        **limits,
    )


def overruled(applied: Policy, wanted: Policy) -> dict[str, float]:
    """The applied value of each setting that `wanted` would loosen."""
    asked = dict(_settings(wanted))
    return {name: value for name, value in _settings(applied) if value is not None and asked.get(name) != value}


def _stricter_limit(old: Limit, new: Limit) -> Limit:
    return Limit(max=_choose(min, old.max, new.max), max_increase=_choose(min, old.max_increase, new.max_increase))


def _choose(choose: Callable[[list[Number]], Number], *values: Number | None) -> Number | None:
    """Chooses among the values that are set."""
    known = [value for value in values if value is not None]
    return choose(known) if known else None


def _settings(policy: Policy) -> Iterator[tuple[str, float | None]]:
    """Each setting's name in the config, and its value."""
    yield "alpha", policy.alpha
    yield "tolerance", policy.tolerance
    yield "max_broken", policy.max_broken
    yield "min_score", policy.min_score
    for category, floor in policy.categories.items():
        yield f"categories.{category}.min_score", floor.min_score
    for grader, floor in policy.graders.items():
        yield f"graders.{grader}.min_score", floor.min_score
    for name in LIMITS:
        for key, value in getattr(policy, name):
            yield f"{name}.{key}", value
