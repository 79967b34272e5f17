"""The steps that every grader shares: pick the answer, rate it, negate it, and note what reports need."""

from typing import Any

from evalfence.clients.services import Services
from evalfence.errors import Unscored
from evalfence.files.json_values import MISSING, find_json, picker
from evalfence.graders.base import Grader, GraderCrashed, TrialView, Unreadable, quoted
from evalfence.graders.lookalikes import folded_for_pattern
from evalfence.graders.reference import LONGEST_LABEL, ReferenceGrader
from evalfence.graders.timed_regex import last_match
from evalfence.records.names import as_text
from evalfence.records.trials import Case, Grade, Output

_CUT_SHORT = {"length": " (the output was cut off at the token limit)", "refusal": " (the model refused)"}


async def grade_output(grader: Grader, case: Case, output: Output, services: Services, request: Any = None) -> Grade:
    answer: Any = ""
    label = None
    try:
        answer = _pick_answer(grader, output)
        rating = await grader.rate(TrialView(case, output, answer, request), services)
        label = rating.label
        score = 1 - rating.score if grader.negate else rating.score
        grade = Grade(grader.title, float(score), rating.reason)
    except Unreadable as problem:
        grade = Grade(grader.title, 0.0, str(problem), readable=False)
    except GraderCrashed as crash:
        return Grade(grader.title, None, str(crash), readable=False)
    except Unscored as outage:
        return Grade(grader.title, None, str(outage))
    if not grader.negate:
        grade.fields = grader.check_fields(TrialView(case, output, answer)) or None
    if grade.score == 0:
        grade.reason += _CUT_SHORT.get(output.finish, "")
    if isinstance(grader, ReferenceGrader) and grader.compares_text and not grader.negate:
        _note_reference(grade, grader, TrialView(case, output, answer), label)
    return grade


def _pick_answer(grader: Grader, output: Output) -> Any:
    answer = output.value
    if grader.extract:
        answer = last_match(grader.extract, as_text(answer))
        if answer is None and not grader.verbatim:
            # Only as a second try, since folded quotes could break JSON in the answer.
            answer = last_match(*folded_for_pattern(grader.extract, as_text(output.value)))
        if answer is None:
            raise Unreadable(f"nothing in the output matches the pattern {quoted(grader.extract)}")
    if grader.field:
        document = find_json(answer)
        if document is MISSING:
            raise Unreadable(f"the output is not JSON, so it has no {grader.field}")
        answer = picker(grader.field)(document)
        if answer is MISSING:
            raise Unreadable(f"the output has no field {grader.field}")
    return answer


def _note_reference(grade: Grade, grader: ReferenceGrader, trial: TrialView, label: str | None) -> None:
    """Adds the labels for a classifier's report, and whether the grader overlooked a right answer."""
    grade.wanted = grader.expected_label(trial.case)
    if grade.score != 0:
        return
    grade.answer_inside = grader.overlooks_answer(trial, grade.readable)
    if grade.wanted is not None:
        grade.found = (label or trial.text.strip())[: LONGEST_LABEL + 1]
