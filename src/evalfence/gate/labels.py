"""A classifier's precision and recall for each label, since accuracy alone hides a label that is never given."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from evalfence.records.names import fold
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
    """None unless one grader's references are a few labels that recur. Each case weighs 1, over its trials."""
    by_grader: dict[str, defaultdict[tuple[str, str | None], float]] = defaultdict(lambda: defaultdict(float))
    for entry in entries:
        grades = [grade for trial in entry.trials for grade in trial.grades if grade.wanted is not None]
        trials = Counter(grade.grader for grade in grades)
        for grade in grades:
            by_grader[grade.grader][grade.wanted or "", grade.found] += 1 / trials[grade.grader]
    return next(filter(None, (_classify(by_grader[name]) for name in sorted(by_grader))), None)


def _classify(answers: dict[tuple[str, str | None], float]) -> Classification | None:
    names = {fold(wanted): wanted for wanted, _ in sorted(answers, key=lambda answer: answer[0])}
    if not 2 <= len(names) <= min(_MOST_LABELS, round(sum(answers.values())) / 2):
        return None
    grid: defaultdict[tuple[str, str], float] = defaultdict(float)
    expected: defaultdict[str, float] = defaultdict(float)
    given: defaultdict[str, float] = defaultdict(float)
    for (wanted, found), cases in answers.items():
        label = names[fold(wanted)]
        answer = label if found is None else names.get(fold(found).strip(".\"'*"), NO_LABEL)
        answer = NO_LABEL if found is not None and answer == label else answer  # the grader refused its spelling
        grid[label, answer] += cases
        expected[label] += cases
        given[answer] += cases
    labels = {
        name: LabelScore(round(cases), _share(grid[name, name], given[name]), _share(grid[name, name], cases) or 0)
        for name, cases in sorted(expected.items())
    }
    confusions = [(label, answer, round(cases, 2)) for (label, answer), cases in grid.items() if label != answer]
    return Classification(labels, sorted(confusions, key=lambda confusion: (-confusion[2], confusion)))


def _share(part: float, whole: float) -> float | None:
    return round(part / whole, 9) if whole else None
