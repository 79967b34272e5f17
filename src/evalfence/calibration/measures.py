"""How well a judge's verdicts agree with people's labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from evalfence.calibration.interval import Cell, Tally, kappa_interval
from evalfence.calibration.rows import PASS_FAIL, JudgedRow, LabelledRow
from evalfence.records.agreement import Confusion
from evalfence.records.names import fold
from evalfence.records.statistics import accuracy, cohens_kappa, precision_and_recall, sign_test

ALPHA = 0.05
_BANDS = ((0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial"), (1, "almost perfect"))


class ClassScore(Struct, frozen=True):
    labels: int
    precision: float | None
    recall: float | None


class CategoryScore(Struct, frozen=True):
    rows: int
    agreement: float
    kappa: float | None


class Agreement(Struct, frozen=True):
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
    weighted: bool  # kappa and its interval weigh some rows more than others; the other figures never do


def measure_agreement(judged: Sequence[JudgedRow], classes: Sequence[str]) -> Agreement:
    """Compares verdicts with labels. At least one row must have a verdict."""
    scored = [(row, (row.label, opinion.verdict)) for row, opinion in judged if opinion.verdict]
    matrix = Counter(cell for _, cell in scored)
    kappa = cohens_kappa(_weighted_matrix(judged))
    confusion = Confusion.from_matrix(matrix) if classes == PASS_FAIL else None
    return Agreement(
        rows=len(scored),
        unscored=len(judged) - len(scored),
        grid={label: {verdict: matrix[label, verdict] for verdict in classes} for label in classes},
        kappa=kappa,
        interval=None if kappa is None else kappa_interval(tallies_by_input(judged), kappa),
        band=None if kappa is None else band(kappa),
        agreement=accuracy(matrix),
        classes=_class_scores(matrix, classes),
        categories=_category_scores(scored),
        confusion=confusion,
        tilt=_tilt(confusion) if confusion else None,
        weighted=len({row.weight for row, _ in scored}) > 1,
    )


def tallies_by_input(judged: Sequence[JudgedRow]) -> list[Tally]:
    """The weighted confusion matrix of each input that has a verdict."""
    groups: defaultdict[str, list[JudgedRow]] = defaultdict(list)
    for each in judged:
        if each.opinion.verdict:
            groups[each.row.group].append(each)
    return [_weighted_matrix(group) for group in groups.values()]


def weighted_confusion(judged: Sequence[JudgedRow]) -> Confusion:
    """The nearest whole counts to the weighted ones that add up to the number of scored rows."""
    matrix = _weighted_matrix(judged)
    rows = sum(opinion.verdict is not None for _, opinion in judged)
    exact = {cell: rows * weight / sum(matrix.values()) for cell, weight in matrix.items()}
    counts = Counter({cell: int(count) for cell, count in exact.items()})
    by_remainder = sorted(exact, key=lambda cell: counts[cell] - exact[cell])
    counts.update(by_remainder[: rows - counts.total()])
    return Confusion.from_matrix(counts)


def _weighted_matrix(judged: Sequence[JudgedRow]) -> Tally:
    matrix: defaultdict[Cell, float] = defaultdict(float)
    for row, opinion in judged:
        if opinion.verdict:
            matrix[row.label, opinion.verdict] += row.weight
    return matrix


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
