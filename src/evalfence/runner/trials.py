"""Runs cases up to the number of trials that is wanted of each."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from evalfence.errors import TrialFailed, Unscored
from evalfence.records.trials import CaseRun, Output, ToolCall, Trial
from evalfence.runner.cache import trial_key
from evalfence.runner.calls import Calls
from evalfence.runner.marking import Marker
from evalfence.suite.grading import Grading
from evalfence.targets.base import Target

_LONGEST_ERROR = 2000
_NOT_RUN = Trial(None, error="not run")


class Runner:
    def __init__(self, grading: Grading, calls: Calls) -> None:
        self.marker, self._each = Marker(grading, calls), calls.each
        self._services, self._cache, self._scrubber = calls.services, calls.cache, calls.scrubber

    async def extend(
        self, stage: str, target: Target, wanted: Iterable[tuple[CaseRun, int]], fresh: bool = False
    ) -> None:
        """Adds trials until each case has its count. `fresh` ones never come from the cache."""
        jobs = []
        for entry, count in wanted:
            missing = range(len(entry.trials), min(count, entry.trial_limit or count))
            entry.trials += [_NOT_RUN] * len(missing)
            jobs += [(entry, index) for index in missing]
        await self._call_all(stage, target, jobs, fresh)

    async def retry_unanswered(self, stage: str, target: Target, entries: Iterable[CaseRun]) -> None:
        """For stored trials that an outage left without an answer."""
        jobs = [
            (entry, index)
            for entry in entries
            for index, trial in enumerate(entry.trials)
            if trial.score is None and trial.output is None
        ]
        await self._call_all(stage, target, jobs, fresh=False)

    async def regrade(self, stage: str, entries: Iterable[CaseRun]) -> None:
        """Grades stored outputs by each entry's present graders."""

        async def regrade(job: tuple[CaseRun, int, Output]) -> None:
            entry, index, output = job
            entry.trials[index] = await self.marker.mark(entry, output, reused=True)

        jobs = [(e, index, trial.output) for e in entries for index, trial in enumerate(e.trials) if trial.output]
        await self._each(stage, jobs, regrade)

    async def _call_all(self, stage: str, target: Target, jobs: list[tuple[CaseRun, int]], fresh: bool) -> None:
        async def run(job: tuple[CaseRun, int]) -> None:
            entry, index = job
            entry.trials[index] = await self._trial(target, entry, index, fresh)

        await self._each(stage, jobs, run)

    async def _trial(self, target: Target, entry: CaseRun, index: int, fresh: bool) -> Trial:
        key = trial_key(entry, index)
        if key and not fresh and (output := self._cache.get(key, Output)):
            return await self.marker.mark(entry, output, reused=True)
        try:
            output = self._scrubbed(await self._call(target, entry, index))
        except TrialFailed as failure:
            return Trial(0.0, error=self._scrubber.text(str(failure))[:_LONGEST_ERROR])
        except Unscored as outage:
            return Trial(None, error=self._scrubber.text(str(outage))[:_LONGEST_ERROR])
        if key:
            self._cache.put(key, output)
        return await self.marker.mark(entry, output, reused=False)

    async def _call(self, target: Target, entry: CaseRun, index: int) -> Output:
        services, call = self._services, partial(target.call, entry, index, self._services)
        return await (services.pay(services.bill.target, call, lambda output: output.cost) if target.paid else call())

    def _scrubbed(self, output: Output) -> Output:
        scrub = self._scrubber.value
        output.value = scrub(output.value)
        output.reasoning = scrub(output.reasoning)
        output.model = scrub(output.model)
        output.recorded = tuple(replace(grade, reason=scrub(grade.reason)) for grade in output.recorded)
        if output.tool_calls:
            output.tool_calls = tuple(ToolCall(scrub(call.name), scrub(call.arguments)) for call in output.tool_calls)
        return output


def without_trials(entry: CaseRun) -> CaseRun:
    return replace(entry, trials=[])
