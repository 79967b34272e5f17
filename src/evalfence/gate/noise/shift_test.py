"""The shift test: do the cases' scores lean down more than coin tosses would?"""

from collections import Counter
from collections.abc import Sequence
from math import ceil, fsum, gcd, sqrt

from evalfence.gate.noise.pairs import ROUNDING

# A drop smaller than both one case and this share of the score is not worth a block, however certain.
NEGLIGIBLE = 0.01
# Shifts are counted in whole steps of this size, which is exact for up to five passes and fails.
_STEP = 1 / 120


class ShiftTest:
    """One slice's paired sign-flip test. `shifts` and `differences` leave out the cases that did not change."""

    def __init__(self, cases: int, shifts: Sequence[float], differences: Sequence[float], tolerance: float = 0) -> None:
        self._cases = cases
        tolerated = tolerance * cases
        # Each whole case that may be lost stands in the test as one that was gained.
        self.p_value = sign_flip([*shifts, *[1.0] * int(tolerated + ROUNDING)])
        drop = -fsum(differences) - tolerated
        self._matters = drop >= min(1, NEGLIGIBLE * cases) - ROUNDING

    def attainable(self, level: float) -> float:
        """The chance that a harmless change is blocked at this level: none, in a slice too small to reach it."""
        return level if 0.5**self._cases <= level else 0.0

    def blocks(self, level: float) -> bool:
        return self._matters and self.p_value <= level


def sign_flip(shifts: Sequence[float]) -> float:
    """The chance of a total this low, if each shift were as likely to be a gain as a loss.

    It is the exact permutation test. Trying every choice of signs, as `scipy.stats.permutation_test` does, is too
    slow past 20 cases, so the total's distribution is found from its Fourier transform.
    """
    import numpy as np

    steps = [step for shift in shifts if (step := round(shift / _STEP))]
    if not steps:
        return 1.0
    unit = gcd(*steps)
    sizes = Counter(abs(step) // unit for step in steps)
    total = sum(steps) // unit
    # Beyond ten standard deviations there is no chance that a float could tell from none.
    deviation = sqrt(sum(count * size**2 for size, count in sizes.items()))
    reach = min(sum(sizes.elements()), ceil(10 * deviation))
    length = 2 * reach + 1
    angles = 2 * np.pi * np.fft.rfftfreq(length)
    transform = np.ones_like(angles)
    for size, count in sizes.items():
        transform *= np.cos(size * angles) ** count
    chances = np.roll(np.fft.irfft(transform, length), reach)  # of each total from -reach to reach
    at_most = chances[: max(0, reach + total + 1)].sum()
    return abs(round(float(at_most), 12))
