"""Cuts a suite into the slices that are judged, and shares alpha among them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalfence.gate.noise.chance import all_drawn_broke
from evalfence.gate.noise.evidence import MOVE, Evidence, combine, gather, lost
from evalfence.gate.noise.rules import Rest, Standard, blocking_rule
from evalfence.gate.noise.types import Pair

# Shares of alpha. Categories split theirs evenly, and so do graders.
OVERALL = 0.7
CATEGORIES = 0.3
CATEGORIES_BESIDE_GRADERS = 0.2
GRADERS = 0.25
WIPEOUTS = 0.7

# Tests on a few moved cases cannot use their whole share, so the shares above are generous.
# Past this many the tests can, and the shares shrink in proportion, down to LEAST_SHARE of themselves.
FEW_MOVED = 20
LEAST_SHARE = 0.3

# One case breaking is ordinary churn, so a category or grader with a single case never blocks alone.
CASES_TO_PROTECT = 2


@dataclass(slots=True)
class Group:
    """One slice's cases, and the rule that blocks it, if any."""

    pairs: Sequence[Pair]
    evidence: Evidence
    standard: Standard
    rule: str | None


@dataclass(slots=True)
class Groups:
    overall: Group
    categories: dict[str, Group]
    graders: dict[str, Group]


def cut(pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]], alpha: float, tolerance: float) -> Groups:
    members = _by_category(pairs)
    parts = {name: gather(members[name]) for name in sorted(members)}
    whole = combine(parts.values())
    usable = alpha * _usable_share(whole)
    overall = _judged(pairs, whole, Standard(usable * OVERALL, tolerance, "collapse"))
    if not overall.rule and whole.lost >= CASES_TO_PROTECT and not any(any(pair.after) for pair in pairs):
        overall.rule = "zero"  # where few cases passed, all of them fit inside the margin

    sizes = [part.cases for part in parts.values() if part.cases >= CASES_TO_PROTECT]
    share = usable * (CATEGORIES_BESIDE_GRADERS if graders else CATEGORIES) / max(1, len(sizes))
    wiped = sum(part.cases for part in parts.values() if is_wipeout(part))
    wipeout = wipeout_rule(sizes, whole.cases, whole.lost, wiped, alpha)

    def category(name: str, part: Evidence) -> Group:
        if part.cases == whole.cases:
            return overall
        rest = Rest(whole.cases - part.cases, len(whole.broke) - len(part.broke), len(whole.fixed) - len(part.fixed))
        standard = Standard(share, tolerance, wipeout if part.cases >= CASES_TO_PROTECT else None, rest)
        return _judged(members[name], part, standard)

    categories = {name: category(name, part) for name, part in parts.items()}
    by_grader = _grader_groups(pairs, graders, alpha, tolerance) if graders else {}
    return Groups(overall, categories, by_grader | _wiped_out_on_a_grader(by_grader, categories, alpha))


def wipeout_rule(sizes: list[int], cases: int, broken: int, in_wipeouts: int, alpha: float) -> str | None:
    """A wipe-out blocks unless so much else broke that chance could wipe out a slice of these sizes."""
    counts = sorted(Counter(sizes).items())
    chance = sum(count * all_drawn_broke(size, cases, broken) for size, count in counts)
    return "wipeout" if broken == in_wipeouts or chance <= alpha * WIPEOUTS else None


def _judged(pairs: Sequence[Pair], evidence: Evidence, standard: Standard) -> Group:
    return Group(pairs, evidence, standard, blocking_rule(evidence, standard))


def _usable_share(evidence: Evidence) -> float:
    moved = sum(abs(change) >= MOVE for change in evidence.differences)
    return max(LEAST_SHARE, FEW_MOVED / max(moved, FEW_MOVED))


def _grader_groups(
    pairs: Sequence[Pair], graders: Mapping[str, Sequence[Pair]], alpha: float, tolerance: float
) -> dict[str, Group]:
    graders = {name: graders[name] for name in sorted(graders) if graders[name]}
    evidence = {name: gather(scored) for name, scored in graders.items()}
    sizes = [part.cases for part in evidence.values() if part.cases >= CASES_TO_PROTECT]
    share = alpha * GRADERS / max(1, len(sizes))
    broken = {pair.id for scored in (pairs, *graders.values()) for pair in scored if lost(pair)}
    wiped = {pair.id for name, part in evidence.items() if is_wipeout(part) for pair in graders[name]}
    # A grader of every case is wiped out only if the whole suite is, so it adds nothing to the chance.
    partial = [size for size in sizes if size < len(pairs)]
    wipeout = wipeout_rule(partial, len(pairs), len(broken), len(wiped), alpha)
    # A grader on which too few cases flipped cannot raise a false alarm, so it needs no part of this share.
    in_play = {name for name, part in evidence.items() if 0.5 ** len(part.broke + part.fixed) < alpha * OVERALL}

    def group(name: str, part: Evidence) -> Group:
        rule = wipeout if part.cases >= CASES_TO_PROTECT else None
        usable, unopposed = _usable_share(part), alpha * OVERALL / (len(in_play) + (name not in in_play))
        return _judged(graders[name], part, Standard(share * usable, tolerance, rule, unopposed=unopposed * usable))

    return {name: group(name, part) for name, part in evidence.items()}


def _wiped_out_on_a_grader(graders: dict[str, Group], categories: dict[str, Group], alpha: float) -> dict[str, Group]:
    """A slice for each category that one grader lost whole, which its failures on another grader would hide."""
    losing = {name: group for name, group in graders.items() if group.evidence.lost >= CASES_TO_PROTECT}
    found = {}
    for name, group in losing.items():
        members = _by_category(group.pairs)
        parts = {category: part for category, part in members.items() if len(part) >= CASES_TO_PROTECT}
        wiped = {category: part for category, part in sorted(parts.items()) if all(map(lost, part))}
        sizes, in_wipeouts = [len(part) for part in parts.values()], sum(map(len, wiped.values()))
        share = alpha / len(losing)
        if group.rule or not wipeout_rule(sizes, len(group.pairs), group.evidence.lost, in_wipeouts, share):
            continue
        for category, part in wiped.items():
            if len(members) > 1 and not (category in categories and categories[category].rule):
                found[f"{name} in {category}"] = _judged(part, gather(part), Standard(0, 0, "wipeout"))
    return found


def _by_category(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    members = defaultdict(list)
    for pair in pairs:
        members[pair.category].append(pair)
    return members


def is_wipeout(evidence: Evidence) -> bool:
    return evidence.wiped_out and evidence.cases >= CASES_TO_PROTECT
