"""A quick, seeded part of `python -m benchmarks.gate`. Its limits leave room for the error of so few draws."""

import json
import random
from statistics import fmean

from benchmarks.gate import tables
from benchmarks.gate.cells import CORE, SLICES
from benchmarks.gate.chains import after_real_rewrites
from benchmarks.gate.changes import COUNTS, REAL_CHANGES
from benchmarks.gate.count_public_results import count
from tests.support.shared import shared_data


def test_real_regressions_are_caught_far_more_often_than_by_a_paired_test():
    results = {True: [], False: []}
    for change in REAL_CHANGES:
        results[change.harmless] += [tables.replay(change, size, 60, seed=1) for size in tables.SIZES]
    assert fmean(result["evalfence"] for result in results[True]) <= 0.05
    assert fmean(result["evalfence"] for result in results[False]) >= 0.57
    assert fmean(result["Paired test"] for result in results[False]) <= 0.4


def test_history_catches_three_broken_cases_of_fifty():
    rng = random.Random(1)
    blocked, caught, calls = map(fmean, zip(*(after_real_rewrites(50, 3, rng) for _ in range(60)), strict=True))
    assert (blocked <= 0.1, caught >= 0.6, calls <= 1.7) == (True, True, True)


def test_simulated_regressions_are_caught_and_harmless_changes_allowed():
    blocked = {cell: tables.measure(cell, 40, seed=1)[0] for cell in CORE}
    assert fmean(share for cell, share in blocked.items() if cell.harmless) <= 0.06
    assert fmean(share for cell, share in blocked.items() if not cell.harmless) >= 0.92


def test_fields_labels_and_tags_add_few_false_blocks():
    cells = [cell for cell in SLICES if cell.scenario in ("reworded", "category")]
    blocked = {cell: tables.measure(cell, 8, seed=1)[0] for cell in cells}
    assert fmean(share for cell, share in blocked.items() if cell.harmless) <= 0.05
    assert fmean(share for cell, share in blocked.items() if not cell.harmless) >= 0.85


def test_the_count_tables_are_those_of_the_public_results():
    assert json.loads(json.dumps(count(shared_data("prompt-rewrites/scores.csv").parents[1]))) == COUNTS
