"""Cuts a suite into the slices that are judged, and shares alpha among them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalfence.gate.noise import rules
from evalfence.gate.noise.chance import all_drawn_broke
from evalfence.gate.noise.evidence import Evidence, difference, gather, lost
from evalfence.gate.noise.rules import Rest, Standard
from evalfence.gate.noise.types import Pair


@dataclass(slots=True)
class Group:
    pairs: Sequence[Pair]
    evidence: Evidence
    standard: Standard

    @property
    def rule(self) -> str | None:
        return rules.blocking_rule(self.evidence, self.standard)


@dataclass(slots=True)
class Groups:
    overall: Group
    categories: dict[str, Group]
    graders: dict[str, Group]


def cut(
    pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]], alpha: float, tolerance: float
) -> Groups:
    members = defaultdict(list)
    for pair in pairs:
        members[pair.category].append(pair)
    evidence = {name: _evidence(members[name]) for name in sorted(members)}
    whole = Evidence(len(pairs))
    for part in evidence.values():
        whole.broke += part.broke
        whole.fixed += part.fixed
        whole.unsteady += part.unsteady
        whole.lost += part.lost
    overall = Group(pairs, whole, Standard(alpha * rules.OVERALL, tolerance, "collapse"))

    graders = {name: graders[name] for name in sorted(graders) if graders[name]}
    sizes = [part.cases for part in evidence.values() if part.cases > 1]
    share = alpha * (rules.CATEGORIES - (rules.GRADERS / 2 if graders else 0)) / max(1, len(sizes))
    wipeout = _wipeout_rule(sizes, whole.cases, whole.lost, alpha)

    def category(name: str, part: Evidence) -> Group:
        if part.cases == whole.cases:
            return overall
        rest = Rest(
            whole.cases - part.cases, len(whole.broke) - len(part.broke), len(whole.fixed) - len(part.fixed)
        )
        return Group(
            members[name], part, Standard(share, tolerance, wipeout if part.cases > 1 else None, rest)
        )

    categories = {name: category(name, part) for name, part in evidence.items()}
    return Groups(overall, categories, _grader_groups(pairs, graders, alpha, tolerance) if graders else {})


def _evidence(pairs: Sequence[Pair]) -> Evidence:
    return gather(len(pairs), ((pair, change) for pair in pairs if (change := difference(pair))))


def _wipeout_rule(sizes: list[int], cases: int, broken: int, alpha: float) -> str | None:
    """A wipe-out blocks unless so much broke that some slice of these sizes could be wiped out by chance."""
    chance = sum(
        count * all_drawn_broke(size, cases, broken) for size, count in sorted(Counter(sizes).items())
    )
    return "wipeout" if chance <= alpha * rules.WIPEOUTS else None


def _grader_groups(
    pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]], alpha: float, tolerance: float
) -> dict[str, Group]:
    broken = {pair.id for scored in (pairs, *graders.values()) for pair in scored if lost(pair)}
    sizes = [len(scored) for scored in graders.values() if len(scored) > 1]
    share = alpha * rules.GRADERS / max(1, len(sizes))
    # A grader of every case is wiped out only if the whole suite is, so chance has no part in it.
    wipeout = _wipeout_rule([size for size in sizes if size < len(pairs)], len(pairs), len(broken), alpha)

    def group(scored: Sequence[Pair]) -> Group:
        rule = None if len(scored) == 1 else "wipeout" if len(scored) == len(pairs) else wipeout
        return Group(scored, _evidence(scored), Standard(share, tolerance, rule))

    return {name: group(scored) for name, scored in graders.items()}
