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
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for written, count in counts.items():
        votes[fold(written)][" ".join(written.split())] += count
    winners = {folded: _commonest(spellings) for folded, spellings in votes.items()}
    winners[""] = winners[UNCATEGORIZED] = UNCATEGORIZED
    unified = {written: winners[fold(written)] for written in counts}
    for case in cases:
        case.category = unified[case.category]


def _commonest(spellings: Counter[str]) -> str:
    return max(spellings, key=lambda spelling: (spellings[spelling], spelling == spelling.lower(), spelling))


def identify(cases: list[Case]) -> tuple[list[Case], list[str]]:
    """The distinct cases in their order, each with an id of its own, and warnings."""
    repeats: list[tuple[Case, Case]] = []
    conflicts = _name_by_content([case for case in cases if not case.id])
    distinct: dict[str, Case] = {}
    for case in cases:
        first = distinct.setdefault(case.id, case)
        if first is case:
            continue
        if _content_hash(first) != _content_hash(case):
            raise ConfigError(
                f"{case.where}: the id `{case.id}` is already used by a different case at {first.where}. "
                "Give each case its own id."
            )
        repeats.append((first, case))
    warnings = [
        *_warning(repeats, "is identical to {}, so it counts once"),
        *_warning(
            conflicts,
            "has the same inputs as {} but a different `expected`. "
            "Both are counted, so check that this is what you meant",
        ),
    ]
    return list(distinct.values()), warnings


def _name_by_content(cases: list[Case]) -> list[tuple[Case, Case]]:
    """Gives each case a hash of its inputs as its id, and returns the pairs that disagree on `expected`."""
    firsts: dict[str, Case] = {}
    sharing: dict[str, list[Case]] = {}
    for case in cases:
        if not case.inputs:
            raise ConfigError(f"{case.where}: the row has no input and no `id`. Add an input, or remove the row.")
        case.id = case.inputs_key()[:_HASH_LENGTH]
        first = firsts.setdefault(case.id, case)
        if first is not case:
            sharing.setdefault(case.id, [first]).append(case)
    conflicts = []
    for group in sharing.values():
        contents = [_content_hash(case) for case in group]
        if len(set(contents)) > 1:
            # All of them get a suffix: which came first must not matter.
            for case, content in zip(group, contents, strict=True):
                case.id += f"-{content[:_HASH_LENGTH]}"
        answered = [case for case in group if case.expected is not None]
        conflicts += [(answered[0], case) for case in answered if case.expected != answered[0].expected]
    return conflicts


def _content_hash(case: Case) -> str:
    inputs = {fold(name): value for name, value in case.inputs.items()}
    category = fold(case.category)
    return fingerprint(
        _numbers_as_typed([inputs, case.expected, category, case.critical, [*case.graders], case.metadata])
    )


def _numbers_as_typed(value: Any) -> Any:
    """The value with its numbers as they were spelled, which keeps 1.1 and 1.10 apart."""
    if isinstance(value, dict):
        return {key: _numbers_as_typed(item) for key, item in value.items()}
    return [_numbers_as_typed(item) for item in value] if isinstance(value, list) else as_typed(value)


def _warning(pairs: list[tuple[Case, Case]], problem: str) -> list[str]:
    """One warning for all the pairs, or none if there are none."""
    if not pairs:
        return []
    first, later = pairs[0]
    more = f" The same goes for {len(pairs) - 1:,} more." if len(pairs) > 1 else ""
    return [f"{later.where}: this row {problem.format(first.where)}.{more}"]
