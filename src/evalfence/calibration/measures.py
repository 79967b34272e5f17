"""How well a judge's verdicts agree with people's labels."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from evalfence.calibration.rows import PASS_FAIL, JudgedRow, LabelledRow
from evalfence.records.agreement import Confusion
from evalfence.records.names import fold
from evalfence.records.statistics import accuracy, cohens_kappa, precision_and_recall, sign_test

Cell = tuple[str, str]  # of the confusion matrix: people's label, and the judge's verdict

ALPHA = 0.05
_BANDS = ((0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial"), (1, "almost perfect"))
_BOOTSTRAP_DRAWS = 1000


@dataclass(frozen=True)
class ClassScore:
    labels: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class CategoryScore:
    rows: int
    agreement: float
    kappa: float | None


@dataclass(frozen=True)
class Agreement:
    """A judge against people on one split."""

    rows: int  # that were scored
    unscored: int
    grid: dict[str, dict[str, int]]  # by people's label, then by the judge's verdict
    kappa: float | None
    interval: tuple[float, float] | None
    band: str | None
    agreement: float  # the share of rows on which they agree
    classes: dict[str, ClassScore]
    categories: dict[str, CategoryScore]  # the least agreement first
    confusion: Confusion | None  # of a pass/fail judge
    tilt: str | None  # lenient or harsh, where that is more than chance


Measure = Agreement  # the name that report/calibration.py imports


def measure_agreement(judged: Sequence[JudgedRow], classes: Sequence[str]) -> Agreement:
    """Compares verdicts with labels. At least one row must have a verdict."""
    scored = [(row, (row.label, opinion.verdict)) for row, opinion in judged if opinion.verdict]
    matrix = Counter(cell for _, cell in scored)
    groups: defaultdict[str, list[Cell]] = defaultdict(list)
    for row, cell in scored:
        groups[row.group].append(cell)
    kappa = cohens_kappa(matrix)
    confusion = Confusion.from_matrix(matrix) if classes == PASS_FAIL else None
    return Agreement(
        rows=len(scored),
        unscored=len(judged) - len(scored),
        grid={label: {verdict: matrix[label, verdict] for verdict in classes} for label in classes},
        kappa=kappa,
        interval=None if kappa is None else kappa_interval(list(groups.values()), kappa),
        band=None if kappa is None else band(kappa),
        agreement=accuracy(matrix),
        classes=_class_scores(matrix, classes),
        categories=_category_scores(scored),
        confusion=confusion,
        tilt=_tilt(confusion) if confusion else None,
    )


def kappa_interval(groups: Sequence[Sequence[Cell]], estimate: float) -> tuple[float, float]:
    """The 95% interval, by a Bayesian bootstrap of whole groups, since the rows of one input are not independent."""
    patterns: defaultdict[tuple[Cell, ...], float] = defaultdict(float)
    classes: set[str] = set()
    for group in groups:
        patterns[tuple(sorted(group))] += 1
        classes.update(*group)
    # Half a row in each cell, or a small sample with no mistake would have an interval of no width.
    for cell in product(classes, classes):
        patterns[(cell,)] += 0.5
    tallies = [(Counter(pattern), count) for pattern, count in sorted(patterns.items())]
    generator = random.Random(0)
    kappas = []
    for _ in range(_BOOTSTRAP_DRAWS):
        matrix: defaultdict[Cell, float] = defaultdict(float)
        for tally, count in tallies:
            weight = generator.gammavariate(count, 1)
            for cell, rows in tally.items():
                matrix[cell] += weight * rows
        kappas.append(cohens_kappa(matrix) or 0)
    kappas.sort()
    tail = round(_BOOTSTRAP_DRAWS * ALPHA / 2)
    return min(estimate, kappas[tail]), max(estimate, kappas[-1 - tail])


def band(kappa: float) -> str:
    """Landis and Koch's word for a kappa, as it is shown to two places."""
    if kappa < 0:
        return "poor"
    return next(name for top, name in _BANDS if round(kappa, 2) <= top)


def significantly_more(count: int, other: int) -> bool:
    """Whether `count` exceeds `other` by more than chance, in a two-sided sign test."""
    return count > other and sign_test(count, other) <= ALPHA / 2


def _tilt(confusion: Confusion) -> str | None:
    if significantly_more(confusion.fp, confusion.fn):
        return "lenient"
    if significantly_more(confusion.fn, confusion.fp):
        return "harsh"
    return None


def _class_scores(matrix: Counter[Cell], classes: Sequence[str]) -> dict[str, ClassScore]:
    figures = precision_and_recall(matrix)
    scores = {}
    for label in classes:
        precision, recall = figures.get(label, (None, None))
        rows = sum(matrix[label, verdict] for verdict in classes)
        scores[label] = ClassScore(rows, precision, recall)
    return scores


def _category_scores(scored: Sequence[tuple[LabelledRow, Cell]]) -> dict[str, CategoryScore]:
    first_spellings: dict[str, str] = {}
    matrices: defaultdict[str, Counter[Cell]] = defaultdict(Counter)
    for row, cell in scored:
        if row.category:
            name = first_spellings.setdefault(fold(row.category), row.category)
            matrices[name][cell] += 1
    scores = {}
    for name, matrix in sorted(matrices.items(), key=lambda item: accuracy(item[1])):
        scores[name] = CategoryScore(matrix.total(), accuracy(matrix), cohens_kappa(matrix))
    return scores
