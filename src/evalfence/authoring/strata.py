"""An order in which every group gets its turn, so that a rare one is not left out of a sample."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from typing import TypeVar

T = TypeVar("T")


def in_turns(items: Iterable[T], group: Callable[[T], str], shuffle_key: Callable[[T], str]) -> list[T]:
    """Orders the items as one of each group, then another of each, and so on.

    `shuffle_key` gives a hash, so that the order is random but repeatable.
    """
    groups: defaultdict[str, list[T]] = defaultdict(list)
    for item in sorted(items, key=shuffle_key):
        groups[group(item)].append(item)
    turns: defaultdict[int, list[T]] = defaultdict(list)
    for members in groups.values():
        for turn, item in enumerate(members):
            turns[turn].append(item)
    return list(chain.from_iterable(turns.values()))
