"""A classifier's precision and recall for each label, since accuracy alone hides a label that is never given."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from evalfence.records.names import fold
from evalfence.records.statistics import label_totals, precision_and_recall
from evalfence.records.trials import CaseRun

NO_LABEL = "(no label)"
_MOST_LABELS = 500


@dataclass(frozen=True)
class LabelScore:
    cases: int
    precision: float | None  # None where the label was never given
    recall: float


@dataclass(frozen=True)
class Classification:
    labels: dict[str, LabelScore]
    confusions: list[tuple[str, str, float]]  # expected, given, cases; the commonest first


def classification(entries: list[CaseRun]) -> Classification | None:
    """Scores each label, if one grader's references are a few labels that recur. Each case weighs 1."""
    by_grader: dict[str, defaultdict[tuple[str, str | None], float]] = defaultdict(lambda: defaultdict(float))
    for entry in entries:
        grades = [grade for trial in entry.trials for grade in trial.grades if grade.wanted is not None]
        trials = Counter(grade.grader for grade in grades)
        for grade in grades:
            by_grader[grade.grader][grade.wanted or "", grade.found] += 1 / trials[grade.grader]
    for name in sorted(by_grader):
        result = _classify(by_grader[name])
        if result:
            return result
    return None


def _classify(answers: dict[tuple[str, str | None], float]) -> Classification | None:
    """`answers` counts the cases for each expected label and wrong answer. A right answer is None."""
    spellings = {fold(label): label for label in sorted(expected for expected, _ in answers)}
    total = round(sum(answers.values()))
    if not 2 <= len(spellings) <= min(_MOST_LABELS, total / 2):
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
    return Classification(labels, sorted(confusions, key=lambda confusion: (-confusion[2], confusion)))


def _predicted(label: str, wrong_answer: str | None, spellings: dict[str, str]) -> str:
    """The label that an answer counts as."""
    if wrong_answer is None:
        return label
    predicted = spellings.get(fold(wrong_answer).strip(".\"'*"), NO_LABEL)
    return NO_LABEL if predicted == label else predicted  # the grader refused its spelling
