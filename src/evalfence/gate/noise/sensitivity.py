"""What the count test catches at a given size, when cases break for good and nothing else moves."""

from collections.abc import Sequence

from evalfence.gate.noise.assess import Strictness
from evalfence.gate.noise.count_test import Counts, CountTest
from evalfence.gate.noise.levels import reference_tier, share_alpha


def fewest_to_block(size: int, other_categories: Sequence[int], strictness: Strictness) -> int | None:
    """The fewest cases of one category that block by breaking, or None if even all of them do not."""
    suite = Counts(size + sum(other_categories))

    def test(cases: int) -> CountTest:
        return CountTest(Counts(cases), suite, strictness.churn.rate, strictness.tolerance)

    categories = [test(cases) for cases in (size, *other_categories)] if other_categories else []
    whole = test(suite.cases)
    later = reference_tier(strictness.has_reference)
    suite_level, category_level, _ = share_alpha(strictness.alpha, [whole], categories, later)
    allowed = whole.margin(suite_level)
    if categories:
        allowed = min(allowed, categories[0].margin(category_level))
    return allowed + 1 if allowed < size else None


def fewest_to_block_overall(categories: Sequence[int], strictness: Strictness) -> int | None:
    """The same for broken cases that are spread over the categories."""
    suite = Counts(sum(categories))
    whole = CountTest(suite, suite, strictness.churn.rate, strictness.tolerance)
    # The suite's level depends only on whether there are other slices.
    others = [whole] if len(categories) > 1 else []
    level, *_ = share_alpha(strictness.alpha, [whole], others, reference_tier(strictness.has_reference))
    allowed = whole.margin(level)
    return allowed + 1 if allowed < suite.cases else None
