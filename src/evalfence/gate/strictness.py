"""A pull request cannot loosen its own gate."""

from collections.abc import Callable, Iterator

from evalfence.gate.matching import Matching
from evalfence.records.names import fold
from evalfence.records.policy import CategoryPolicy, Limit, Policy

LIMITS = ("cost", "latency_p50", "latency_p95")


def following_renames(policy: Policy, matching: Matching) -> Policy:
    floors = {fold(new): floor for old, floor in policy.categories.items() for new in matching.categories.get(old, ())}
    return policy.model_copy(update={"categories": floors})


def stricter(old: Policy, new: Policy) -> Policy:
    floors = {
        name: CategoryPolicy(min_score=max(old.floor(name) or 0, new.floor(name) or 0))
        for name in sorted(old.categories.keys() | new.categories.keys())
    }
    limits = {
        name: Limit(**{key: _best(min, value, getattr(getattr(new, name), key)) for key, value in getattr(old, name)})
        for name in LIMITS
    }
    return Policy(
        alpha=max(old.alpha, new.alpha),
        tolerance=min(old.tolerance, new.tolerance),
        min_score=_best(max, old.min_score, new.min_score),
        categories=floors,
        **limits,
    )


def overruled(applied: Policy, wanted: Policy) -> dict[str, float]:
    """The applied value of each setting that `wanted` would loosen."""
    asked = dict(_settings(wanted))
    return {name: value for name, value in _settings(applied) if value is not None and asked.get(name) != value}


def _best(choose: Callable[[list[float]], float], *values: float | None) -> float | None:
    known = [value for value in values if value is not None]
    return choose(known) if known else None


def _settings(policy: Policy) -> Iterator[tuple[str, float | None]]:
    yield from (("alpha", policy.alpha), ("tolerance", policy.tolerance), ("min_score", policy.min_score))
    yield from ((f"categories.{name}.min_score", floor.min_score) for name, floor in policy.categories.items())
    yield from ((f"{name}.{key}", value) for name in LIMITS for key, value in getattr(policy, name))
