"""Findings about limits that have no margin: floors, critical cases, crashes, cost and latency."""

from typing import ClassVar

from evalfence.gate.findings.scores import SliceFinding
from evalfence.gate.measures import TITLES, MeasureName, measure_text
from evalfence.records.findings import Finding, Severity
from evalfence.records.wording import counted, name_list, percent, singular_or_plural


class UnderFloor(SliceFinding):
    """The suite, a category or a grader scores under its `min_score`."""

    code = "under-floor"
    severity: ClassVar[Severity] = "block"

    score: float
    floor: float
    cases: int
    shared_only: bool  # only the cases that it had in the baseline were counted

    def wording(self) -> str:
        return f"{self._shortfall()}."

    def _shortfall(self) -> str:
        who = self.subject()
        cases = f"the {counted(self.cases)} that it had in the baseline" if self.shared_only else counted(self.cases)
        return f"{who} is {percent(self.score)} on {cases}, under its floor of {percent(self.floor)}"


class StillUnderFloor(UnderFloor):
    """A floor is missed that the baseline missed too."""

    code = "still-under-floor"
    severity = "warning"

    def wording(self) -> str:
        return f"{self._shortfall()}, which the baseline missed too."


class CriticalBroke(Finding):
    """Critical cases that passed in the baseline now fail."""

    code = "critical-broke"
    severity = "block"

    ids: list[str]

    def sentence(self) -> str:
        return f"{counted(len(self.ids), 'critical case')} broke: {name_list(self.ids)}."


class NewCriticalFails(Finding):
    """Critical cases that the baseline lacks do not pass."""

    code = "new-critical-fails"
    severity = "block"

    ids: list[str]

    def sentence(self) -> str:
        return f"{counted(len(self.ids), 'new critical case')} did not pass: {name_list(self.ids)}."


class CriticalStillFails(Finding):
    """Critical cases fail that were unreliable in the baseline too."""

    code = "critical-still-fails"
    severity = "warning"

    ids: list[str]

    def sentence(self) -> str:
        cases = counted(len(self.ids), "critical case")
        return f"{cases} failed here, but did not pass reliably in the baseline either: {name_list(self.ids)}."


class NewCrashes(Finding):
    """Cases that the baseline answered now crash on every trial."""

    code = "new-crashes"
    severity = "block"

    ids: list[str]

    def sentence(self) -> str:
        crash = singular_or_plural(len(self.ids), "crashes", "crash")
        return f"{counted(len(self.ids))} that the baseline answered now {crash} on every trial: {name_list(self.ids)}."


class OverMaxBroken(Finding):
    """More cases broke than `gate.max_broken` allows."""

    code = "over-max-broken"
    severity = "block"

    ids: list[str]
    limit: int

    def sentence(self) -> str:
        allowed = self.limit or "none"
        return f"{counted(len(self.ids))} broke, and `gate.max_broken` allows {allowed}: {name_list(self.ids)}."


class NoCasePasses(Finding):
    """The last cases that passed have broken."""

    code = "no-case-passes"
    severity = "block"

    broke: int

    def sentence(self) -> str:
        return f"No case passes any more: this change broke the last {counted(self.broke)} that passed."


class OverLimit(Finding):
    """Cost or latency is over its `max`."""

    code = "over-limit"
    severity: ClassVar[Severity] = "block"

    measure: MeasureName
    value: float
    limit: float

    def sentence(self) -> str:
        return f"{self._excess()}."

    def _excess(self) -> str:
        value = measure_text(self.measure, self.value)
        return f"{TITLES[self.measure]} is {value}, over its limit of {measure_text(self.measure, self.limit)}"


class StillOverLimit(OverLimit):
    """Cost or latency is over a `max` that the baseline was over too."""

    code = "still-over-limit"
    severity = "warning"

    def sentence(self) -> str:
        return f"{self._excess()}, which the baseline was over too."


class MeasureRose(Finding):
    """Cost or latency rose by more than its `max_increase`."""

    code = "measure-rose"
    severity = "block"

    measure: MeasureName
    baseline: float
    candidate: float
    allowed: float

    def sentence(self) -> str:
        return (
            f"{TITLES[self.measure]} rose from {measure_text(self.measure, self.baseline)} to "
            f"{measure_text(self.measure, self.candidate)}, more than the {percent(self.allowed)} allowed."
        )


class RiseUnchecked(Finding):
    """The target changed, and the baseline lacks the figure that its own `max_increase` limits."""

    code = "rise-unchecked"
    severity = "block"

    measure: MeasureName

    def sentence(self) -> str:
        return (
            f"{TITLES[self.measure]} is unknown for the baseline, so this change could exceed `max_increase` unseen. "
            "Record a baseline that has the figure."
        )


class RiseLimitStarts(Finding):
    """The baseline lacks a figure, but its `max_increase` is new or the target is the same."""

    code = "rise-limit-starts"
    severity = "note"

    measure: MeasureName

    def sentence(self) -> str:
        return f"{TITLES[self.measure]} is unknown for the baseline, so `max_increase` applies from the next change."


class MeasureMissing(Finding):
    """A limit is set on a figure that the target does not report."""

    code = "measure-missing"
    severity = "error"

    measure: MeasureName

    def sentence(self) -> str:
        return (
            f"`gate.{self.measure}` sets a limit, but the target reports no such figure. "
            "Give a model its `price`, or an app its `cost` path, or remove the limit."
        )


class LimitRemoved(Finding):
    """The change removes a limit together with its figure."""

    code = "limit-removed"
    severity = "block"

    measure: MeasureName

    def sentence(self) -> str:
        return f"This change removes the limit `gate.{self.measure}`, and the target no longer reports that figure."
