"""An order in which every group gets its turn, so that a rare one is not left out of a sample."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def in_turns(items: Iterable[T], group: Callable[[T], str], lot: Callable[[T], str]) -> list[T]:
    """One of each group, then another of each. `lot` is a hash, so the order is random and can be repeated."""
    groups = defaultdict(list)
    for item in sorted(items, key=lot):
        groups[group(item)].append(item)
    turns = sorted((turn, position) for position, members in enumerate(groups.values()) for turn in range(len(members)))
    members = list(groups.values())
    return [members[position][turn] for turn, position in turns]
