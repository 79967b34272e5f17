"""The answer's number is the reference's, however either is written."""

from decimal import Decimal
from typing import ClassVar, Literal

from pydantic import Field

from evalfence.clients.services import Services
from evalfence.errors import ConfigError
from evalfence.files.json_values import json_or_missing
from evalfence.graders.amounts import Amount, last_amount
from evalfence.graders.base import Rating, TrialView, Unreadable, quoted
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.trials import Case


class Number(ReferenceGrader):
    type: Literal["number"]
    tolerance: float = Field(0, ge=0)
    """How far the number may be from the reference."""
    relative_tolerance: float = Field(0, ge=0)
    """The same as a share of the reference: 0.01 is 1%."""
    decimal: Literal[".", ","] = "."
    """The decimal mark, where the text leaves it open, as in 1.234."""
    # Any working holds many numbers, so finding the right one there shows nothing.
    compares_text: ClassVar[bool] = False

    def _wanted(self, case: Case) -> list[Amount]:
        """The last number of each reference, so that a worked solution serves as one."""
        references = [each for each in self.references(case) if not isinstance(json_or_missing(each), dict)]
        amounts = [last_amount(reference, self.decimal) for reference in references]
        return [amount for amount in amounts if amount]

    def _is_close(self, found: Amount, wanted: Amount) -> bool:
        allowed = max(Decimal(str(self.tolerance)), Decimal(str(self.relative_tolerance)) * abs(wanted.value))
        if found.currency and wanted.currency and found.currency != wanted.currency:
            return False
        return abs(found.value - wanted.value) <= allowed

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        if not self._wanted(case):
            raise ConfigError(
                f"the `{self.title}` grader finds no number in {quoted(self.reference(case))}, or only a part of an "
                "expression. Write it as a plain number, or grade the case with `exact` or a judge. If the number is "
                "one part of `expected`, name that part in `expected_field`."
            )

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        found = last_amount(trial.answer, self.decimal)
        if not found:
            raise Unreadable(f"there is no number in {quoted(trial.answer)}, or the last is part of an expression")
        wanted = self._wanted(trial.case)
        if any(self._is_close(found, each) for each in wanted):
            return Rating(1, f"the number is {found}")
        return Rating(0, f"expected {' or '.join(map(str, wanted))}, but the last number is {found}")
