"""How often the noise rules are right, on simulated pull requests whose truth is known.

Prints Markdown tables, and exits 1 if a target is missed.
"""

import argparse
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean

from gate_cells import CORE, SCENARIOS, WIDER, Cell, PullRequest, Trials, draw
from gate_rivals import RIVALS

from evalfence.gate.noise.assess import assess
from evalfence.gate.noise.types import Assessment, Pair

OURS = "evalfence"


@dataclass
class Result:
    """Means over the draws of one cell, for each rule."""

    cell: Cell
    blocked: dict[str, float] = field(default_factory=dict)
    calls: dict[str, float] = field(default_factory=dict)
    score_error: float = 0.0


def check(change: PullRequest, cell: Cell) -> tuple[Assessment, int]:
    """Runs the trials that the gate asks for; returns its assessment and the calls that it cost."""
    (before, before_limit), (after, after_limit) = cell.before, cell.after

    def start(cases: list[Trials]) -> list[Pair]:
        return [
            Pair(str(index), case.category, case.before[:before], case.after[:after], before_limit, after_limit)
            for index, case in enumerate(cases)
        ]

    pairs = start(change.cases)
    graders = {name: start(cases) for name, cases in change.graders.items()}
    while not isinstance(answer := assess(pairs, graders=graders), Assessment):
        for known, cases in zip([pairs, *graders.values()], [change.cases, *change.graders.values()], strict=True):
            for case, total in answer.baseline.items():
                known[int(case)].before = cases[int(case)].before[:total]
            for case, total in answer.candidate.items():
                known[int(case)].after = cases[int(case)].after[:total]
    return answer, sum(len(pair.after) + len(pair.before) - before for pair in pairs)


def measure(cell: Cell, draws: int, seed: int) -> Result:
    rng = random.Random(f"{seed} {cell.scenario} {cell.setting}")
    rivals = RIVALS if cell in CORE else {}
    decisions, errors = {name: [] for name in [*rivals, OURS]}, []
    # False blocks are rare, so they take more draws to measure; small suites can afford them.
    if cell in CORE or (cell.harmless and sum(cell.sizes) <= 200):
        draws *= 4
    for number in range(draws):
        change = draw(cell, number, rng)
        assessment, calls = check(change, cell)
        decisions[OURS].append((assessment.blocks, calls))
        errors.append(assessment.overall.candidate - change.true_score)
        for name, rival in rivals.items():
            decisions[name].append(rival(change.cases))
    result = Result(cell, score_error=fmean(errors))
    for name, made in decisions.items():
        result.blocked[name] = fmean(blocks for blocks, _ in made)
        result.calls[name] = fmean(calls for _, calls in made) / sum(cell.sizes)
    return result


def summary(results: list[Result], rule: str) -> tuple[float, float, float]:
    """Harmless pull requests blocked, regressions caught, and calls per case on the harmless."""
    harmless = [result for result in results if result.cell.harmless]
    return (
        fmean(result.blocked[rule] for result in harmless),
        fmean(result.blocked[rule] for result in results if not result.cell.harmless),
        fmean(result.calls[rule] for result in harmless),
    )


def rules_table(core: list[Result]) -> Iterator[list[str]]:
    hardest = [r for r in core if r.cell.scenario in ("broad", "flakier") and sum(r.cell.sizes) == 50]
    yield ["Rule", "Harmless blocked", "Regressions caught", "`broad`, 50", "`flakier`, 50", "Calls per case"]
    for rule in [*RIVALS, OURS]:
        blocked, caught, calls = summary(core, rule)
        cells = [f"{result.blocked[rule]:.0%}" for result in hardest]
        yield [rule, f"{blocked:.1%}", f"{caught:.1%}", *cells, f"{calls:.2f}"]


def settings_table(results: list[Result]) -> Iterator[list[str]]:
    yield ["Share blocked", *(f"`{name}`" for name in SCENARIOS), "Calls per case"]
    for setting in dict.fromkeys(result.cell.setting for result in results):
        row = [result for result in results if result.cell.setting == setting]
        blocked = {result.cell.scenario: f"{result.blocked[OURS]:.1%}" for result in row}
        yield [setting, *(blocked.get(name, "") for name in SCENARIOS), f"{summary(row, OURS)[2]:.2f}"]


def missed_targets(core: list[Result], wider: list[Result]) -> Iterator[str]:
    for result in core + wider:
        cell, blocked = result.cell, result.blocked[OURS]
        where = f"{cell.scenario}, {cell.setting}"
        most = 0.02 if cell.scenario == "unchanged" and cell in CORE else 0.05
        if cell.harmless and blocked > most:
            yield f"{where}: {blocked:.1%} blocked, over {most:.0%}"
        if cell.harmless and abs(result.score_error) > 0.01:
            yield f"{where}: the reported score is {100 * result.score_error:+.1f} points from the truth"
        if cell.scenario == "wipeout" and cell in CORE and blocked < 1:
            yield f"{where}: only {blocked:.1%} caught"
    _, caught, calls = summary(core, OURS)
    if caught < 0.92:
        yield f"{caught:.1%} of regressions caught, under 92%"
    if calls > 1.5:
        yield f"{calls:.2f} calls per case, over 1.5"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000, help="for each cell; some get four times as many")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--core", action="store_true", help="only the 50-case and 200-case cells")
    options = parser.parse_args()
    core = [measure(cell, options.draws, options.seed) for cell in CORE]
    wider = [] if options.core else [measure(cell, options.draws, options.seed) for cell in WIDER]
    for header, *rows in (rules_table(core), settings_table(core + wider)):
        print(*(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), "", sep="\n")
    error = max(abs(result.score_error) for result in core + wider if result.cell.harmless)
    print(f"On harmless pull requests the mean reported score is within {100 * error:.2f} points of the truth.")
    missed = [f"Missed: {miss}" for miss in missed_targets(core, wider)]
    print(*missed or ["Every target is met."], sep="\n")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
