"""The gate's rule and its rivals. Each says whether it blocks a pull request, and how many calls that took."""

from collections import defaultdict
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from benchmarks.gate.cells import Cell, PullRequest, Trials
from evalfence.gate.noise.assess import Assessment, Strictness, assess
from evalfence.gate.noise.pairs import Pair
from evalfence.gate.noise.shift_test import sign_flip
from evalfence.gate.noise.slices import SUITE


@dataclass(frozen=True)
class Decision:
    blocks: bool
    calls: int
    score: float | None = None


def evalfence(change: PullRequest, cell: Cell, strictness: Strictness) -> Decision:
    """Reveals the trials that the gate asks for."""
    before, before_limit = cell.before
    after, after_limit = cell.after

    def first_trials(cases: list[Trials]) -> list[Pair]:
        pairs = []
        for index, case in enumerate(cases):
            sides = case.before[:before], case.after[:after], before_limit, after_limit
            pairs.append(Pair(str(index), case.category, *sides, tags=case.tags, label=case.label))
        return pairs

    pairs = first_trials(change.cases)
    subscores = {name: first_trials(cases) for name, cases in change.subscores.items()}
    answer = assess(pairs, subscores, strictness)
    while not isinstance(answer, Assessment):
        for known, cases in zip([pairs, *subscores.values()], [change.cases, *change.subscores.values()], strict=True):
            for case, total in answer.baseline.items():
                known[int(case)].before = cases[int(case)].before[:total]
            for case, total in answer.candidate.items():
                known[int(case)].after = cases[int(case)].after[:total]
        answer = assess(pairs, subscores, strictness)
    calls = sum(len(pair.after) + len(pair.before) - before for pair in pairs)
    return Decision(answer.blocks, calls, answer.slices[SUITE].candidate)


def any_drop(cases: list[Trials]) -> Decision:
    return Decision(sum(_differences(cases, 1)) < 0, len(cases))


def unpaired_margin(cases: list[Trials]) -> Decision:
    def beyond_margin(group: list[Trials]) -> bool:
        before = fmean(case.before[0] for case in group)
        after = fmean(case.after[0] for case in group)
        return before - after > 1.96 * sqrt((before * (1 - before) + after * (1 - after)) / len(group))

    return Decision(any(map(beyond_margin, [cases, *_by_category(cases)])), len(cases))


def paired_test(cases: list[Trials], trials: int = 1) -> Decision:
    """The exact paired test at 5% on the suite, and at a Bonferroni share of 5% on each category."""
    groups = _by_category(cases)
    overall = sign_flip(_differences(cases, trials)) <= 0.05
    in_a_category = any(sign_flip(_differences(group, trials)) <= 0.05 / len(groups) for group in groups)
    return Decision(overall or in_a_category, trials * len(cases))


def _by_category(cases: list[Trials]) -> list[list[Trials]]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.category].append(case)
    return list(groups.values())


def _differences(cases: list[Trials], trials: int) -> list[float]:
    return [fmean(case.after[:trials]) - fmean(case.before[:trials]) for case in cases]


RIVALS = {
    "Any drop": any_drop,
    "Unpaired margin": unpaired_margin,
    "Paired test": paired_test,
    "Paired test on 5 trials": lambda cases: paired_test(cases, 5),
}
