"""The one view of a verdict that every report is made from. Its text is plain, and not yet escaped."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from evalfence.gate.labels import classification
from evalfence.gate.measures import TITLES, dollars, measure_text, seconds
from evalfence.gate.verdict import Moved, Verdict
from evalfence.records.findings import Finding
from evalfence.records.run import Bill, Run, Spend
from evalfence.records.trials import CaseRun
from evalfence.records.wording import counted, named, percent
from evalfence.report.case_view import CaseView
from evalfence.report.judges import JudgeView, judges
from evalfence.report.row_view import RowView


@dataclass(frozen=True)
class Setting:
    """Where the report is shown, which the verdict does not know."""

    command: str | None = None  # repeats the check
    full_report: str | None = None  # a URL
    accept_with: str | None = None  # how a block is let through
    case_text: bool = True
    report_only: bool = False
    side: str = "This PR"


def spend_text(spend: Spend, noun: str) -> str:
    cost = "cost unknown" if spend.cost is None else dollars(spend.cost)
    return counted(spend.calls, noun) + (f" ({cost})" if spend.calls else "")


def bill_text(bill: Bill) -> str:
    judge = [spend_text(bill.judge, "judge call")] if bill.judge.calls else []
    return ", ".join([spend_text(bill.target, "call"), *judge, seconds(bill.seconds)])


@dataclass
class View:
    verdict: Verdict
    setting: Setting = Setting()

    @property
    def title(self) -> str:
        verdict = self.verdict
        if verdict.accepted_by:
            return f"Accepted by `{verdict.accepted_by}`"
        if verdict.verdict == "block" and self.setting.report_only:
            return "Would be blocked"
        return {"allow": "Allowed", "block": "Blocked", "error": "Could not be evaluated"}[verdict.verdict]

    @property
    def reasons(self) -> list[str]:
        return self._published(self.verdict.deciding())

    @property
    def warnings(self) -> list[str]:
        return self._published(self.verdict.of_severity("warning"))

    def _published(self, findings: list[Finding]) -> list[str]:
        """Without case text a finding is only its sentence, which several may share."""
        if self.setting.case_text:
            return [finding.text() for finding in findings]
        return list(dict.fromkeys(finding.sentence() for finding in findings))

    @property
    def first_run(self) -> bool:
        """There are scores, and no baseline to set them against."""
        return self.overall is not None and self.verdict.baseline is None and self.verdict.overall.baseline is None

    @property
    def side(self) -> str:
        return "Score" if self.first_run else self.setting.side

    @property
    def next_step(self) -> str | None:
        verdict, setting = self.verdict, self.setting
        if verdict.accepted_by:
            return "This would have blocked. It was accepted as intended, so there is nothing more to do."
        if verdict.verdict == "allow":
            return None
        if setting.report_only:
            return "The gate is in report mode, so this does not stop the merge."
        if verdict.verdict == "error":
            return "Nothing was decided. Fix the cause or, if it was temporary, just run the check again."
        return f"Push a fix or, if this is intended, {setting.accept_with}." if setting.accept_with else None

    @cached_property
    def overall(self) -> RowView | None:
        return RowView.of("Overall", self.verdict.overall) if self.verdict.overall.cases else None

    @cached_property
    def categories(self) -> list[RowView]:
        """Those that block, the largest drops, then the lowest scores. A lone one would only repeat the overall row."""
        rows = self.verdict.categories
        if len(rows) == 1 and not any(row.floor or row.blocks != self.verdict.overall.blocks for row in rows.values()):
            return []

        def urgency(name: str) -> tuple[bool, float, float, str]:
            row = rows[name]
            return not row.blocks, round(row.change or 0, 6), round(row.candidate or 0, 6), name

        return [RowView.of(name, rows[name]) for name in sorted(rows, key=urgency)]

    @cached_property
    def graders(self) -> list[RowView]:
        """A lone grader would only repeat the overall row."""
        remarks = {judge.name: f"{judge.trust} judge" for judge in reversed(self.judges)}
        rows = sorted(self.verdict.graders.items(), key=lambda item: not item[1].blocks)
        return [RowView.of(name, row, remarks.get(name, "")) for name, row in rows] if len(rows) > 1 else []

    @cached_property
    def blocking_graders(self) -> list[RowView]:
        """Those that block, and tell more than the overall row does."""
        whole = self.overall
        told = [(whole.baseline, whole.candidate)] if whole and whole.row.blocks else []
        return [row for row in self.graders if row.row.blocks and (row.baseline, row.candidate) not in told]

    @cached_property
    def judges(self) -> list[JudgeView]:
        return judges(self.verdict.candidate)

    @cached_property
    def cases(self) -> dict[str, list[CaseView]]:
        """By kind: broke, failing, flaky and fixed. Those behind a block come first."""
        groups: dict[str, list[CaseView]] = {kind: [] for kind in ("broke", "failing", "flaky", "fixed")}
        blocking = {name for name, row in self.verdict.categories.items() if row.blocks}

        def weight(entry: CaseRun) -> tuple[bool, bool]:
            return not entry.case.critical, entry.case.category not in blocking

        def urgency(moved: Moved) -> tuple[tuple[bool, bool], float, int]:
            return weight(moved.after), moved.change, moved.after.case.line

        for moved in sorted(self.verdict.moved, key=urgency):
            groups[moved.kind].append(CaseView(moved.before, moved.after, fixed=moved.change > 0))
        for entry in sorted(self.verdict.failing, key=weight):
            groups["failing"].append(CaseView(self.verdict.before.get(entry.case.id), entry))
        return groups

    @cached_property
    def foremost(self) -> list[tuple[str, list[CaseView]]]:
        """The cases that a reviewer should read, under their headings."""
        cases = self.cases
        worse = [case for case in cases["flaky"] if not case.fixed] if self.verdict.verdict == "block" else []
        groups = [("Broke", cases["broke"]), ("Failing", cases["failing"])]
        if plain := [(title, group) for title, group in groups if group]:
            return plain
        return [("Less reliable", worse)] if worse else []

    @cached_property
    def weakest(self) -> list[CaseView]:
        """On a first run nothing has moved, so the cases to read are those that do not pass."""
        run = self.verdict.candidate
        entries = run.cases if run and self.first_run and not self.foremost else []
        failing = [entry for entry in entries if entry.score() not in (None, 1)]
        return [CaseView(None, entry) for entry in sorted(failing, key=lambda entry: entry.score() or 0)]

    @cached_property
    def labels(self) -> list[list[str]]:
        """For a classifier: each label, its cases, precision and recall. The lowest recall comes first."""
        now, before = self.verdict.classification, classification(list(self.verdict.before.values()))
        rows = []
        for name, score in sorted(now.labels.items(), key=lambda item: item[1].recall) if now else ():
            sides = [before.labels[name], score] if before and name in before.labels else [score]
            figures = [dict.fromkeys(_share(getattr(side, kind)) for side in sides) for kind in ("precision", "recall")]
            rows.append([name, f"{score.cases:,}", *map(" → ".join, figures)])
        return rows

    @property
    def confusions(self) -> str | None:
        worst = self.verdict.classification.confusions[:5] if self.verdict.classification else []
        listed = ", ".join(f"`{expected}` as `{given}` ({cases:g})" for expected, given, cases in worst)
        return f"Commonest confusions, in cases: {listed}." if worst else None

    @property
    def measures(self) -> list[str]:
        return [
            f"{TITLES[measure.name]} "
            + " → ".join(
                measure_text(measure.name, value)
                for value in (measure.baseline, measure.candidate)
                if value is not None
            )
            for measure in self.verdict.measures
            if measure.candidate is not None and (measure.name == "cost" or measure.candidate >= 0.001)
        ]

    @property
    def changes(self) -> list[str]:
        changes = self.verdict.changes
        groups = (("Added", changes.added), ("Removed", changes.removed), ("Edited", changes.edited))
        listed = [f"{verb} {counted(len(ids))}, not compared: {named(ids, 20)}." for verb, ids in groups if ids]
        return listed + self._published(self.verdict.of_severity("note"))

    @property
    def provenance(self) -> list[str]:
        return list(_provenance(self.verdict.baseline, self.verdict.candidate, self.verdict.bill))


def _share(score: float | None) -> str:
    return "never given" if score is None else percent(score)


def _provenance(baseline: Run | None, candidate: Run | None, bill: Bill) -> Iterator[str]:
    if baseline:
        commit = f" `{baseline.commit[:7]}`," if baseline.commit else ""
        if candidate:
            yield f"Baseline{commit} {_age((candidate.created - baseline.created).total_seconds())}"
        else:
            yield f"Baseline{commit} {baseline.created:%Y-%m-%d}"
    if labels := dict.fromkeys(f"`{run.target.label}`" for run in (baseline, candidate) if run):
        yield " → ".join(labels)
    if bill.seconds or bill.target.calls:
        yield bill_text(bill)


def _age(elapsed: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if elapsed >= length:
            return f"{counted(int(elapsed // length), unit)} old"
    return "just recorded"
