"""Turns an error that ends a run into the finding that reports it."""

from evalfence.errors import BrokenSystem, CannotEvaluate, ConfigError, EvalfenceError, MissingKey, NotApart, OverBudget
from evalfence.pipeline.findings import BaseNotApart
from evalfence.records.findings import Finding, Quoted, Stopped


class UnusableRun(CannotEvaluate):
    """A finished run cannot be a baseline, for the reason that its finding gives."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.text())
        self.finding = finding


class CrashedRun(UnusableRun, BrokenSystem):
    """A finished run holds nothing but the target's own failures."""


class BadConfig(Quoted):
    """The config, or a file that it names, is wrong."""

    code = "bad-config"
    severity = "error"

    def sentence(self) -> str:
        return (
            "The config, or a file that it names, is wrong. "
            "The error may quote a case, so it is shown only in the JSON report."
        )


class KeyMissing(Finding):
    """A call needs a credential that the environment lacks."""

    code = "key-missing"
    severity = "error"

    message: str

    def sentence(self) -> str:
        return self.message


class BudgetReached(Finding):
    """The run reached its limit on cost or time, or a cost that is limited is unknown."""

    code = "budget-reached"
    severity = "error"

    message: str

    def sentence(self) -> str:
        return self.message


class NotRecorded(Finding):
    """The run is mostly unscored, crashes too often or passes nothing, so it cannot be a baseline."""

    code = "not-recorded"
    severity = "error"

    message: str

    def sentence(self) -> str:
        return self.message


def stopped_by(error: EvalfenceError) -> Finding:
    """The finding for an error. Its message is private, unless errors of its kind never quote a case."""
    if isinstance(error, MissingKey):
        return KeyMissing(str(error))
    if isinstance(error, NotApart):
        return BaseNotApart(str(error))
    if isinstance(error, OverBudget):
        return BudgetReached(str(error))
    if isinstance(error, UnusableRun):
        return NotRecorded(error.finding.sentence(), detail=error.finding.detail)
    if isinstance(error, ConfigError):
        return BadConfig(detail=str(error))
    return Stopped(detail=str(error))
