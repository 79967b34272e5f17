"""Warnings about what a good-looking verdict could hide."""

from evalfence.gate.findings.scores import WITHHELD_LABEL
from evalfence.records.findings import Finding
from evalfence.records.wording import counted, name_list, percent

# The fewest cases whose 95% interval, were they all to fail, lies under one half.
_CASES_TO_TELL = 5


class ThinCategories(Finding):
    """Categories have too few cases for their loss to block."""

    code = "thin-categories"
    severity = "warning"

    categories: list[str]

    def sentence(self) -> str:
        return (
            f"There are too few cases to protect {name_list(self.categories)}: "
            "the merge would not be blocked even if all of them broke. Add cases, or mark them `critical`."
        )


class UnprovenWipeout(Finding):
    """Every case of a category, tag or label broke, amid so much movement that chance could have done it."""

    code = "unproven-wipeout"
    severity = "warning"

    categories: list[str]
    labels: list[str]

    def sentence(self) -> str:
        return self._wording([WITHHELD_LABEL] if self.labels else [])

    def text(self) -> str:
        return self._wording(self.labels)

    def _wording(self, labels: list[str]) -> str:
        names = name_list([*self.categories, *labels])
        return (
            f"Every case in {names} broke. That does not block, because with so few cases, and "
            "so many others moving both ways, it could be chance. Look at those cases before you merge."
        )


class FailingCategory(Finding):
    """A category fails behind a good overall score."""

    code = "failing-category"
    severity = "warning"

    category: str
    score: float
    baseline: float | None
    cases: int
    overall: float

    def sentence(self) -> str:
        sides = "" if self.baseline is None else " here and fails in the baseline too"
        text = (
            f"`{self.category}` scores {percent(self.score)} on {counted(self.cases)}{sides}, which the overall score "
            f"of {percent(self.overall)} hides."
        )
        if self.cases < _CASES_TO_TELL:
            return f"{text} It needs {_CASES_TO_TELL} cases or more for its score to mean much."
        return text


class MoreFailingCategories(Finding):
    """More than three categories fail behind a good overall score. These are the rest."""

    code = "more-failing-categories"
    severity = "warning"

    categories: list[str]

    def sentence(self) -> str:
        return f"Failing as well: {name_list(self.categories)}."


class ServedModelChanged(Finding):
    """The provider served another model under the same name."""

    code = "served-model-changed"
    severity = "warning"

    old: list[str]
    new: list[str]

    def sentence(self) -> str:
        change = f"from {name_list(self.old)} to {name_list(self.new)}"
        return f"The provider switched {change}, though your config names the same model as before."
