"""The settings in which each scenario is tried, and the trials that a pull request gets in them."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

from benchmarks.gate.changes import COUNTS, HARMLESS, REGRESSIONS, Rates, simulated
from evalfence.gate.noise.slices import SliceName

SMALL = (20, 16, 12, 2)
MEDIUM = (80, 50, 30, 25, 10, 5)
MOST_TRIALS = 5

Scoring = Callable[[float, random.Random], float]


def pass_or_fail(rate: float, rng: random.Random) -> float:
    return float(rng.random() < rate)


def four_checks(rate: float, rng: random.Random) -> float:
    return sum(rng.random() < rate for _ in range(4)) / 4


def similarity(rate: float, rng: random.Random) -> float:
    return min(1.0, 0.3 + 0.6 * pass_or_fail(rate, rng) + rng.gauss(0, 0.01))


@dataclass(frozen=True)
class Cell:
    setting: str
    sizes: tuple[int, ...]
    scenario: str = ""
    scoring: Scoring = pass_or_fail
    # For each side: the trials that it starts with, and the most that it can be run to.
    before: tuple[int, int] = (3, 3)
    after: tuple[int, int] = (1, MOST_TRIALS)
    flaky_category: str | None = None
    other_graders: int = 0
    others_churn: bool = False
    as_fields: bool = False  # the scores are the fields of one grader, and not graders
    labels: tuple[int, ...] = ()  # how common each label is
    by_label: bool = False  # the scenario's groups are labels, and the suite has no categories
    tags: int = 0  # each is on a fifth of the cases

    @property
    def harmless(self) -> bool:
        return self.scenario in HARMLESS


@dataclass(slots=True)
class Trials:
    """Every score that a case would get, so that all rules see the same luck."""

    category: str
    before: list[float]
    after: list[float]
    tags: tuple[str, ...] = ()
    label: str = ""


@dataclass
class PullRequest:
    cases: list[Trials]
    subscores: dict[SliceName, list[Trials]]
    true_score: float


def draw(cell: Cell, rng: random.Random) -> PullRequest:
    change = _scores(cell, rng)
    for index, case in enumerate(change.cases):
        tags = tuple(f"t{tag}" for tag in range(cell.tags) if rng.random() < 1 / 5)
        for scored in (change.cases, *change.subscores.values()):
            scored[index].tags = tags
        if cell.by_label:
            case.label = case.category
            case.category = "all"
        elif cell.labels:
            [case.label] = rng.choices([f"l{label}" for label in range(len(cell.labels))], cell.labels)
    return change


def _scores(cell: Cell, rng: random.Random) -> PullRequest:
    profile = rng.choice(COUNTS["pass_rates"])
    cases = simulated(cell.scenario, cell.sizes, [[1.0, 1]] if cell.flaky_category else profile, rng)
    for case in cases:
        if case.category == cell.flaky_category and case.before == case.after:
            case.before = case.after = rng.uniform(0.3, 0.95)
    truth = [case.after for case in cases]
    trials = run_trials(cases, rng, cell.scoring)
    if cell.scoring is similarity:
        return PullRequest(trials, {}, 0.3 + 0.6 * fmean(truth))
    if not cell.other_graders:
        return PullRequest(trials, {}, fmean(truth))

    def name(title: str) -> SliceName:
        return SliceName("exact", field=title) if cell.as_fields else SliceName(title)

    graders = {name("changed"): trials}
    churn = cell.scenario if cell.harmless else "reworded"
    for index in range(cell.other_graders):
        others = simulated(churn if cell.others_churn else "unchanged", cell.sizes, profile, rng)
        graders[name(f"other {index}")] = run_trials(others, rng)
        truth = [rate * other.after for rate, other in zip(truth, others, strict=True)]
    lowest = [_lowest(grades) for grades in zip(*graders.values(), strict=True)]
    return PullRequest(lowest, graders, fmean(truth))


def run_trials(cases: list[Rates], rng: random.Random, scoring: Scoring = pass_or_fail) -> list[Trials]:
    def scores(rate: float) -> list[float]:
        if rate in (0, 1) and scoring is not similarity:
            return [float(rate)] * MOST_TRIALS
        return [scoring(rate, rng) for _ in range(MOST_TRIALS)]

    return [Trials(case.category, scores(case.before), scores(case.after)) for case in cases]


def _lowest(grades: tuple[Trials, ...]) -> Trials:
    before = list(map(min, *(grade.before for grade in grades)))
    after = list(map(min, *(grade.after for grade in grades)))
    return Trials(grades[0].category, before, after)


def _in_each_scenario(*cells: Cell) -> list[Cell]:
    return [
        replace(cell, scenario=scenario)
        for cell in cells
        for scenario in HARMLESS + REGRESSIONS
        # These two scenarios break the third category.
        if len(cell.sizes) > 2 or scenario not in ("category", "masked")
    ]


CORE = _in_each_scenario(Cell("50 cases", SMALL), Cell("200 cases", MEDIUM))
WIDER = _in_each_scenario(
    Cell("20 cases", (7, 6, 5, 2)),
    Cell("1,000 cases", tuple(5 * size for size in MEDIUM)),
    Cell("50 cases, 1 category", (50,)),
    Cell("154 cases, 77 categories", (2,) * 77),
    Cell("50 cases, scores in quarters", SMALL, scoring=four_checks),
    Cell("50 cases, continuous scores", SMALL, scoring=similarity),
    Cell("50 cases, 3 graders", SMALL, other_graders=2),
    Cell("200 cases, 3 graders", MEDIUM, other_graders=2),
    Cell("50 cases, 3 graders that all churn", SMALL, other_graders=2, others_churn=True),
    Cell("50 cases, one flaky category of 12", SMALL, flaky_category="c2"),
    Cell("50 cases, 1 and 1 trials", SMALL, before=(1, 1), after=(1, 1)),
    Cell("50 cases, 3 and 1 trials", SMALL, after=(1, 1)),
    Cell("50 cases, 3 and 3 trials", SMALL, after=(3, 3)),
)
SLICES = _in_each_scenario(
    Cell("20 cases, 5 fields", (7, 6, 5, 2), other_graders=4, as_fields=True),
    Cell("50 cases, 8 fields", SMALL, other_graders=7, as_fields=True),
    Cell("50 cases, 4 fields that all churn", SMALL, other_graders=3, others_churn=True, as_fields=True),
    Cell("50 cases, 4 labels in place of categories", SMALL, by_label=True),
    Cell("50 cases, 6 labels across the categories", SMALL, labels=(10, 6, 4, 2, 2, 1)),
    Cell("200 cases, 40 labels across the categories", MEDIUM, labels=(1,) * 40),
    Cell("50 cases, 8 tags", SMALL, tags=8),
    Cell("50 cases, 4 fields and 4 tags", SMALL, other_graders=3, as_fields=True, tags=4),
)
