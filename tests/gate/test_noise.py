import csv
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.gate.noise.assess import assess
from evalfence.gate.noise.sensitivity import cases_to_catch, cases_to_protect, smallest_drop
from evalfence.gate.noise.types import RULES, Pair, Reruns
from tests.support.shared import shared_data

PASS, FAIL = [1, 1, 1], [0, 0, 0]
STEADY, BROKE, FIXED, FAILING = (PASS, PASS), (PASS, FAIL), (FAIL, PASS), (FAIL, FAIL)


def suite(**categories):
    """Cases with every trial present, from a list of (before, after) for each category."""
    return [
        Pair(f"{name}-{index}", name, before, after, len(before), len(after))
        for name, cases in categories.items()
        for index, (before, after) in enumerate(cases)
    ]


def check(full, graders=None, start=(3, 1), **settings):
    """Reveals the trials of `full` as they are asked for: the assessment, the trials used and the rounds."""
    counts = {pair.id: list(start) for pair in full}

    def revealed(pairs):
        return [
            replace(pair, before=pair.before[: counts[pair.id][0]], after=pair.after[: counts[pair.id][1]])
            for pair in pairs
        ]

    for rounds in range(5):
        pairs = revealed(full)
        answer = assess(pairs, graders={name: revealed(of) for name, of in (graders or {}).items()}, **settings)
        if not isinstance(answer, Reruns):
            return answer, pairs, rounds
        assert answer.baseline or answer.candidate
        for pair in pairs:
            sides = (
                (answer.baseline, pair.before, pair.before_limit),
                (answer.candidate, pair.after, pair.after_limit),
            )
            for side, (wanted, trials, limit) in enumerate(sides):
                if pair.id in wanted:
                    assert len(trials) < wanted[pair.id] <= limit
                    counts[pair.id][side] = wanted[pair.id]
    raise AssertionError("the re-runs did not end")


def calls(pairs):
    return sum(len(pair.after) for pair in pairs)


def test_one_case_in_fifty_is_noise():
    answer, _, _ = check(suite(all=[STEADY] * 45 + [BROKE] + [FAILING] * 4))
    assert not answer.blocks
    assert (answer.overall.baseline, answer.overall.candidate) == pytest.approx((0.92, 0.90))
    assert answer.moved == {"all-45": "broke"}


@pytest.mark.parametrize("cases", [50, 200, 500])
def test_the_margin_without_churn_is_four_cases(cases):
    assert assess(suite(all=[STEADY] * cases)).overall.margin == 4 / cases


@pytest.mark.parametrize("churn", [0, 1, 2, 6])
@pytest.mark.parametrize("tolerance", [0, 0.03])
def test_a_drop_of_the_margin_passes_and_one_more_case_blocks(churn, tolerance):
    def overall(broken):
        cases = [FIXED] * churn + [BROKE] * (churn + broken)
        return assess(suite(all=cases + [STEADY] * (100 - len(cases))), tolerance=tolerance).overall

    allowed = round(overall(0).margin * 100)
    assert allowed >= 4 + 100 * tolerance
    assert overall(allowed).rule is None
    assert overall(allowed + 1).rule == "one-way"


def test_a_small_category_wiped_out_blocks_cheaply():
    answer, pairs, _ = check(suite(plain=[STEADY] * 30, foreign=[STEADY] * 18, discount=[BROKE] * 2))
    assert (answer.overall.rule, answer.categories["discount"].rule) == (None, "wipeout")
    assert answer.categories["discount"].margin == 0.5
    assert calls(pairs) == 54


def test_a_wipeout_amid_heavy_churn_is_only_a_warning():
    answer = assess(suite(rest=[BROKE] * 12 + [FIXED] * 14 + [STEADY] * 22, discount=[BROKE] * 2))
    assert not answer.blocks
    assert answer.unproven_wipeouts == ["discount"]


def test_a_category_with_every_case_fixed_has_a_margin():
    assert assess(suite(rest=[STEADY] * 48, discount=[FIXED] * 2)).categories["discount"].margin == 0.5


@pytest.mark.parametrize("wiped", [1, 2])
def test_a_wipeout_in_a_tiny_suite_blocks_when_nothing_else_broke(wiped):
    answer = assess(suite(**{f"c{index}": [BROKE if index < wiped else STEADY] * 2 for index in range(4)}))
    assert answer.categories["c0"].rule == "wipeout"


def test_a_category_of_one_cannot_block():
    answer = assess(suite(rest=[STEADY] * 49, lone=[BROKE]))
    assert not answer.blocks
    assert not answer.unproven_wipeouts


