"""How well a judge's verdicts agree with people's labels."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb

from evalfence.calibration.rows import PASS_FAIL, Judged
from evalfence.records.agreement import Confusion
from evalfence.records.names import fold

Cell = tuple[str, str]  # people's label, and the judge's verdict

ALPHA = 0.05
_BANDS = ((0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial"), (1, "almost perfect"))
_DRAWS = 1000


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
class Measure:
    rows: int  # that were scored
    unscored: int
    grid: dict[str, dict[str, int]]  # by people's label, then by the judge's verdict
    kappa: float | None
    interval: tuple[float, float] | None
    band: str | None
    agreement: float
    classes: dict[str, ClassScore]
    categories: dict[str, CategoryScore]  # the least agreement first
    confusion: Confusion | None  # of a pass/fail judge
    tilt: str | None  # lenient or harsh, where that is more than chance


def measure(judged: Sequence[Judged], classes: Sequence[str]) -> Measure:
    """At least one row must have a verdict."""
    scored = [(row, (row.label, opinion.verdict)) for row, opinion in judged if opinion.verdict]
    cells = Counter(cell for _, cell in scored)
    groups, categories = defaultdict[str, list[Cell]](list), defaultdict[str, Counter[Cell]](Counter)
    spellings: dict[str, str] = {}
    for row, cell in scored:
        groups[row.group].append(cell)
        if row.category:
            categories[spellings.setdefault(fold(row.category), row.category)][cell] += 1
    by_category = {name: CategoryScore(its.total(), _agreement(its), kappa(its)) for name, its in categories.items()}
    confusion = None
    if classes == PASS_FAIL:
        confusion = Confusion(*(cells[label, verdict] for verdict, label in product(classes, classes)))
    value = kappa(cells)
    return Measure(
        rows=len(scored),
        unscored=len(judged) - len(scored),
        grid={label: {verdict: cells[label, verdict] for verdict in classes} for label in classes},
        kappa=value,
        interval=None if value is None else kappa_interval(list(groups.values()), value),
        band=None if value is None else band(value),
        agreement=_agreement(cells),
        classes={name: _class_score(cells, name) for name in classes},
        categories=dict(sorted(by_category.items(), key=lambda item: item[1].agreement)),
        confusion=confusion,
        tilt=_tilt(confusion) if confusion else None,
    )


def kappa(cells: Mapping[Cell, float]) -> float | None:
    """Cohen's, for any number of classes. None where both gave one and the same answer throughout."""
    people, judge = defaultdict[str, float](float), defaultdict[str, float](float)
    for (label, verdict), count in cells.items():
        people[label] += count
        judge[verdict] += count
    total = sum(cells.values())
    by_chance = sum(count * judge[name] for name, count in people.items())
    return (total * _agreed(cells) - by_chance) / (total**2 - by_chance) if total**2 > by_chance else None


def kappa_interval(groups: Sequence[Sequence[Cell]], estimate: float) -> tuple[float, float]:
    """95%, by a Bayesian bootstrap of whole groups, since the rows of one input are not independent."""
    patterns: dict[tuple[Cell, ...], float] = dict(Counter(tuple(sorted(group)) for group in groups))
    classes = sorted({name for pattern in patterns for cell in pattern for name in cell})
    # Half a row in each cell, or a small sample with no mistake would have an interval of no width.
    for cell in product(classes, classes):
        patterns[cell,] = patterns.get((cell,), 0) + 0.5
    tallies = [(Counter(pattern), count) for pattern, count in sorted(patterns.items())]
    draw, kappas = random.Random(0).gammavariate, []
    for _ in range(_DRAWS):
        cells = defaultdict[Cell, float](float)
        for tally, count in tallies:
            weight = draw(count, 1)
            for cell, rows in tally.items():
                cells[cell] += weight * rows
        kappas.append(kappa(cells) or 0)
    kappas.sort()
    tail = round(_DRAWS * ALPHA / 2)
    return min(estimate, kappas[tail]), max(estimate, kappas[-1 - tail])


def band(value: float) -> str:
    """Landis and Koch's word for a kappa, as it is shown to two places."""
    return "poor" if value < 0 else next(name for top, name in _BANDS if round(value, 2) <= top)


def chance_of_lead(one_way: int, other_way: int) -> float:
    """The exact one-sided sign test: how often fair coins would give `one_way` so large a share."""
    total = one_way + other_way
    ways, term = 0, comb(total, one_way)
    for count in range(one_way, total + 1):
        ways, term = ways + term, term * (total - count) // (count + 1)
    return ways / (1 << total)


def leads(one_way: int, other_way: int) -> bool:
    """Whether `one_way` is the larger by more than chance, where either might have been."""
    return chance_of_lead(one_way, other_way) <= ALPHA / 2


def _tilt(confusion: Confusion) -> str | None:
    return "lenient" if leads(confusion.fp, confusion.fn) else "harsh" if leads(confusion.fn, confusion.fp) else None


def _agreed(cells: Mapping[Cell, float]) -> float:
    return sum(count for (label, verdict), count in cells.items() if label == verdict)


def _agreement(cells: Counter[Cell]) -> float:
    return _agreed(cells) / cells.total()


def _class_score(cells: Counter[Cell], name: str) -> ClassScore:
    labelled, said = (sum(count for cell, count in cells.items() if cell[side] == name) for side in (0, 1))
    hits = cells[name, name]
    return ClassScore(labelled, hits / said if said else None, hits / labelled if labelled else None)
