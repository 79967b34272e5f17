"""Gives each case an id and a category that do not depend on the order of the rows."""

from collections import Counter, defaultdict
from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.yaml import as_typed
from evalfence.records.names import fingerprint, fold
from evalfence.records.trials import UNCATEGORIZED, Case

_HASH_LENGTH = 12


def unify_categories(cases: list[Case]) -> None:
    """Spells each category as most of its rows do; in a tie, in lower case."""
    counts = Counter(case.category for case in cases)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for written, count in counts.items():
        spellings[fold(written)][" ".join(written.split())] += count
    chosen = {
        folded: max((count, spelling == spelling.lower(), spelling) for spelling, count in votes.items())[2]
        for folded, votes in spellings.items()
    } | {"": UNCATEGORIZED, UNCATEGORIZED: UNCATEGORIZED}
    spelled = {written: chosen[fold(written)] for written in counts}
    for case in cases:
        case.category = spelled[case.category]


def identify(cases: list[Case]) -> tuple[list[Case], list[str]]:
    """The distinct cases in their order, each with an id of its own, and warnings."""
    repeats: list[tuple[Case, Case]] = []
    conflicts = _name_by_content([case for case in cases if not case.id])
    distinct: dict[str, Case] = {}
    for case in cases:
        if (first := distinct.setdefault(case.id, case)) is case:
            continue
        if _content(first) != _content(case):
            raise ConfigError(
                f"{case.where}: the id `{case.id}` is already that of a different case at {first.where}. "
                "Give each case its own id."
            )
        repeats.append((first, case))
    warnings = [
        *_summary(repeats, "is identical to {}, so it counts once"),
        *_summary(conflicts, "has the same inputs as {} but another `expected`; both count"),
    ]
    return list(distinct.values()), warnings


def _name_by_content(cases: list[Case]) -> list[tuple[Case, Case]]:
    """Returns the pairs that expect different answers to the same inputs."""
    firsts: dict[str, Case] = {}
    sharing: dict[str, list[Case]] = {}
    for case in cases:
        if not case.inputs:
            raise ConfigError(f"{case.where}: the row has no input and no `id`. Add an input, or remove the row.")
        case.id = case.inputs_key()[:_HASH_LENGTH]
        if (first := firsts.setdefault(case.id, case)) is not case:
            sharing.setdefault(case.id, [first]).append(case)
    conflicts = []
    for group in sharing.values():
        contents = [_content(case) for case in group]
        if len(set(contents)) > 1:
            # All of them get a suffix: which came first must not matter.
            for case, content in zip(group, contents, strict=True):
                case.id += f"-{content[:_HASH_LENGTH]}"
        answered = [case for case in group if case.expected is not None]
        conflicts += [(answered[0], case) for case in answered if case.expected != answered[0].expected]
    return conflicts


def _content(case: Case) -> str:
    inputs = {fold(name): value for name, value in case.inputs.items()}
    category = fold(case.category)
    return fingerprint(_spelled([inputs, case.expected, category, case.critical, [*case.graders], case.metadata]))


def _spelled(value: Any) -> Any:
    """Keeps 1.1 and 1.10 apart."""
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    return [_spelled(item) for item in value] if isinstance(value, list) else as_typed(value)


def _summary(pairs: list[tuple[Case, Case]], finding: str) -> list[str]:
    if not pairs:
        return []
    first, later = pairs[0]
    more = f" The same goes for {len(pairs) - 1:,} more." if len(pairs) > 1 else ""
    return [f"{later.where}: this row {finding.format(first.where)}.{more}"]
