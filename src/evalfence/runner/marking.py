"""An output to a scored trial."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from evalfence.clients.models.pacing import finishing
from evalfence.records.trials import Case, CaseRun, Grade, Output, Trial
from evalfence.runner.calls import Calls
from evalfence.suite.grading import Grading

_LONGEST_REASON = 4000


class Marker:
    def __init__(self, grading: Grading, calls: Calls) -> None:
        self._grading = grading
        self._services, self._cache, self._scrubber = calls.services, calls.cache, calls.scrubber
        self._judged: dict[str, Grade | asyncio.Task[Grade]] = {}
        self._orders: dict[tuple[str, ...], list[tuple[str, bool]]] = {}

    def remember(self, trials: Iterable[Trial]) -> None:
        """Stored judgements are not asked for again."""
        grades = (grade for trial in trials for grade in trial.grades)
        self._judged |= {grade.judged_by: grade for grade in grades if grade.judged_by and grade.score is not None}

    async def mark(self, entry: CaseRun, output: Output, reused: bool) -> Trial:
        grades: list[Grade] = []
        failed_in_code = False
        for key, calls_a_model in self._order(entry.graders):
            if not calls_a_model:
                grades.append(await self._grade(key, output, entry.case))
                failed_in_code |= grades[-1].score == 0
            elif not failed_in_code:
                grades.append(await self._judge(key, output, entry.case))
        return Trial(_lowest(grades), output, grades=tuple(grades), reused=reused)

    def _order(self, keys: tuple[str, ...]) -> list[tuple[str, bool]]:
        if keys not in self._orders:
            kinds = [(key, self._grading.graders[key].calls_a_model) for key in keys]
            self._orders[keys] = sorted(kinds, key=lambda kind: kind[1])
        return self._orders[keys]

    async def _grade(self, key: str, output: Output, case: Case) -> Grade:
        grade = await self._grading.graders[key].grade(output, case, self._services)
        grade.reason = self._scrubber.text(grade.reason)[:_LONGEST_REASON]
        grade.counts = self._grading.infos[key].counts
        return grade

    async def _judge(self, key: str, output: Output, case: Case) -> Grade:
        call = self._grading.graders[key].call_key(output, case) or ""
        known = self._judged.get(call) or self._cache.get(call, Grade)
        if known is None:  # trials that gave the same output wait for one call
            known = self._judged[call] = asyncio.create_task(self._ask(key, output, case, call))
        grade = known if isinstance(known, Grade) else await known
        info = self._grading.infos[key]
        return replace(grade, grader=info.name, counts=info.counts)

    async def _ask(self, key: str, output: Output, case: Case, call: str) -> Grade:
        finishing.set(True)  # for this task alone
        grade = await self._grade(key, output, case)
        if grade.score is None:
            del self._judged[call]
        else:
            grade.judged_by, self._judged[call] = call, grade
            self._cache.put(call, grade)
        return grade


def _lowest(grades: list[Grade]) -> float | None:
    """A 0 stands even beside an unscored grade, which could not have been lower."""
    scores = [grade.score for grade in grades if grade.counts]
    known = [score for score in scores if score is not None]
    return min(known) if known and (len(known) == len(scores) or 0 in known) else None
