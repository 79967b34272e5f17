"""The kinds of pull request that the gate-quality benchmark simulates."""

import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "shared" / "acceptance"))
import scenarios

PROFILES = scenarios.noise_profiles()
SMALL, MEDIUM = scenarios.SIZES.values()
MOST_TRIALS = 5


def pass_or_fail(rate: float, rng: random.Random) -> float:
    return float(rng.random() < rate)


def four_checks(rate: float, rng: random.Random) -> float:
    return sum(rng.random() < rate for _ in range(4)) / 4


def similarity(rate: float, rng: random.Random) -> float:
    return min(1.0, 0.3 + 0.6 * pass_or_fail(rate, rng) + rng.gauss(0, 0.01))


@dataclass(frozen=True)
class Cell:
    scenario: str
    setting: str
    sizes: list[int]
    score: Callable[[float, random.Random], float] = pass_or_fail
    # For each side: the trials that it starts with, and the most that it can be run to.
    before: tuple[int, int] = (3, 3)
    after: tuple[int, int] = (1, MOST_TRIALS)
    flaky_category: str | None = None
    other_graders: int = 0
    others_churn: bool = False

    @property
    def harmless(self) -> bool:
        return self.scenario in scenarios.HARMLESS


@dataclass(slots=True)
class Trials:
    """Every score that a case would get, so that all rules see the same luck."""

    category: str
    before: list[float]
    after: list[float]


@dataclass
class PullRequest:
    cases: list[Trials]
    graders: dict[str, list[Trials]]
    true_score: float


def draw(cell: Cell, number: int, rng: random.Random) -> PullRequest:
    profile = PROFILES[number % len(PROFILES)]
    cases = scenarios.draw(cell.scenario, cell.sizes, [1.0] if cell.flaky_category else profile, rng)
    for case in cases:
        if case.category == cell.flaky_category and case.before == case.after:
            case.before = case.after = rng.uniform(0.3, 0.95)
    truth = [case.after for case in cases]
    trials = _run(cases, cell, rng)
    if not cell.other_graders:
        scale = (0.3, 0.6) if cell.score is similarity else (0, 1)
        return PullRequest(trials, {}, scale[0] + scale[1] * sum(truth) / len(truth))

    graders = {"changed": trials}
    churn = cell.scenario if cell.harmless else "reworded"
    for index in range(cell.other_graders):
        others = scenarios.draw(churn if cell.others_churn else "unchanged", cell.sizes, profile, rng)
        graders[f"other {index}"] = _run(others, cell, rng)
        truth = [rate * other.after for rate, other in zip(truth, others, strict=True)]
    lowest = [
        Trials(
            grades[0].category,
            list(map(min, *(grade.before for grade in grades))),
            list(map(min, *(grade.after for grade in grades))),
        )
        for grades in zip(*graders.values(), strict=True)
    ]
    return PullRequest(lowest, graders, sum(truth) / len(truth))


def _run(cases: list[scenarios.Case], cell: Cell, rng: random.Random) -> list[Trials]:
    def scores(rate: float) -> list[float]:
        if rate in (0, 1) and cell.score is not similarity:
            return [float(rate)] * MOST_TRIALS
        return [cell.score(rate, rng) for _ in range(MOST_TRIALS)]

    return [Trials(case.category, scores(case.before), scores(case.after)) for case in cases]


SCENARIOS = scenarios.HARMLESS + scenarios.REGRESSIONS
CORE = [Cell(name, f"{sum(sizes)} cases", sizes) for name in SCENARIOS for sizes in (SMALL, MEDIUM)]
WIDER = [
    replace(cell, scenario=name)
    for cell in [
        Cell("", "20 cases", [7, 6, 5, 2]),
        Cell("", "1,000 cases", [5 * size for size in MEDIUM]),
        Cell("", "5,000 cases", [25 * size for size in MEDIUM]),
        Cell("", "50 cases, 1 category", [50]),
        Cell("", "154 cases, 77 categories", [2] * 77),
        Cell("", "770 cases, 77 categories", [10] * 77),
        Cell("", "50 cases, scores in quarters", SMALL, score=four_checks),
        Cell("", "50 cases, continuous scores", SMALL, score=similarity),
        Cell("", "50 cases, 3 graders", SMALL, other_graders=2),
        Cell("", "200 cases, 3 graders", MEDIUM, other_graders=2),
        Cell("", "50 cases, 3 graders that all churn", SMALL, other_graders=2, others_churn=True),
        Cell("", "50 cases, one flaky category of 12", SMALL, flaky_category="c2"),
        Cell("", "200 cases, one flaky category of 10", MEDIUM, flaky_category="c4"),
        Cell("", "50 cases, 1 and 1 trials", SMALL, before=(1, 1), after=(1, 1)),
        Cell("", "50 cases, 3 and 1 trials", SMALL, after=(1, 1)),
        Cell("", "50 cases, 1 and 3 trials", SMALL, before=(1, 1), after=(3, 3)),
        Cell("", "50 cases, 3 and 3 trials", SMALL, after=(3, 3)),
        Cell("", "50 cases, 5 and 5 trials", SMALL, before=(5, 5), after=(5, 5)),
    ]
    for name in SCENARIOS
    # These two scenarios break the third category.
    if len(cell.sizes) > 2 or name not in ("category", "masked")
    # One size of suite stands for the large ones in the scenarios that they always catch.
    if sum(cell.sizes) < 5000 or name in ("unchanged", "reshuffled", "broad")
]
