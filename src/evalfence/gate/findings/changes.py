"""Findings about what a change did to the eval itself: its cases, graders and gate."""

from evalfence.gate.findings.scores import SliceFinding
from evalfence.records.findings import Finding
from evalfence.records.parts import PART_NAMES, Part
from evalfence.records.wording import counted, name_list, percent, singular_or_plural


class GateLoosened(Finding):
    """The change loosens `gate` settings, and the baseline's were applied."""

    code = "gate-loosened"
    severity = "warning"

    applied: dict[str, float]

    def sentence(self) -> str:
        settings = ", ".join(f"`{name}: {value:g}`" for name, value in self.applied.items())
        return (
            "This change loosens the gate, which takes effect once it is merged. "
            f"This check used the base's settings: {settings}."
        )


class NoSharedCases(Finding):
    """No case is the same on both sides."""

    code = "no-shared-cases"
    severity = "block"

    def sentence(self) -> str:
        return "No case is the same as in the baseline, so nothing could be compared."


class FewSharedCases(Finding):
    """Fewer than half of the baseline's cases are unchanged."""

    code = "few-shared-cases"
    severity = "warning"

    kept: int
    cases: int

    def sentence(self) -> str:
        return f"This change removes or edits most of the eval: it keeps {self.kept:,} of {counted(self.cases)}."


class CategoriesRemoved(Finding):
    """The change removes whole categories."""

    code = "categories-removed"
    severity = "block"

    categories: list[str]

    def sentence(self) -> str:
        noun = singular_or_plural(len(self.categories), "category", "categories")
        return f"This change removes the {noun} {name_list(self.categories)}."


class CriticalRemoved(Finding):
    """The change removes critical cases, or their mark."""

    code = "critical-removed"
    severity = "block"

    ids: list[str]

    def sentence(self) -> str:
        return f"This change removes {counted(len(self.ids), 'critical case')}: {name_list(self.ids)}."


class CriticalEdited(Finding):
    """The change edits both the target and critical cases."""

    code = "critical-edited"
    severity = "block"

    ids: list[str]

    def sentence(self) -> str:
        return (
            f"The target changed together with {counted(len(self.ids), 'critical case')}, so the edit could hide a "
            f"regression: {name_list(self.ids)}."
        )


class PassingQuarantined(Finding):
    """The change quarantines cases that pass reliably in the baseline."""

    code = "passing-quarantined"
    severity = "block"

    ids: list[str]

    def sentence(self) -> str:
        return f"This change quarantines {counted(len(self.ids), 'passing case')}: {name_list(self.ids)}."


class Quarantined(Finding):
    """Cases are in quarantine, so they were run but cannot block."""

    code = "quarantined"
    severity = "note"

    ids: list[str]
    score: float | None

    def sentence(self) -> str:
        score = "" if self.score is None else f", with a score of {percent(self.score)}"
        return (
            f"In quarantine and left out of the verdict{score}: {counted(len(self.ids))} ({name_list(self.ids, 20)})."
        )


class RemovalHidesDrop(Finding):
    """Enough passing cases were removed, or edited together with the target, to hide a regression."""

    code = "removal-hides-drop"
    severity = "block"

    ids: list[str]
    in_part: bool = False  # some passed only on a grader or a field

    def sentence(self) -> str:
        count = len(self.ids)
        cases = counted(count, "passing case")
        if self.in_part:
            cases = f"{counted(count)} that passed on some grader or field"
        return (
            f"{cases} {singular_or_plural(count, 'was', 'were')} removed or edited ({name_list(self.ids)}), which "
            f"could hide a regression: had {singular_or_plural(count, 'it', 'they')} broken instead, that would block."
        )


class TestsEdited(Finding):
    """The change edits tests of the team's own suite, or code that they use, so they may now demand less."""

    code = "tests-edited"
    severity = "warning"

    ids: list[str]

    def sentence(self) -> str:
        count = len(self.ids)
        return (
            f"{counted(count, 'test')} {singular_or_plural(count, 'was', 'were')} edited ({name_list(self.ids)}), "
            "so the two sides were not held to the same checks there."
        )


class GradersRemoved(Finding):
    """The change removes graders, and none takes their place."""

    code = "graders-removed"
    severity = "block"

    graders: list[str]
    cases: int

    def sentence(self) -> str:
        noun = singular_or_plural(len(self.graders), "grader", "graders")
        return f"This change removes the {noun} {name_list(self.graders)} from {counted(self.cases)}."


