"""Findings about the suite's files, the baseline and the provider."""

from evalfence.records.findings import Finding, Quoted
from evalfence.records.wording import counted, name_list, percent


class SuiteWarning(Quoted):
    """Loading the suite gave a warning."""

    code = "suite-warning"
    severity = "warning"

    def sentence(self) -> str:
        return "Loading the suite gave a warning. It may quote a case, so it is shown only in the JSON report."


def suite_warnings(texts: list[str]) -> list[Finding]:
    return [SuiteWarning(detail=text) for text in texts]


class GradedDifferently(Finding):
    """Two stored runs have different graders, so `compare` cannot compare them."""

    code = "graded-differently"
    severity = "error"

    graders: list[str]

    def sentence(self) -> str:
        return (
            f"The runs were graded differently ({name_list(self.graders)}), so their scores cannot be compared. "
            "Use `evalfence check --baseline`, which grades both sides alike."
        )


class SameAsBase(Finding):
    """Nothing that the suite depends on differs from the base commit."""

    code = "same-as-base"
    severity = "warning"

    commit: str

    def sentence(self) -> str:
        return (
            f"Nothing that the suite depends on differs from `{self.commit[:7]}`, so there is no change to judge. "
            "Name another commit with --base."
        )


class NewSuite(Finding):
    """The base has no such suite."""

    code = "new-suite"
    severity = "warning"

    def sentence(self) -> str:
        return (
            "The base does not have this suite yet, so there is nothing to compare with. "
            "Later changes will be compared with this one."
        )


class SuiteRenamed(Finding):
    """The change renames the suite."""

    code = "suite-renamed"
    severity = "block"

    old: str
    new: str

    def sentence(self) -> str:
        return (
            f"This change renames the suite `{self.old}` to `{self.new}`, so its baselines and history start again "
            "under the new name."
        )


class BaseUnusable(Finding):
    """The base has no baseline, and cannot be evaluated."""

    code = "base-unusable"
    severity = "block"

    why: str  # completes the sentence, and quotes nothing but names from the config

    def sentence(self) -> str:
        return f"Only floors, limits and critical cases were checked, since the base has no baseline and {self.why}"


class BaseStopped(Finding):
    """An error ended the base's evaluation."""

    code = "base-stopped"
    severity = "error"

    why: str  # the sentence of that error's own finding

    def sentence(self) -> str:
        return f"The base could not be evaluated. {self.why}"

    def text(self) -> str:
        return f"The base could not be evaluated. {self.detail}"


class BaseNotApart(Finding):
    """The base would run the change's code, through an install or a running service."""

    code = "base-not-apart"
    severity = "error"

    message: str

    def sentence(self) -> str:
        return self.message


class ControlFailed(Finding):
    """Cases that seem fixed fail in the base's checkout with the change's own source too."""

    code = "control-failed"
    severity = "error"

    ids: list[str]

    def sentence(self) -> str:
        return (
            f"The base's checkout lacks something that the app needs: this change's own code fails there on "
            f"{counted(len(self.ids))} that it passes here ({name_list(self.ids)}). "
            "Give the target a `setup` command that provides it, or compare with a recorded baseline."
        )


class ProviderDrifted(Finding):
    """The baseline's own requests now score lower, so it was recorded afresh."""

    code = "provider-drifted"
    severity = "warning"

    stored: float
    fresh: float
    cases: int

    def sentence(self) -> str:
        return (
            f"The provider has drifted: when sent again, the baseline's own requests score {percent(self.fresh)} on "
            f"{counted(self.cases)}, where they scored {percent(self.stored)}. This change was compared with that "
            "fresh baseline."
        )


class DriftUnchecked(Finding):
    """The baseline's requests could not be sent again to check for drift."""

    code = "drift-unchecked"
    severity = "warning"

    def sentence(self) -> str:
        return "The baseline's requests could not be sent again, so drift at the provider could not be ruled out."
