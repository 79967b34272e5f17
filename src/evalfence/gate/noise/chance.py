"""How often luck alone gives a result at least this bad."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, gcd, sqrt
from statistics import NormalDist

# Differences count in sixtieths of the largest, which is exact for means of up to five passes and fails.
GRID = 60
# With more differences than this the normal curve is close to the exact answer, and far quicker.
MOST_EXACT = 100


def sign_flip(differences: Sequence[float]) -> float:
    """The chance of a total this low if each difference were as likely to be a gain as a loss."""
    largest = max(map(abs, differences), default=0)
    if not largest:
        return 1.0
    steps = [step for difference in differences if (step := round(difference / largest * GRID))]
    unit = gcd(*steps)
    sizes = [abs(step) // unit for step in steps]
    gained = sum(step for step in steps if step > 0) // unit
    if len(sizes) > MOST_EXACT:
        return NormalDist(sum(sizes) / 2, sqrt(sum(size**2 for size in sizes)) / 2).cdf(gained + 0.5)
    # One integer holds the product of (1 + x^size), with `width` bits for each coefficient:
    # coefficient k counts the ways to gain k. Dividing by 2^width - 1 leaves their sum.
    width = len(sizes) + 1
    up_to_gained = (1 << width * (gained + 1)) - 1
    ways = 1
    for size in sizes:
        ways = (ways + (ways << width * size)) & up_to_gained
    return ways % ((1 << width) - 1) / (1 << len(sizes))


@lru_cache(maxsize=4096)
def random_draw(drawn: int, net_broken: int, cases: int, broke: int, fixed: int) -> float:
    """The chance that `drawn` cases picked at random hold at least `net_broken` more broken than fixed."""
    with_broken, with_fixed, with_other = (
        [comb(pool, count) for count in range(drawn + 1)] for pool in (broke, fixed, cases - broke - fixed)
    )
    ways = sum(
        with_fixed[up] * with_broken[down] * with_other[drawn - up - down]
        for up in range(min(fixed, drawn) + 1)
        for down in range(max(0, net_broken + up), min(broke, drawn - up) + 1)
    )
    return ways / comb(cases, drawn)


def all_drawn_broke(drawn: int, cases: int, broke: int) -> float:
    """The chance that `drawn` cases picked at random are all among the broken."""
    return comb(broke, drawn) / comb(cases, drawn) if drawn <= broke else 0.0
