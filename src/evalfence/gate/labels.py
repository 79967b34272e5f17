"""A classifier's labels, and their precision and recall, since accuracy alone hides a label that is never given."""

import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, harmonic_mean

from msgspec import Struct

from evalfence.records.names import fold
from evalfence.records.statistics import label_totals, precision_and_recall
from evalfence.records.trials import CaseRun

NO_LABEL = "(no label)"
_MOST_LABELS = 500
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}.*|\d{{4}}-\d\d|(?:\d\d?\w* )?{_MONTH} \d.*|\d\d?\w* {_MONTH}"
_UNIT = r"(?:[$€£¥₹%]|usd|eur|gbp|chf|jpy|cad|aud|inr)"
_AMOUNT = rf"[-+]?{_UNIT}? ?-?\d[\d.,' ]*{_UNIT}?"
_QUANTITY = re.compile(f"{_DATE}|{_AMOUNT}")


class LabelScore(Struct, frozen=True):
    cases: int
    precision: float | None  # None where the label was never given
    recall: float


class Classification(Struct, frozen=True):
    labels: dict[str, LabelScore]
    confusions: list[tuple[str, str, float]]  # expected, given, cases; the commonest first
    macro_f1: float  # every label weighs the same, however rare


def case_labels(entries: Iterable[CaseRun]) -> dict[str, dict[str, str]]:
    """For each counting grader whose references are labels, each case's label by its id."""
    references: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for entry in entries:
        for trial in entry.trials:
            for grade in trial.grades:
                if grade.counts and grade.wanted is not None:
                    references[grade.grader][entry.case.id] = grade.wanted
    labels = {}
    for grader, wanted in sorted(references.items()):
        spellings = _as_labels(wanted.values(), len(wanted))
        if spellings:
            labels[grader] = {key: spellings[fold(reference)] for key, reference in wanted.items()}
    return labels


def _as_labels(references: Iterable[str], cases: int) -> dict[str, str]:
    """Each label's spelling by its folded form. Empty unless they are a few that recur, and no dates or amounts."""
    spellings = {fold(label): label for label in sorted(set(references))}
    if not 2 <= len(spellings) <= min(_MOST_LABELS, cases / 2):
        return {}
    quantities = [label for label in spellings if _QUANTITY.fullmatch(label)]
    if 2 * len(quantities) > len(spellings) and not _are_class_numbers(quantities):
        return {}
    return spellings


def _are_class_numbers(numbers: list[str]) -> bool:
    """Whether they are whole numbers that fill most of their range, as ratings and numbered classes do."""
    if not all(re.fullmatch(r"-?\d+", number) for number in numbers):
        return False
    values = [int(number) for number in numbers]
    return max(values) - min(values) <= 2 * len(values)


def classification(entries: list[CaseRun]) -> Classification | None:
    """Scores each label, if one grader's references are a few labels that recur. Each case weighs 1."""
    by_grader: dict[str, defaultdict[tuple[str, str | None], float]] = defaultdict(lambda: defaultdict(float))
    for entry in entries:
        grades = [grade for trial in entry.trials for grade in trial.grades if grade.wanted is not None]
        graders = [grade.grader for grade in grades]
        for grade in grades:
            by_grader[grade.grader][grade.wanted or "", grade.found] += 1 / graders.count(grade.grader)
    for name in sorted(by_grader):
        result = _classify(by_grader[name])
        if result:
            return result
    return None


def _classify(answers: dict[tuple[str, str | None], float]) -> Classification | None:
    """`answers` counts the cases for each expected label and wrong answer. A right answer is None."""
    spellings = _as_labels((expected for expected, _ in answers), round(sum(answers.values())))
    if not spellings:
        return None
    matrix: defaultdict[tuple[str, str], float] = defaultdict(float)
    for (expected, wrong_answer), cases in answers.items():
        label = spellings[fold(expected)]
        matrix[label, _predicted(label, wrong_answer, spellings)] += cases

    totals, _ = label_totals(matrix)
    figures = precision_and_recall(matrix)
    labels = {}
    for label in sorted(spellings.values()):
        precision, recall = figures[label]
        labels[label] = LabelScore(round(totals[label]), precision and round(precision, 9), round(recall or 0, 9))
    confusions = [(label, given, round(cases, 2)) for (label, given), cases in matrix.items() if label != given]
    confusions.sort(key=lambda confusion: (-confusion[2], confusion))
    macro_f1 = fmean(harmonic_mean([label.precision or 0, label.recall]) for label in labels.values())
    return Classification(labels, confusions, round(macro_f1, 9))


def _predicted(label: str, wrong_answer: str | None, spellings: dict[str, str]) -> str:
    """The label that an answer counts as."""
    if wrong_answer is None:
        return label
    predicted = spellings.get(fold(wrong_answer).strip(".\"'*"), NO_LABEL)
    return NO_LABEL if predicted == label else predicted  # the grader refused its spelling