class ScorersChanged(Finding):
    """The change edits or removes an Inspect scorer whose recorded scores the gate relies on."""

    code = "scorers-changed"
    severity = "block"

    scorers: list[str]

    def sentence(self) -> str:
        noun = singular_or_plural(len(self.scorers), "scorer", "scorers")
        return (
            f"This change edits or removes the {noun} {name_list(self.scorers)}, "
            "so the two sides were not scored in the same way."
        )


class GradersMadeAdvisory(Finding):
    """The change makes graders advisory that counted in the baseline."""

    code = "graders-made-advisory"
    severity = "block"

    graders: list[str]

    def sentence(self) -> str:
        noun = singular_or_plural(len(self.graders), "grader", "graders")
        they = singular_or_plural(len(self.graders), "it", "they")
        return f"This change makes the {noun} {name_list(self.graders)} advisory, so {they} can no longer block."


class TrustLowered(Finding):
    """The change lowers the trust of judges."""

    code = "trust-lowered"
    severity = "block"

    judges: list[tuple[str, str, str]]  # name, old trust, new trust

    def sentence(self) -> str:
        listed = ", ".join(f"`{name}` from {old} to {new}" for name, old, new in self.judges)
        return (
            f"This change lowers the trust of the {singular_or_plural(len(self.judges), 'judge', 'judges')} {listed}."
        )


class GradersLoosened(SliceFinding):
    """The new graders score the baseline's own outputs higher by more than noise."""

    code = "graders-loosened"
    severity = "block"

    stored: float
    regraded: float
    cases: int

    def wording(self) -> str:
        return (
            f"The graders were loosened: the baseline's own outputs rise from {percent(self.stored)} to "
            f"{percent(self.regraded)} {self.location()} ({counted(self.cases)})."
        )


class BaseGradersBlock(Finding):
    """The target and its graders both changed, and by the base's graders the change would block."""

    code = "base-graders-block"
    severity = "block"

    baseline: float
    candidate: float
    cases: int
    broke: int

    def sentence(self) -> str:
        broke = f", and {self.broke:,} broke" if self.broke else ""
        return (
            "The target changed together with its graders, and the base's graders would block it: with those, the "
            f"score went from {percent(self.baseline)} to {percent(self.candidate)} on {counted(self.cases)}{broke}."
        )


class BaseGradersUnavailable(Finding):
    """The target and its graders both changed, and the base's graders could not grade the new outputs."""

    code = "base-graders-unavailable"
    severity = "block"

    def sentence(self) -> str:
        return (
            "The target changed together with its graders, and the base's graders could not grade the new outputs, "
            "so a weaker grader could be hiding a regression. Change the two in separate pull requests."
        )


class GradersChanged(Finding):
    """Graders are new or changed, and graded both sides."""

    code = "graders-changed"
    severity = "note"

    graders: list[str]

    def sentence(self) -> str:
        return f"New or changed graders, which also graded the baseline: {name_list(self.graders)}."


class GradersStricter(Finding):
    """The new graders score some of the baseline's outputs lower."""

    code = "graders-stricter"
    severity = "note"

    def sentence(self) -> str:
        return "The new graders are stricter, so they score some of the baseline's outputs lower than before."


class StoredScoresKept(Finding):
    """The new graders cannot read some of the baseline's outputs, which keep their scores."""

    code = "stored-scores-kept"
    severity = "note"

    cases: int

    def sentence(self) -> str:
        return (
            f"The new graders cannot read the baseline's outputs on {counted(self.cases)}, so the baseline keeps its "
            "stored scores there."
        )


class GradersNotCompared(Finding):
    """Graders read a part of the reply that the baseline does not hold, so they are left out of the comparison."""

    code = "graders-not-compared"
    severity = "warning"

    graders: list[str]
    parts: list[Part]

    def sentence(self) -> str:
        lacking = " or ".join(PART_NAMES[part] for part in self.parts)
        return (
            f"The baseline holds no {lacking}, so {name_list(self.graders)} could not be compared with it. "
            "The next baseline will hold what is missing."
        )


class CasesRenamed(Finding):
    """Cases have a new id, and were matched by their content."""

    code = "cases-renamed"
    severity = "note"

    ids: list[str]

    def sentence(self) -> str:
        return f"{counted(len(self.ids))} matched by content under a new id: {name_list(self.ids)}."


class CasesRecategorized(Finding):
    """Cases moved to another category."""

    code = "cases-recategorized"
    severity = "note"

    cases: int
    old: str
    new: str

    def sentence(self) -> str:
        return f"{counted(self.cases)} moved from the category `{self.old}` to `{self.new}`."
