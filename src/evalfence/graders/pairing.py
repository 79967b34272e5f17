"""Pairs each wanted item with a different one of those that fit it."""

from collections.abc import Sequence


def pair_up(fitting: Sequence[Sequence[int]]) -> dict[int, int]:
    """Pairs as many as can be. `fitting` has, for each wanted item, the indexes of the found items that fit it.

    Returns each paired found item's index, with that of its wanted item.
    """
    taken: dict[int, int] = {}
    for wanted in range(len(fitting)):
        _assign(wanted, fitting, taken, set())
    return taken


def _assign(wanted: int, fitting: Sequence[Sequence[int]], taken: dict[int, int], tried: set[int]) -> bool:
    """Gives a wanted item a found one, moving earlier choices where that makes room."""
    free_first = sorted(fitting[wanted], key=lambda found: found in taken)
    for found in free_first:
        if found in tried:
            continue
        tried.add(found)
        if found not in taken or _assign(taken[found], fitting, taken, tried):
            taken[found] = wanted
            return True
    return False
