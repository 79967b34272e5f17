"""Findings about crashes, and about runs in which no regression could show."""

from evalfence.records.findings import Finding
from evalfence.records.wording import counted, name_list, singular_or_plural


class TooManyCrashes(Finding):
    """Over a fifth of the cases crash on every trial, and the change is not known to be why."""

    code = "too-many-crashes"
    severity = "error"

    crashed: int
    cases: int

    def sentence(self) -> str:
        return (
            f"The target crashed on {self.crashed:,} of {counted(self.cases)}, so a regression there could not be "
            "seen. Fix the cause, or list the cases that are known to crash in `gate.quarantine`."
        )


class MostlySkipped(Finding):
    """More of the team's tests were skipped than were run, and not by this change."""

    code = "mostly-skipped"
    severity = "error"

    skipped: int
    tests: int

    def sentence(self) -> str:
        return (
            f"{self.skipped:,} of {counted(self.tests, 'test')} were skipped, so a regression there could not be seen. "
            "Give them what they lack, such as a key, or leave them out with a filter in the test command."
        )


class NothingPasses(Finding):
    """No case passes, so nothing could get worse."""

    code = "nothing-passes"
    severity = "block"

    cases: int

    def sentence(self) -> str:
        return (
            f"No case passes (0 of {self.cases:,}), so the gate cannot see anything get worse. "
            "Check the target and the graders: `evalfence run --case ID` shows a case in full."
        )


class BaselineCrashed(Finding):
    """The baseline crashed on over a fifth of the cases, and some of those now answer but do not pass."""

    code = "baseline-crashed"
    severity = "block"

    crashed: int
    cases: int
    ids: list[str]

    def sentence(self) -> str:
        count = len(self.ids)
        return (
            f"The baseline crashed on {self.crashed:,} of {counted(self.cases)}, so it cannot show whether this change "
            f"broke the {count:,} of them that now "
            f"{singular_or_plural(count, 'answers and fails', 'answer and fail')}: "
            f"{name_list(self.ids)}."
        )


class Crashes(Finding):
    """The target crashed on some trials, which score 0."""

    code = "crashes"
    severity = "warning"

    ids: list[str]
    always: int  # how many of them gave no answer at all
    cases: int

    def sentence(self) -> str:
        count = len(self.ids)
        if self.always == count:
            how_often = "on every trial"
        elif self.always:
            how_often = f"{self.always:,} of them on every trial"
        else:
            how_often = "on some trials"
        return f"{count:,} of {counted(self.cases)} crashed, {how_often}: {name_list(self.ids)}."


class BaselineCrashes(Finding):
    """The baseline crashed on cases that now get an answer."""

    code = "baseline-crashes"
    severity = "warning"

    ids: list[str]

    def sentence(self) -> str:
        count = len(self.ids)
        return (
            f"The baseline crashed on {counted(count)} that now {singular_or_plural(count, 'gets', 'get')} an answer "
            f"({name_list(self.ids)}). Fixing a crash does not make up for a broken case."
        )