def test_even_churn_is_allowed_without_running_everything_again():
    answer, pairs, _ = check(suite(all=[STEADY] * 88 + [BROKE] * 6 + [FIXED] * 6))
    assert not answer.blocks
    assert calls(pairs) == 124


@pytest.mark.parametrize("cases", [1, 2, 4])
def test_a_tiny_suite_that_breaks_whole_blocks(cases):
    assert check(suite(all=[BROKE] * cases))[0].overall.rule == "collapse"


def test_flaky_gains_do_not_hide_five_broken_cases():
    cases = [BROKE] * 5 + [([0, 1, 0], PASS)] * 2 + [STEADY] * 43
    assert check(suite(all=cases))[0].overall.rule == "one-way"


def test_one_fix_is_overlooked_only_when_the_other_cases_fell_too():
    cases = [BROKE] * 5 + [FIXED] + [STEADY] * 42
    assert not assess(suite(all=cases)).blocks
    assert assess(suite(all=cases + [(PASS, [0, 1, 1])] * 3)).overall.rule == "one-way"


@pytest.mark.parametrize("stray", [0, 1, 2, 3])
def test_a_loss_hidden_by_gains_elsewhere_blocks(stray):
    gaining = [FIXED] * (4 + stray) + [BROKE] * stray + [STEADY] * (11 - 2 * stray)
    losing = [BROKE] * 6 + [STEADY] * 3 + [FAILING] * 6
    answer, _, _ = check(suite(delivery=gaining, exchange=[FIXED] * 4 + [STEADY] * 11, withdrawal=losing))
    assert answer.overall.change == pytest.approx(2 / 45)
    assert answer.categories["withdrawal"].rule == "cluster"


def test_two_newly_flaky_cases_lead_to_the_rest():
    cases = [(PASS, [0, 1, 1])] * 2 + [(PASS, [1, 0, 1])] * 6 + [STEADY] * 42
    answer, pairs, _ = check(suite(all=cases))
    assert answer.overall.rule == "flakier"
    assert calls(pairs) == 150


def test_a_flakier_category_is_run_again_alone():
    flakier = [(PASS, [0, 1, 1])] * 3 + [(PASS, [1, 0, 1])] * 9
    answer, pairs, _ = check(suite(rest=[STEADY] * 500, hard=flakier))
    assert answer.categories["hard"].rule == "flakier"
    assert calls(pairs) == 536


def test_cases_that_were_always_flaky_do_not_block_on_a_single_trial():
    rng = random.Random(0)

    def trials(count):
        return [float(rng.random() < 0.9) for _ in range(count)]

    answer = assess(suite(all=[(trials(3), trials(1)) for _ in range(2000)]))
    assert not answer.blocks
    assert answer.overall.candidate == pytest.approx(0.9, abs=0.02)


def test_selective_reruns_do_not_flatter_the_score():
    rng = random.Random(0)
    cases = [[[float(rng.random() < 0.8) for _ in range(3)] for _ in range(2)] for _ in range(5000)]
    assert check(suite(all=cases))[0].overall.candidate == pytest.approx(0.8, abs=0.015)


def test_without_reruns_the_scores_are_each_runs_own():
    overall = assess(suite(all=[([0, 1, 1], [0]), (PASS, [0]), (PASS, [1]), (PASS, [1])])).overall
    assert (overall.baseline, overall.candidate) == pytest.approx((11 / 12, 0.5))


def jittering(before, after, cases=50):
    rng = random.Random(0)
    return [[[score + rng.uniform(-0.01, 0.01) for _ in range(3)] for score in (before, after)] for _ in range(cases)]


def test_jitter_costs_no_reruns():
    answer, _, rounds = check(suite(all=jittering(0.8, 0.8)))
    assert (answer.blocks, answer.moved, rounds) == (False, {}, 0)


def test_a_small_drop_on_every_case_blocks_and_lists_them_unless_tolerated():
    cases = suite(all=jittering(0.8, 0.75))
    answer, _, _ = check(cases)
    assert answer.overall.rule == "drop"
    assert len(answer.moved) == 50
    assert not check(cases, tolerance=0.06)[0].blocks


def test_a_certain_but_negligible_drop_is_allowed():
    assert not assess(suite(all=[([0.8] * 3, [0.799] * 3)] * 50)).blocks


def test_losing_a_little_on_both_cases_is_no_wipeout():
    assert not assess(suite(rest=[STEADY] * 3, pair=[(PASS, [0.75] * 3)] * 2)).blocks


