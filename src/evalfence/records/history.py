"""What a baseline remembers of the versions before it."""

from typing import Annotated

from msgspec import Meta, Struct

# A whole rewrite of a prompt breaks about this share of cases, and fixes as many. docs/statistics.md has the source.
USUAL_RATE = 1 / 26
# As many cases are fixed as break, so no more than half can break.
MOST_RATE = 1 / 2

Rate = Annotated[float, Meta(gt=0, lt=1)]


class Churn(Struct, frozen=True):
    """The chance that a harmless change breaks a case: any case, and one that has never moved."""

    rate: Rate = USUAL_RATE
    steady_rate: Rate = USUAL_RATE
