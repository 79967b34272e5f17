"""Pull requests whose truth is known: each case's category, and its pass rate before and after."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

COUNTS = json.loads(Path(__file__).with_name("public_counts.json").read_text())

HARMLESS = ["unchanged", "reworded", "reshuffled"]
REGRESSIONS = ["wipeout", "category", "masked", "broad", "flakier"]
# The share of cases that flip for good, half of them each way. A regression comes with a little churn too.
_FLIPPING = {"unchanged": 0, "reworded": 0.04, "reshuffled": 0.15} | dict.fromkeys(REGRESSIONS, 0.01)


@dataclass
class Rates:
    category: str
    before: float
    after: float


@dataclass(frozen=True)
class RealChange:
    title: str
    tables: str  # a key of the counts' `changes`
    harmless: bool
    new_model: bool
    bug: float = 0  # the share of cases that a bug breaks on top


REAL_CHANGES = [
    RealChange("An equally good prompt", "equal prompt", harmless=True, new_model=False),
    RealChange("An equally good model", "equal model", harmless=True, new_model=True),
    RealChange("GPT-4 to GPT-3.5", "older model", harmless=False, new_model=True),
    RealChange("Reasoning removed from the prompt", "no reasoning", harmless=False, new_model=False),
    RealChange("GPT-4o to a small model", "small model", harmless=False, new_model=True),
    RealChange(
        "A rewrite with a bug in a fifth of the cases", "equal prompt", harmless=False, new_model=False, bug=0.2
    ),
]


def draw_rows(table: list[list[float]], size: int, rng: random.Random) -> list[list[float]]:
    """Draws cases from a count table, whose rows end with their number of cases."""
    return rng.choices([row[:-1] for row in table], [row[-1] for row in table], k=size)


def categories_of(size: int) -> list[str]:
    return [f"c{index % 4}" if size >= 20 else "all" for index in range(size)]


def replayed(change: RealChange, size: int, rng: random.Random) -> list[Rates]:
    """A suite drawn at random from the published results of a real change."""
    rows = draw_rows(rng.choice(COUNTS["changes"][change.tables]), size, rng)
    if change.tables == "equal prompt" and rng.random() < 0.5:  # each pair of prompts is stored one way round
        rows = [row[::-1] for row in rows]
    cases = [Rates(category, *row) for category, row in zip(categories_of(size), rows, strict=True)]
    passing = [case for case in cases if case.before == case.after == 1]
    _set_rates(passing, min(round(change.bug * size), len(passing)), 1, 0, rng)
    return cases


def rewrites(size: int, rng: random.Random) -> list[list[float]]:
    """Each case's result under each of the published prompts, which are taken to be interchangeable."""
    prompts = COUNTS["prompts"]
    cases = []
    for (passed,) in draw_rows(COUNTS["prompts_passed"], size, rng):
        results = [1.0] * passed + [0.0] * (prompts - passed)
        rng.shuffle(results)
        cases.append(results)
    return cases


def simulated(scenario: str, sizes: list[int], profile: list[list[float]], rng: random.Random) -> list[Rates]:
    """A suite with categories of these sizes, and a real model's flakiness, under one of the scenarios."""
    categories = [f"c{index}" for index, size in enumerate(sizes) for _ in range(size)]
    rates = draw_rows(profile, len(categories), rng)
    cases = [Rates(category, rate, rate) for category, (rate,) in zip(categories, rates, strict=True)]
    for case in cases:
        if rng.random() < _FLIPPING[scenario]:
            case.before, case.after = rng.choice([(1, 0), (0, 1)])

    third = [case for case in cases if case.category == "c2"]
    if scenario == "wipeout":
        _set_rates(cases[-sizes[-1] :], sizes[-1], 1, 0, rng)
    elif scenario == "category":
        _set_rates(third, round(0.3 * len(third)), 1, 0, rng)
    elif scenario == "masked":
        _set_rates(third, round(0.4 * len(third)), 1, 0, rng)
        _set_rates(cases[: sum(sizes[:2])], round(0.4 * len(third)), 0, 1, rng)
    elif scenario == "broad":
        _set_rates(cases, max(5, round(0.05 * len(cases))), 1, 0, rng)
    elif scenario == "flakier":
        _set_rates(cases, round(0.25 * len(cases)), 1, 0.6, rng)
    return cases


def _set_rates(cases: list[Rates], count: int, before: float, after: float, rng: random.Random) -> None:
    for case in rng.sample(cases, count):
        case.before, case.after = before, after
