"""Other ways to gate, for pass/fail scores. Each returns whether it blocks, and its calls on the PR."""

from collections import defaultdict
from math import sqrt

from gate_cells import Trials

from evalfence.gate.noise.chance import all_drawn_broke, random_draw, sign_flip

Decision = tuple[bool, int]


def _by_category(cases: list[Trials]) -> list[list[Trials]]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.category].append(case)
    return list(groups.values())


def _differences(cases: list[Trials], trials: int) -> list[float]:
    return [(sum(case.after[:trials]) - sum(case.before[:trials])) / trials for case in cases]


def any_drop(cases: list[Trials]) -> Decision:
    return sum(_differences(cases, 1)) < 0, len(cases)


def two_points(cases: list[Trials]) -> Decision:
    return sum(_differences(cases, 1)) < -0.02 * len(cases), len(cases)


def unpaired_margin(cases: list[Trials]) -> Decision:
    def beyond_margin(group: list[Trials]) -> bool:
        before = sum(case.before[0] for case in group) / len(group)
        after = sum(case.after[0] for case in group) / len(group)
        return before - after > 1.96 * sqrt((before * (1 - before) + after * (1 - after)) / len(group))

    return any(map(beyond_margin, [cases, *_by_category(cases)])), len(cases)


def paired_test(cases: list[Trials], trials: int = 1) -> Decision:
    groups = _by_category(cases)
    blocks = sign_flip(_differences(cases, trials)) <= 0.05 or any(
        sign_flip(_differences(group, trials)) <= 0.05 / len(groups) for group in groups
    )
    return blocks, trials * len(cases)


def rerun_then_test(cases: list[Trials]) -> Decision:
    """Runs moved cases to 3 trials, and all cases on a close call; one test a slice, and wipe-outs."""
    moved = [case for case in cases if case.before[0] != case.after[0]]
    sizes = {group[0].category: len(group) for group in _by_category(cases)}
    blocks = _blocks_on_three(moved, sizes)
    if blocks or sign_flip(_differences(moved, 3)) > 0.15:
        return blocks, len(cases) + 2 * len(moved)
    return _blocks_on_three(cases, sizes), 3 * len(cases)


def _blocks_on_three(rerun: list[Trials], sizes: dict[str, int]) -> bool:
    everywhere = _differences(rerun, 3)
    suite = sum(sizes.values()), everywhere.count(-1), everywhere.count(1)
    if sign_flip(everywhere) <= 0.035 and _repeats(rerun):
        return True
    wipeouts_count = sum(all_drawn_broke(size, *suite[:2]) for size in sizes.values()) <= 0.05
    for group in _by_category(rerun):
        size, changes = sizes[group[0].category], _differences(group, 3)
        net = changes.count(-1) - changes.count(1)
        clustered = random_draw(size, net, *suite) if net >= max(2, size / 4) else 1
        if min(sign_flip(changes), clustered) <= 0.015 / len(sizes) and _repeats(group):
            return True
        if net == size > 1 and wipeouts_count:
            return True
    return False


def _repeats(cases: list[Trials]) -> bool:
    """The second and third trials, which played no part in choosing the cases, show the drop too."""
    drop = sum(sum(case.before[1:3]) - sum(case.after[1:3]) for case in cases) / 2
    variance = sum((side[1] - side[2]) ** 2 / 4 for case in cases for side in (case.before, case.after))
    return drop > 2.33 * sqrt(variance)


RIVALS = {
    "Any drop": any_drop,
    "A drop over 2 points": two_points,
    "Unpaired margin, overall and per category": unpaired_margin,
    "Exact paired test, overall and per category": paired_test,
    "The same on 5 trials of everything": lambda cases: paired_test(cases, 5),
    "Re-run what moved, then one test a slice": rerun_then_test,
}
