"""What every report says of a verdict: its title, reasons and next step, and the cases that matter."""

from functools import cached_property
from typing import Literal, Self

from msgspec import Struct

from evalfence.gate.verdict import Moved, Row, Verdict
from evalfence.records.findings import Finding
from evalfence.records.names import fold
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun
from evalfence.records.wording import counted
from evalfence.report.document import Tone
from evalfence.report.views.cases import CaseView


class Setting(Struct, frozen=True):
    """Where the report is shown, which the verdict does not know."""

    command: str | None = None  # repeats the check
    full_report: str | None = None  # a URL
    accept_with: str | None = None  # how a block is let through
    case_text: bool = True
    report_only: bool = False
    side: str = "This PR"
    cases_in_full: int | None = None  # on the page; the rest have just a name and a score
    cases_listed: int | None = None  # on the page, in either way

    def for_last_result(self) -> Self:
        """The setting of the page that every command keeps, and pays for, whether or not anyone opens it."""
        return replace(self, cases_in_full=100, cases_listed=500)


class View(Struct, dict=True):
    verdict: Verdict
    setting: Setting = Setting()

    @property
    def tone(self) -> Tone:
        if self.verdict.accepted_by:
            return "accepted"
        if self.verdict.verdict == "allow" and self.verdict.broken:
            return "caution"
        return self.verdict.verdict

    @property
    def title(self) -> str:
        match self.tone:
            case "accepted":
                return f"Accepted by `{self.verdict.accepted_by}`"
            case "caution":
                return f"Allowed, but {counted(self.verdict.broken)} broke"
            case "block":
                return "Would be blocked" if self.setting.report_only else "Blocked"
            case "error":
                return "Could not be evaluated"
        return "Allowed, as a first run" if self.first_run else "Allowed"

    @property
    def reasons(self) -> list[str]:
        return self._published(self.verdict.deciding())

    @property
    def warnings(self) -> list[str]:
        return self._published(self.verdict.of_severity("warning"))

    @property
    def notes(self) -> list[str]:
        return self._published(self.verdict.of_severity("note"))

    def _published(self, findings: list[Finding]) -> list[str]:
        """Words the findings. Without case text each is only its sentence, which several may share."""
        if self.setting.case_text:
            return [finding.text() for finding in findings]
        return list(dict.fromkeys(finding.sentence() for finding in findings))

    @property
    def next_step(self) -> str | None:
        match self.tone:
            case "accepted":
                return "This would have blocked. It was accepted as intended, so there is nothing more to do."
            case "caution":
                return "This is not enough to block the change. Read what broke before you merge."
            case "allow":
                return None
        if self.setting.report_only:
            return "The gate is in report mode, so this does not stop the merge."
        if self.tone == "error":
            return "Nothing was decided. Fix the cause or, if it was temporary, just run the check again."
        if not self.setting.accept_with:
            return None
        if {finding.code for finding in self.verdict.deciding()} == {"base-unusable"}:
            return f"To go ahead with no comparison, {self.setting.accept_with}."
        return f"Push a fix or, if this is intended, {self.setting.accept_with}."

    @property
    def first_run(self) -> bool:
        """There are scores, and no baseline to set them against."""
        overall = self.verdict.overall
        return overall.cases > 0 and overall.baseline is None and self.verdict.baseline is None

    @property
    def side(self) -> str:
        return "Score" if self.first_run else self.setting.side

    @property
    def categories(self) -> dict[str, Row]:
        """The categories to show. A lone one is left out where it would only repeat the overall row."""
        rows = self.verdict.categories
        if len(rows) == 1:
            [row] = rows.values()
            if not row.floor and row.blocks == self.verdict.overall.blocks:
                return {}
        return rows

    @property
    def graders(self) -> dict[str, Row]:
        """The graders to show. A lone one would only repeat the overall row."""
        return self.verdict.graders if len(self.verdict.graders) > 1 else {}

    @cached_property
    def cases(self) -> dict[str, list[CaseView]]:
        """The cases by kind: broke, failing, flaky and fixed. Those behind a block come first."""
        groups: dict[str, list[CaseView]] = {kind: [] for kind in ("broke", "failing", "flaky", "fixed")}
        blocking = {name for name, row in self.verdict.categories.items() if row.blocks}
        blocking_tags = {name for name, row in self.verdict.tags.items() if row.blocks}

        def weight(entry: CaseRun) -> tuple[bool, bool]:
            case = entry.case
            is_behind_block = case.category in blocking or any(fold(tag) in blocking_tags for tag in case.tags)
            return not case.critical, not is_behind_block

        def urgency(moved: Moved) -> tuple[tuple[bool, bool], float, int]:
            return weight(moved.after), moved.change, moved.after.case.line

        for moved in sorted(self.verdict.moved, key=urgency):
            groups[moved.kind].append(CaseView(moved.before, moved.after, moved.change > 0, moved.past))
        groups["failing"] = [self.case(entry) for entry in sorted(self.verdict.failing, key=weight)]
        return groups

    def case(self, entry: CaseRun) -> CaseView:
        """One of the run's cases that did not move."""
        return CaseView(self.verdict.before.get(entry.case.id), entry, edit=self._edits.get(entry.case.id))

    @cached_property
    def _edits(self) -> dict[str, Literal["added", "edited"]]:
        edits: dict[str, Literal["added", "edited"]] = dict.fromkeys(self.verdict.changes.added, "added")
        for case_id in self.verdict.changes.edited:
            edits[case_id] = "edited"
        return edits

    @cached_property
    def foremost(self) -> list[tuple[str, list[CaseView]]]:
        """The cases that a reviewer should read, under their headings."""
        groups = {"Broke": self.cases["broke"], "Failing": self.cases["failing"]}
        if self.verdict.verdict == "block" and not any(groups.values()):
            groups["Less reliable"] = [case for case in self.cases["flaky"] if not case.fixed]
        return [(title, cases) for title, cases in groups.items() if cases]

    @property
    def not_passing(self) -> list[CaseView]:
        """Every case that does not pass: the critical ones first, then from the lowest score up."""
        entries = self.verdict.candidate.cases if self.verdict.candidate else []
        failing = [entry for entry in entries if entry.score() != 1]
        failing.sort(key=lambda entry: (not entry.case.critical, not entry.scores(), entry.score() or 0))
        return [self.case(entry) for entry in failing]