def test_tolerance_does_not_excuse_a_wipeout():
    answer = assess(suite(rest=[STEADY] * 48, discount=[BROKE] * 2), tolerance=0.1)
    assert answer.categories["discount"].rule == "wipeout"


def test_a_grader_blocks_on_cases_that_already_failed_another():
    overall = suite(all=[FAILING] * 10 + [STEADY] * 40)
    graders = {"tone": overall, "tool": suite(all=[BROKE] * 10 + [STEADY] * 40)}
    answer, pairs, _ = check(overall, graders)
    assert [row.rule for row in (answer.overall, *answer.graders.values())] == [None, None, "one-way"]
    assert calls(pairs) == 70
    assert list(answer.moved.values()) == ["broke"] * 10


@pytest.mark.parametrize(("own", "rule"), [(1, None), (2, "wipeout")])
def test_a_grader_of_a_few_cases_needs_two_to_block(own, rule):
    overall = suite(all=[BROKE] * own + [STEADY] * 48)
    answer, _, _ = check(overall, {"own": overall[:own], "shared": suite(all=[STEADY] * (48 + own))})
    assert answer.graders["own"].rule == rule
    assert answer.blocks == bool(rule)


def test_no_cases_give_an_empty_row():
    assert assess([]).overall.cases == 0


def test_gpt_35_from_march_to_june_is_blocked_for_composites():
    with shared_data("llmdrift/scores.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    march, june = (
        {(row["case_id"], row["category"]): [float(row["score"])] for row in rows if row["system"] == system}
        for system in ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613")
    )
    answer = assess([Pair(*case, march[case], june[case], 1, 1) for case in march])
    assert (answer.overall.rule, round(answer.overall.change, 2)) == (None, 0.22)
    composite = answer.categories["composite"]
    assert (composite.rule, round(composite.change, 2)) == ("one-way", -0.22)


@pytest.mark.parametrize(("cases", "total"), [(1, 50), (2, 50), (2, 5), (12, 50), (30, 200), (47, 50)])
def test_the_smallest_drop_is_the_first_that_blocks(cases, total):
    def blocks(broken):
        part = [BROKE] * broken + [STEADY] * (cases - broken)
        return assess(suite(part=part, rest=[STEADY] * (total - cases))).blocks

    first = next((broken / cases for broken in range(cases + 1) if blocks(broken)), None)
    assert smallest_drop(cases, total, categories=2) == first


def test_the_cases_needed():
    assert [cases_to_protect(sizes) for sizes in ([], [1], [4, 2], [20, 16, 12, 2], [2] * 77)] == [2, 2, 2, 2, 3]
    assert (cases_to_catch(0.05), cases_to_catch(0.05, tolerance=0.05)) == (100, None)
    assert smallest_drop(100, 100) == 0.05


scores = st.lists(st.sampled_from([0.0, 0.0, 1.0, 1.0, 1.0, 0.5, 0.93]), min_size=1, max_size=5)
cases = st.lists(st.tuples(scores, scores) | st.sampled_from([STEADY, BROKE]), min_size=1, max_size=20)
suites = st.dictionaries(st.sampled_from("abcd"), cases, min_size=1).map(lambda named: suite(**named))
starts = st.sampled_from([(3, 1), (1, 1), (1, 3), (5, 5)])


@given(suites, starts, st.randoms(use_true_random=True))
def test_the_same_trials_get_the_same_assessment_in_any_order_with_no_more_to_be_had(full, start, rng):
    answer, pairs, _ = check(full, start=start)
    closed = [replace(pair, before_limit=len(pair.before), after_limit=len(pair.after)) for pair in pairs]
    rng.shuffle(closed)
    assert assess(closed) == answer


@given(suites, starts, st.sampled_from([0, 0.05, 1]))
def test_every_row_adds_up(full, start, tolerance):
    answer, _, _ = check(full, {"some": full[::2]}, start, tolerance=tolerance)
    for row in (answer.overall, *answer.categories.values(), *answer.graders.values()):
        assert row.baseline + row.change == pytest.approx(row.candidate)
        assert all(0 <= share <= 1 for share in (row.baseline, row.candidate, row.margin))
        assert (row.rule in RULES and row.change < 0) if row.rule else -row.change <= row.margin


@given(suites, starts)
def test_unchanged_trials_ask_for_nothing(full, start):
    answer, _, rounds = check([replace(p, after=p.before, after_limit=99) for p in full], start=start)
    assert (answer.blocks, answer.moved, rounds) == (False, {}, 0)
