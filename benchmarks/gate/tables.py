"""Measures each part of the benchmark, and holds it to its targets."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean

from benchmarks.gate import rules
from benchmarks.gate.cells import CORE, SLICES, SMALL, WIDER, Cell, PullRequest, draw, run_trials
from benchmarks.gate.chains import after_real_rewrites, after_simulated_merges
from benchmarks.gate.changes import HARMLESS, REAL_CHANGES, REGRESSIONS, RealChange, replayed
from evalfence.gate.noise.assess import Strictness

OURS = "evalfence"
SIZES = (10, 20, 50)
# False blocks are rare, so they take more draws to measure.
_HARMLESS_FACTOR = 3


@dataclass
class Table:
    rows: list[list[str]]
    missed: list[str] = field(default_factory=list)

    def at_most(self, what: str, share: float, limit: float) -> None:
        if share > limit:
            self.missed.append(f"{what}: {share:.1%}, over {limit:.0%}")

    def at_least(self, what: str, share: float, limit: float) -> None:
        if share < limit:
            self.missed.append(f"{what}: {share:.1%}, under {limit:.0%}")


def replay(change: RealChange, size: int, draws: int, seed: int) -> dict[str, float]:
    """The share of draws that each rule blocks."""
    rng = random.Random(f"{seed} {change.title} {size}")
    blocks = defaultdict(list)
    for _ in range(draws * (_HARMLESS_FACTOR if change.harmless else 1)):
        cases = run_trials(replayed(change, size, rng), rng)
        ours = rules.evalfence(PullRequest(cases, {}, 0), Cell("", (size,)), Strictness(new_model=change.new_model))
        blocks[OURS].append(ours.blocks)
        for name, rival in rules.RIVALS.items():
            blocks[name].append(rival(cases).blocks)
    return {name: fmean(decisions) for name, decisions in blocks.items()}


def real_changes(draws: int, seed: int) -> Table:
    """Each rule by suite size, and then our own rule on each change."""
    results = {(change, size): replay(change, size, draws, seed) for change in REAL_CHANGES for size in SIZES}

    def share(rule: str, harmless: bool, sizes: tuple[int, ...]) -> float:
        changes = [change for change in REAL_CHANGES if change.harmless == harmless]
        return fmean(results[change, size][rule] for change in changes for size in sizes)

    groups = [*((size,) for size in SIZES), SIZES]
    table = Table([["Caught, and harmless blocked", *(f"{size} cases" for size in SIZES), "All"]])
    for rule in [*rules.RIVALS, OURS]:
        cells = [f"{share(rule, False, sizes):.0%}, {share(rule, True, sizes):.1%}" for sizes in groups]
        table.rows.append([rule, *cells])
    for change in REAL_CHANGES:
        blocked = [results[change, size][OURS] for size in SIZES]
        table.rows.append([change.title, *(f"{each:.1%}" for each in (*blocked, fmean(blocked)))])
        if change.harmless:
            table.at_most(f"{change.title}, blocked", max(blocked), 0.05)
    table.at_least("Real regressions caught", share(OURS, False, SIZES), 0.6)
    return table


def real_history(draws: int, seed: int) -> Table:
    rng = random.Random(f"{seed} history")
    chains = [after_real_rewrites(50, 3, rng) for _ in range(draws)]
    blocked, caught, calls = map(fmean, zip(*chains, strict=True))
    header = ["After nine merged rewrites of 50 cases", "Harmless blocked", "3 broken cases caught", "Calls per case"]
    table = Table([header, [OURS, f"{blocked:.1%}", f"{caught:.1%}", f"{calls:.2f}"]])
    table.at_most("A tenth rewrite, blocked", blocked, 0.05)
    table.at_least("Three broken cases with history, caught", caught, 0.7)
    table.at_most("Calls for a merged change, against one for each case", calls, 1.7)
    return table


def measure(cell: Cell, draws: int, seed: int) -> tuple[float, float, float]:
    """The share blocked, the calls per case, and the mean error of the reported score."""
    rng = random.Random(f"{seed} {cell.scenario} {cell.setting}")
    size = sum(cell.sizes)
    draws *= _HARMLESS_FACTOR if cell.harmless else 1
    # Large suites take fewer draws, for time, except where a target of 2% needs them all.
    if cell.scenario != "unchanged":
        draws = draws * 100 // max(100, size)
    measured = []
    for _ in range(max(1, draws)):
        change = draw(cell, rng)
        decision = rules.evalfence(change, cell, Strictness())
        measured.append((decision.blocks, decision.calls / size, decision.score - change.true_score))
    return tuple(map(fmean, zip(*measured, strict=True)))


def scenarios(cells: list[Cell], draws: int, seed: int) -> Table:
    table = Table([["Share blocked", *(f"`{name}`" for name in HARMLESS + REGRESSIONS), "Calls per case"]])
    caught = []
    for setting, group in groupby(cells, lambda cell: cell.setting):
        shares, calls = {}, []
        for cell in group:
            blocked, cost, score_error = measure(cell, draws, seed)
            shares[cell.scenario] = f"{blocked:.1%}"
            where = f"{cell.scenario}, {setting}"
            if cell.harmless:
                calls.append(cost)
                table.at_most(where, blocked, {"unchanged": 0.02, "reworded": 0.05, "reshuffled": 0.1}[cell.scenario])
                table.at_most(f"{where}, error of the score", abs(score_error), 0.01)
            elif cell in CORE:
                caught.append(blocked)
            elif cell in WIDER and cell.other_graders and cell.scenario in ("category", "masked"):
                table.at_least(where, blocked, 0.75)
        table.rows.append([setting, *(shares.get(name, "") for name in HARMLESS + REGRESSIONS), f"{fmean(calls):.2f}"])
    if caught:
        table.at_least("Simulated regressions caught", fmean(caught), 0.95)
    return table


def simulated_history(draws: int, seed: int) -> Table:
    """The scenarios on 50 cases, after nine merges that flipped cases at random."""
    table = Table([["After nine merges", "That were", "Share blocked", "Calls per case"]])
    chains = [*((name, name) for name in HARMLESS), ("reworded", "unchanged")]
    chains += [(name, "reworded") for name in REGRESSIONS]
    caught = []
    for scenario, past in chains:
        rng = random.Random(f"{seed} {scenario} after {past}")
        count = draws if scenario in HARMLESS else max(1, draws // _HARMLESS_FACTOR)
        checks = [after_simulated_merges(scenario, past, SMALL, rng) for _ in range(count)]
        blocked = fmean(check.blocks for check in checks)
        calls = fmean(check.calls for check in checks) / sum(SMALL)
        table.rows.append([f"`{scenario}`", f"`{past}`", f"{blocked:.1%}", f"{calls:.2f}"])
        if scenario in HARMLESS:
            table.at_most(f"{scenario} after {past}", blocked, 0.02 if scenario == "unchanged" else 0.05)
        else:
            caught.append(blocked)
    table.at_least("Simulated regressions caught after nine merges", fmean(caught), 0.9)
    return table


PARTS = {
    "replays": real_changes,
    "history": real_history,
    "core": lambda draws, seed: scenarios(CORE, draws, seed),
    "wider": lambda draws, seed: scenarios(WIDER, draws, seed),
    "slices": lambda draws, seed: scenarios(SLICES, draws, seed),
    "chains": simulated_history,
}
