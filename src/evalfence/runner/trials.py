"""Runs cases up to the number of trials that is wanted of each."""

from collections.abc import Awaitable, Iterable, Sequence
from datetime import datetime
from functools import partial
from operator import attrgetter

from msgspec import Struct

from evalfence.clients.secrets import storable
from evalfence.errors import TrialFailed, Unscored
from evalfence.records.conversation import user_turns
from evalfence.records.structs import Unstored, replace
from evalfence.records.trials import Case, CaseRun, Output, Trial
from evalfence.runner.answers import Answer, Answers
from evalfence.runner.calls import Calls
from evalfence.runner.grading import TrialGrader
from evalfence.suite.grading import Grading
from evalfence.targets.base import Target
from evalfence.targets.batch import BatchTarget
from evalfence.targets.conversation import converse

_LONGEST_ERROR = 2000
_NOT_RUN = Trial(None, error="not run")


class _Slot(Struct):
    """The place of one trial among its case's."""

    entry: CaseRun
    index: int
    cached: Answer | None = None


class Runner:
    def __init__(self, grading: Grading, calls: Calls) -> None:
        self._calls = calls
        self._grader = TrialGrader(grading, calls)
        self._answers = Answers(calls.cache)

    def remember_judgements(self, trials: Iterable[Trial]) -> None:
        """Takes the judgements of stored trials, so that they are not asked for again."""
        self._grader.remember(trials)

    async def note_what_functions_read(self) -> None:
        await self._grader.note_what_functions_read()

    def forget_judgements(self) -> None:
        self._calls.judgements.forget()

    async def list_cases(self, target: BatchTarget) -> list[CaseRun] | None:
        """The target's own cases, if it can name them with no call."""
        entries = await target.list_cases(self._calls.services)
        return None if entries is None else self._calls.scrubber.record(entries)

    async def discover(self, target: BatchTarget, among: Sequence[CaseRun] | None, trials: int) -> list[CaseRun]:
        """The target's own cases, found by running them. It keeps the answers for `extend`."""
        return self._calls.scrubber.record(await target.discover(self._calls.services, among, trials))

    async def extend(
        self, stage: str, target: Target, wanted: Iterable[tuple[CaseRun, int]], fresh: bool = False
    ) -> None:
        """Adds trials until each case has its count. `fresh` ones never come from the cache."""
        slots = []
        for entry, count in wanted:
            possible = min(count, entry.trial_limit or count)
            for index in range(len(entry.trials), possible):
                entry.trials.append(_NOT_RUN)
                slots.append(_Slot(entry, index))
        await self._fill(stage, target, slots, fresh)

    async def retry_unanswered(self, stage: str, target: Target, entries: Iterable[CaseRun]) -> None:
        """Runs again the stored trials that an outage left without an answer."""
        slots = []
        for entry in entries:
            for index, trial in enumerate(entry.trials):
                if trial.score is None and trial.output is None:
                    slots.append(_Slot(entry, index))
        await self._fill(stage, target, slots, fresh=False)

    async def regrade(self, stage: str, entries: Iterable[CaseRun]) -> None:
        """Grades stored outputs by each entry's present graders. One that lost a secret keeps the grades it had."""

        async def regrade(job: tuple[_Slot, Output]) -> None:
            slot, stored = job
            asked = slot.entry.trials[slot.index].asked
            slot.entry.trials[slot.index] = await self._grade_reused(slot.entry, stored, asked)

        jobs = []
        for entry in entries:
            for index, trial in enumerate(entry.trials):
                if trial.output and trial.output.gradable:
                    jobs.append((_Slot(entry, index), trial.output))
        await self._calls.each(stage, jobs, regrade)

    async def _fill(self, stage: str, target: Target, slots: list[_Slot], fresh: bool) -> None:
        """Runs a trial for each slot. Every call of a target goes through here."""
        # Beside conversations, a single case gets a session too, so that it never runs between another's turns.
        in_session = any(user_turns(slot.entry.case) for slot in slots)

        async def fill(slot: _Slot) -> None:
            slot.entry.trials[slot.index] = await self._run_trial(target, slot, in_session)

        if not fresh:
            answers = self._answers.find(target, [(slot.entry, slot.index) for slot in slots])
            for slot, answer in zip(slots, answers, strict=True):
                slot.cached = answer
        if target.batched:
            slots.sort(key=lambda slot: slot.index)  # so that a limit on cost is checked before each further start
            target.expect([slot.entry for slot in slots])
        await self._calls.each(stage, slots, fill)

    async def _run_trial(self, target: Target, slot: _Slot, in_session: bool) -> Trial:
        if slot.cached:
            return await self._grade_reused(slot.entry, slot.cached.output, slot.cached.asked)
        call = partial(self._call, target, slot.index)
        try:
            if in_session:
                output = await converse(slot.entry, call, partial(target.lease, self._calls.services))
            else:
                output = await call(slot.entry)
            output = self._scrubbed(output, slot.entry.case)
        except TrialFailed as failure:
            return Trial(0.0, error=self.error_text(failure))
        except Unscored as outage:
            return Trial(None, error=self.error_text(outage))
        if not output.scrubbed:  # the cache may hold no secret, and graders need the real output
            self._answers.put(target, slot.entry, slot.index, output)
        return await self._grader.grade(slot.entry, output, reused=False)

    async def _grade_reused(self, entry: CaseRun, output: Output, asked: datetime | None) -> Trial:
        trial = await self._grader.grade(entry, self._scrubbed(output, entry.case), reused=True)
        trial.asked = asked
        return trial

    def _call(self, target: Target, trial: int, entry: CaseRun) -> Awaitable[Output]:
        services = self._calls.services
        call = partial(target.call, entry, trial, services)
        if target.paid:
            return services.pay(services.bill.target, call, attrgetter("cost"))
        return call()

    def _scrubbed(self, output: Output, case: Case) -> Output:
        """The output, storable and without secrets. A stored one may hold a value that was no secret at the time."""
        if output.scrubbed:
            return output
        scrubbed = self._calls.scrubber.record(output, case)
        if scrubbed is output:
            return output
        original = storable(output)
        if scrubbed == original:
            return original
        return replace(scrubbed, scrubbed=True, original=Unstored(original))

    def error_text(self, error: Exception | str) -> str:
        return self._calls.scrubber.text(str(error))[:_LONGEST_ERROR]


def without_trials(entry: CaseRun) -> CaseRun:
    return replace(entry, trials=[])
