"""What a check has to tell a reviewer, as data."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, dataclass_transform, get_args

from msgspec import Struct
from msgspec.structs import asdict

# The weightiest first. "allow" is the reason for an allow, and "note" tells of a change to the eval itself.
Severity = Literal["error", "block", "allow", "warning", "note"]


@dataclass_transform(frozen_default=True)  # so that mypy knows that each subclass is frozen too
class Finding(Struct, frozen=True, kw_only=True):
    """Each kind of finding is a subclass whose fields are its figures: counts, scores, and names from the config.

    Text that may quote a case, an output, the user's code or a server goes in `detail`, which reports can withhold.
    """

    code: ClassVar[str]  # stable: it stands in the JSON report
    severity: ClassVar[Severity]

    detail: str = ""

    def sentence(self) -> str:
        """Says it from the figures alone. Names stand between backticks."""
        raise NotImplementedError

    def text(self) -> str:
        """The sentence with its private detail."""
        if self.detail:
            return f"{self.sentence()} Cause: {self.detail}"
        return self.sentence()

    def figures(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "detail"}


class Quoted(Finding):
    """A finding whose whole message is private. Its sentence only stands in where that is withheld."""

    def text(self) -> str:
        return self.detail


class Stopped(Quoted):
    """An error ended the run."""

    code = "stopped"
    severity = "error"

    def sentence(self) -> str:
        return "The run stopped with an error that may quote a case. The JSON report has it."


class Unfinished(Finding):
    """The command that was to write the report failed, was stopped or is still running."""

    code = "unfinished"
    severity = "error"

    def sentence(self) -> str:
        return "The command that was to write this report has not finished. Its own output says why."


def weightiest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts by severity, and keeps the order within each."""
    order = get_args(Severity)
    return sorted(findings, key=lambda finding: order.index(finding.severity))


def any_blocks(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "block" for finding in findings)
