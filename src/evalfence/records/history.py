"""What a baseline remembers of the versions before it."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

# A whole rewrite of a prompt breaks about this share of cases, and fixes as many. docs/statistics.md has the source.
USUAL_RATE = 1 / 26
# As many cases are fixed as break, so no more than half can break.
MOST_RATE = 1 / 2

Rate = Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True)
class Churn:
    """The chance that a harmless change breaks a case: any case, and one that has never moved."""

    rate: Rate = USUAL_RATE
    steady_rate: Rate = USUAL_RATE
