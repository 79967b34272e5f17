"""What a check has to tell a reviewer, as data."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal

Severity = Literal["error", "block", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """Each kind of finding is a subclass whose fields are its figures: counts, scores, and names from the config.

    Text that may quote a case, an output, the user's code or a server goes in `detail`, which reports can withhold.
    """

    code: ClassVar[str]  # stable: it stands in the JSON report and in the commit status
    severity: ClassVar[Severity]

    detail: str = field(default="", kw_only=True)

    def sentence(self) -> str:
        """Says it from the figures alone. Names stand between backticks."""
        raise NotImplementedError

    def text(self) -> str:
        """The sentence with its private detail."""
        if self.detail:
            return f"{self.sentence()} Cause: {self.detail}"
        return self.sentence()

    def figures(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "detail"}


@dataclass(frozen=True)
class Stopped(Finding):
    """An error ended the run. Its message may quote anything, so all of it is detail."""

    code = "stopped"
    severity = "error"

    def sentence(self) -> str:
        return "The run stopped before it reached a verdict."

    def text(self) -> str:
        return self.detail
