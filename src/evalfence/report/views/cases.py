"""One case on both sides, as every report words it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from evalfence.records.conversation import title_at
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Trial
from evalfence.report.document import Block, CaseBlock, Cases, Field, Name, Paragraph, Text
from evalfence.report.text import quotes_told_apart
from evalfence.report.views.answer import NO_OUTPUT, OUTPUT, exchanges
from evalfence.report.views.request import brief_request, request_fields, turns_left_out, without_script

_REASON_CHARACTERS = 500
_NO_TEST_OUTPUT = ("passed", "failed", NO_OUTPUT.value)
_BRIEF_TURNS = 3
_REASON_LETTERS = "ABC"  # one for each shared reason that is said once


class CaseView(Struct, frozen=True, dict=True):
    before: CaseRun | None
    after: CaseRun
    fixed: bool = False
    past: str | None = None  # as in `Moved`
    edit: Literal["added", "edited"] | None = None  # what the change did to the case itself

    @property
    def passed(self) -> str:
        return " → ".join(passes(side.scores()) for side in (self.before, self.after) if side)

    @property
    def trials(self) -> tuple[Trial | None, Trial]:
        """The trial of each side that shows the move most plainly."""
        before = _extreme(self.before, lowest=self.fixed) if self.before else None
        return before, _extreme(self.after, lowest=not self.fixed)

    @cached_property
    def reason(self) -> str:
        """Why the worse side failed."""
        return quotes_told_apart(self._worst_trial.failure_reason())

    @property
    def remarks(self) -> list[str]:
        """What sets this case apart. Every format shows these beside its name."""
        remarks = ["critical"] if self.after.case.critical else []
        if self.edit:
            remarks.append(self.edit)
        if self.past == "flips":
            remarks.append("known to flip")
        elif self.past == "held":
            remarks.append("had never passed" if self.fixed else "had always held")
        return remarks

    def fields(self) -> list[Field]:
        """Gives the request, what was expected and what each side answered."""
        answer = [field for exchange in self._exchanges() for field in exchange]
        return [*request_fields(without_script(self.after.case.inputs)), *answer]

    def brief(self) -> list[Field]:
        """Gives the same where space is short. Of a long script, that is the turns up to the first that failed."""
        turns = self._exchanges()
        end = max(self._first_failed_turn(len(turns)), _BRIEF_TURNS)
        start = end - _BRIEF_TURNS
        answer = [field for turn in turns[start:end] for field in turn if field.changed or not field.is_background]
        request = brief_request(without_script(self.after.case.inputs))
        return [*request, *turns_left_out(start, "earlier"), *answer, *turns_left_out(len(turns) - end, "later")]

    def _exchanges(self) -> list[list[Field]]:
        before, after = self.trials
        old = (before.output or NO_OUTPUT) if before else None
        found = exchanges(self.after.case, old, after.output or NO_OUTPUT, failed=after.score != 1)
        if self.after.origin:  # a test need not report an output
            return [[field for field in found[0] if field.label != OUTPUT or field.text not in _NO_TEST_OUTPUT]]
        return found

    def _first_failed_turn(self, turns: int) -> int:
        failed = [grade.grader for grade in self._worst_trial.grades if grade.counts and grade.score != 1]
        for number in range(1, turns):
            if any(name.endswith(title_at("", number)) for name in failed):
                return number
        return turns

    @property
    def _worst_trial(self) -> Trial:
        worse = self.before if self.fixed and self.before else self.after
        return _extreme(worse, lowest=True)


def case_list(cases: Sequence[CaseView], unfolded: int, with_category: bool, with_text: bool) -> list[Block]:
    """Lists cases. A reason that several of them share is said once, before them."""
    shared = shared_reasons(cases) if with_text else {}
    is_common = list(shared.values()) == [len(cases)]
    letters = dict(zip(shared, _REASON_LETTERS, strict=False))
    blocks: list[Block] = []
    for reason, count in shared.items():
        subject = f"{count:,} of them"
        if is_common:
            subject = "Both" if count == 2 else f"All {count:,}"
        label = "why" if is_common else f"reason {letters[reason]}"
        blocks += [Paragraph(f"{subject} failed for the same reason:"), replace(_why(reason), label=label)]
    listed = []
    for view in _varied_first(cases) if shared else cases:
        case = view.after.case
        tags: list[Text] = [Name(case.category)] if with_category else []
        tags += [*view.remarks, f"passed {view.passed}" if view.after.scores() else "could not be scored"]
        block = CaseBlock(case.id, tags, where=case.where)
        if with_text:
            block.fields = view.brief()
            reason = view.reason
            if reason not in shared:
                block.reason = _why(reason) if reason else None
            elif not is_common:
                tags.append(f"reason {letters[reason]}")
        listed.append(block)
    return [*blocks, Cases(listed, unfolded)]


def shared_reasons(cases: Sequence[CaseView]) -> dict[str, int]:
    """The commonest reasons that more than one case failed for, and how many did."""
    counts = Counter(filter(None, (case.reason for case in cases)))
    return {reason: count for reason, count in counts.most_common(len(_REASON_LETTERS)) if count > 1}


def passes(scores: Sequence[float]) -> str:
    """How many trials passed, as in `2/3`, or the mean of partial scores."""
    if all(score in (0, 1) for score in scores):
        return f"{int(sum(scores))}/{len(scores)}"
    return f"{sum(scores) / len(scores):.2f} over {len(scores)}"


def _varied_first(cases: Sequence[CaseView]) -> list[CaseView]:
    """Moves the cases that only repeat an earlier one's reason to the end, unless they are critical."""
    first = []
    repeats = []
    seen = set()
    for case in cases:
        if case.reason in seen and not case.after.case.critical:
            repeats.append(case)
        else:
            first.append(case)
        seen.add(case.reason)
    return first + repeats


def _why(reason: str) -> Field:
    return Field("why", reason, limit=_REASON_CHARACTERS, keeps_lines=True)


def _extreme(entry: CaseRun, lowest: bool) -> Trial:
    scored = [trial for trial in entry.trials if trial.score is not None] or entry.trials
    pick = min if lowest else max
    return pick(scored, key=lambda trial: trial.score or 0, default=Trial(None))
