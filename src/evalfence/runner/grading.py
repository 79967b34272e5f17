"""Grades an output by each of its case's graders, which makes it a scored trial."""

from collections.abc import Iterable
from contextlib import suppress

from evalfence.clients.models.pacing import finishing
from evalfence.errors import TrialFailed, Unscored
from evalfence.graders.base import ModelGrader, TrialView
from evalfence.graders.function import FunctionGrader
from evalfence.graders.grade import grade_output
from evalfence.records.conversation import title_at, trial_at, turn_number
from evalfence.records.parts import PART_NAMES
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Grade, Output, Trial, lowest_score
from evalfence.runner.calls import Calls
from evalfence.runner.judgements import LONGEST_REASON
from evalfence.suite.grading import Grading

_SECRET_DECIDED = "the grade turns on a secret in the output, which is shown as ***"


class TrialGrader:
    def __init__(self, grading: Grading, calls: Calls) -> None:
        self._grading = grading
        self._calls = calls
        self._model_graders = {
            key: grader for key, grader in grading.graders.items() if isinstance(grader, ModelGrader)
        }

    def remember(self, trials: Iterable[Trial]) -> None:
        """Takes the judgements of stored trials, so that they are not asked for again."""
        for trial in trials:
            for grade in trial.grades:
                if grade.judged_by and grade.score is not None:
                    self._calls.judgements.remember(grade.judged_by, grade)

    async def note_what_functions_read(self) -> None:
        """Notes that a function which takes `result` may read any part of a reply. Only its worker can tell."""
        for key, grader in self._grading.graders.items():
            if not isinstance(grader, FunctionGrader):
                continue
            caller = self._calls.services.callers.of(grader.loaded, is_grader=True)
            with suppress(TrialFailed, Unscored):  # each grade will report it
                if (await caller.load(grader.loaded)).takes_result:
                    self._grading.infos[key].parts = tuple(PART_NAMES)

    async def grade(self, entry: CaseRun, output: Output, reused: bool) -> Trial:
        """Runs the code graders, and then those that call a model, unless their `skip_if_failed` has failed."""
        grades = []
        for key in entry.graders:
            if key not in self._model_graders:
                grades.append(await self._grade_by_code(key, *self._turn_for(key, entry, output)))
        failed = [grade.grader for grade in grades if grade.counts and grade.score == 0]
        for key in entry.graders:
            if key in self._model_graders and not _is_skipped(self._model_graders[key], entry, failed):
                grades.append(await self._grade_by_model(key, *self._turn_for(key, entry, output)))
        return Trial(lowest_score(grades), output, grades=tuple(grades), reused=reused)

    def _turn_for(self, key: str, entry: CaseRun, output: Output) -> tuple[CaseRun, Output]:
        return trial_at(entry, output, self._grading.graders[key].turn)

    async def _grade_by(self, key: str, entry: CaseRun, output: Output) -> Grade:
        grade = await grade_output(self._grading.graders[key], entry.case, output, self._calls.services, entry.request)
        grade.reason = self._calls.scrubber.text(grade.reason, entry.case)[:LONGEST_REASON]
        grade.counts = self._grading.infos[key].counts
        return grade

    async def _grade_by_code(self, key: str, entry: CaseRun, output: Output) -> Grade:
        """Scores the real output. The words come from the scrubbed one, as a reason may quote part of a secret."""
        shown = await self._grade_by(key, entry, output)
        if output.original is None:
            return shown
        real = await self._grade_by(key, entry, output.original.value)
        reason = shown.reason if shown.score == real.score else _SECRET_DECIDED
        found = shown.found or "***"
        return replace(real, reason=reason, found=None if real.found is None else found)

    async def _grade_by_model(self, key: str, entry: CaseRun, output: Output) -> Grade:
        output = self._calls.for_judge(output, entry.case)
        cache_key = self._model_graders[key].cache_key(TrialView(entry.case, output, output.value, entry.request))

        async def ask() -> Grade:
            finishing.set(True)  # `ask` runs as a task of its own, so this reaches no other call
            grade = await self._grade_by(key, entry, output)
            if grade.score is not None:
                grade.judged_by = cache_key
            return grade

        grade = await self._calls.judgements.get(cache_key, Grade, ask)
        # A stored grade may be from when the grader had another name, or another level of trust.
        info = self._grading.infos[key]
        return replace(grade, grader=info.name, counts=info.counts)


def _is_skipped(grader: ModelGrader, entry: CaseRun, failed: list[str]) -> bool:
    """Whether the grader that `skip_if_failed` names has failed; in a conversation, on the same turn."""
    name = grader.skip_if_failed
    if name is None:
        return False
    return name in failed or title_at(name, turn_number(entry.case, grader.turn)) in failed
