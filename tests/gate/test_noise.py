"""The tests for noise, on scores alone."""

import csv
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.gate.noise.assess import Strictness, assess, assess_as_is
from evalfence.gate.noise.count_test import Counts, CountTest
from evalfence.gate.noise.pairs import Pair
from evalfence.gate.noise.reruns import Reruns
from evalfence.gate.noise.sensitivity import fewest_to_block
from evalfence.gate.noise.slices import SUITE, SliceName
from evalfence.records.history import Churn
from evalfence.records.structs import replace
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


def named(subscores):
    """Takes a text for a grader's name."""
    return {SliceName(name) if isinstance(name, str) else name: pairs for name, pairs in (subscores or {}).items()}


def assessed(pairs, subscores=None, **settings):
    return assess_as_is(pairs, named(subscores), Strictness(**settings))


def category(assessment, name):
    return assessment.slices[SliceName(category=name)]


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
        answer = assess(pairs, {name: revealed(of) for name, of in named(graders).items()}, Strictness(**settings))
        if not isinstance(answer, Reruns):
            return answer, pairs, rounds
        assert answer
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


def test_one_case_in_fifty_is_allowed():
    answer, _, _ = check(suite(all=[STEADY] * 45 + [BROKE] + [FAILING] * 4))
    assert not answer.blocks
    assert (answer.slices[SUITE].baseline, answer.slices[SUITE].candidate) == pytest.approx((0.92, 0.90))
    assert answer.moved == {"all-45": "broke"}


@pytest.mark.parametrize(("cases", "allowed"), [(2, 1), (5, 1), (10, 1), (20, 2), (50, 3), (200, 3), (500, 4)])
def test_the_margin_follows_from_the_number_of_cases(cases, allowed):
    assert assessed(suite(all=[STEADY] * cases)).slices[SUITE].margin == allowed / cases


@pytest.mark.parametrize("cases", [5, 20, 100, 500, 5000])
@pytest.mark.parametrize("settings", [{}, {"new_model": True}, {"churn": Churn(0.3)}, {"has_reference": True}])
def test_five_broken_and_none_fixed_blocks_at_any_size(cases, settings):
    broken = {f"c{index}": [BROKE] for index in range(5)}
    assert assessed(suite(**broken, rest=[STEADY] * (cases - 5)), **settings).blocks


@pytest.mark.parametrize("churn", [0, 1, 2, 6])
@pytest.mark.parametrize("tolerance", [0, 0.03])
def test_a_drop_of_the_margin_passes_and_one_more_case_blocks(churn, tolerance):
    def overall(broken):
        cases = [FIXED] * churn + [BROKE] * (churn + broken)
        return assessed(suite(all=cases + [STEADY] * (100 - len(cases))), tolerance=tolerance).slices[SUITE]

    allowed = round(overall(0).margin * 100)
    assert allowed >= 3 + 100 * tolerance
    assert overall(allowed).rule is None
    assert overall(allowed + 1).rule == "count"
    assert overall(allowed).p_value > overall(allowed).level >= overall(allowed + 1).p_value


def test_a_suite_that_is_known_to_churn_gets_a_wider_margin():
    cases = suite(all=[STEADY] * 42 + [BROKE] * 6 + [FIXED] + [FAILING])
    assert assessed(cases).blocks
    assert not assessed(cases, churn=Churn(0.1)).blocks


def test_a_small_category_wiped_out_blocks_cheaply():
    answer, pairs, _ = check(suite(plain=[STEADY] * 30, foreign=[STEADY] * 18, discount=[BROKE] * 2))
    assert list(answer.blocking) == [SliceName(category="discount")]
    assert category(answer, "discount").margin == 0.5
    assert calls(pairs) == 54


@pytest.mark.parametrize("wiped", [1, 2])
def test_a_wipeout_in_a_tiny_suite_blocks(wiped):
    answer = assessed(suite(**{f"c{index}": [BROKE if index < wiped else STEADY] * 2 for index in range(4)}))
    assert category(answer, "c0").rule == "count"


def test_a_category_of_one_cannot_block():
    assert not assessed(suite(rest=[STEADY] * 49, lone=[BROKE])).blocks


def test_copies_of_one_input_count_once():
    cases = suite(all=[BROKE] * 6 + [STEADY] * 14)
    assert assessed(cases).blocks
    copies = [replace(pair, inputs="one question") if pair.after == FAIL else pair for pair in cases]
    answer = assessed(copies)
    assert (answer.blocks, answer.slices[SUITE].counts.broke, len(answer.moved)) == (False, 1, 6)


def test_even_churn_is_allowed_without_running_everything_again():
    answer, pairs, _ = check(suite(all=[STEADY] * 88 + [BROKE] * 6 + [FIXED] * 6))
    assert not answer.blocks
    assert calls(pairs) == 124


def test_flaky_gains_do_not_hide_broken_cases():
    cases = [BROKE] * 4 + [([0, 1, 0], PASS)] * 2 + [STEADY] * 44
    assert check(suite(all=cases))[0].slices[SUITE].rule == "count"


@pytest.mark.parametrize("stray", [0, 1, 2, 3])
def test_a_loss_hidden_by_gains_elsewhere_blocks(stray):
    gaining = [FIXED] * (4 + stray) + [BROKE] * stray + [STEADY] * (11 - 2 * stray)
    losing = [BROKE] * 6 + [STEADY] * 3 + [FAILING] * 6
    answer, _, _ = check(suite(delivery=gaining, exchange=[FIXED] * 4 + [STEADY] * 11, withdrawal=losing))
    assert answer.slices[SUITE].change == pytest.approx(2 / 45)
    assert category(answer, "withdrawal").rule == "count"


def test_two_newly_flaky_cases_lead_to_the_rest():
    cases = [(PASS, [0, 1, 1])] * 2 + [(PASS, [1, 0, 1])] * 6 + [STEADY] * 42
    answer, pairs, _ = check(suite(all=cases))
    assert answer.slices[SUITE].rule == "shift"
    assert calls(pairs) == 150


def test_a_flakier_category_is_run_again_alone():
    flakier = [(PASS, [0, 1, 1])] * 3 + [(PASS, [1, 0, 1])] * 9
    answer, pairs, _ = check(suite(rest=[STEADY] * 500, hard=flakier))
    assert category(answer, "hard").rule == "shift"
    assert calls(pairs) == 536


def test_selective_reruns_do_not_flatter_the_score():
    rng = random.Random(0)
    cases = [[[float(rng.random() < 0.8) for _ in range(3)] for _ in range(2)] for _ in range(5000)]
    assert check(suite(all=cases))[0].slices[SUITE].candidate == pytest.approx(0.8, abs=0.015)


def test_cases_that_were_always_flaky_do_not_block_on_a_single_trial():
    rng = random.Random(0)

    def trials(count):
        return [float(rng.random() < 0.9) for _ in range(count)]

    answer = assessed(suite(all=[(trials(3), trials(1)) for _ in range(2000)]))
    assert not answer.blocks
    assert answer.slices[SUITE].candidate == pytest.approx(0.9, abs=0.02)


def test_without_reruns_the_scores_are_each_runs_own():
    overall = assessed(suite(all=[([0, 1, 1], [0]), (PASS, [0]), (PASS, [1]), (PASS, [1])])).slices[SUITE]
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
    assert answer.slices[SUITE].rule == "shift"
    assert len(answer.moved) == 50
    assert not check(cases, tolerance=0.06)[0].blocks


def test_a_certain_but_negligible_drop_is_allowed():
    assert not assessed(suite(all=[([0.8] * 3, [0.794] * 3)] * 50)).blocks


@pytest.mark.parametrize("tolerance", [0.1, 0.5, 0.99])
def test_tolerance_does_not_excuse_a_wipeout(tolerance):
    assert category(assessed(suite(rest=[STEADY] * 48, discount=[BROKE] * 2), tolerance=tolerance), "discount").rule
    assert assessed(suite(all=[BROKE] * 10), tolerance=tolerance).blocks


def test_a_grader_blocks_on_cases_that_already_failed_another():
    overall = suite(all=[FAILING] * 10 + [STEADY] * 40)
    graders = {"tone": overall, "tool": suite(all=[BROKE] * 10 + [STEADY] * 40)}
    answer, pairs, _ = check(overall, graders)
    assert list(answer.blocking) == [SliceName(grader="tool")]
    assert calls(pairs) == 70
    assert list(answer.moved.values()) == ["broke"] * 10


def test_a_graders_loss_in_one_category_is_not_hidden_by_its_gains_in_another():
    overall = suite(gains=[FAILING] * 38, loses=[FAILING] * 12)
    tool = suite(gains=[FIXED] * 5 + [STEADY] * 33, loses=[BROKE] * 5 + [STEADY] * 7)
    assert list(assessed(overall, {"tone": overall, "tool": tool}).blocking) == [SliceName("tool", "loses")]


def test_the_same_cases_under_several_names_are_tested_and_charged_once():
    plain = suite(rare=[BROKE] * 2, common=[STEADY] * 30, other=[STEADY] * 18)
    renamed = [replace(pair, label=pair.category, tags=["all", pair.category]) for pair in plain]
    answer = assessed(renamed)
    assert answer.blocking == assessed(plain).blocking
    assert answer.slices[SliceName(label="rare")] == answer.slices[SliceName(tag="rare")] == category(answer, "rare")
    assert answer.slices[SliceName(tag="all")] == answer.slices[SUITE]


def test_a_grader_that_turns_flaky_blocks_though_another_hides_it():
    flakier = suite(**{name: [(PASS, [0, 1, 1])] * 2 + [STEADY] * 10 for name in "abcde"})
    failing = suite(**{name: [FAILING] * 2 + [STEADY] * 10 for name in "abcde"})
    answer, _, _ = check(failing, {"tone": failing, "facts": flakier})
    assert {name: tested.rule for name, tested in answer.blocking.items()} == {SliceName("facts"): "shift"}


def test_a_grader_gets_as_much_of_the_shift_test_as_the_cases_own_score():
    pairs = suite(a=[STEADY] * 25, b=[STEADY] * 25)
    slices = assessed(pairs, {"tone": pairs, "facts": pairs}).slices
    assert slices[SliceName("facts")].shift_level == slices[SUITE].shift_level == pytest.approx(0.05 / 3 * 2 / 3 / 3)


@pytest.mark.parametrize("sizes", [(10,), (37,), (7, 6, 5, 2), (20, 16, 12, 2)])
def test_the_reference_gets_only_the_alpha_that_the_change_leaves(sizes):
    def charge(row):
        """The p-value of the fewest breaks that block."""
        fewest = round(row.margin * row.cases) + 1
        test = CountTest(Counts(row.cases, fewest), Counts(sum(sizes)), Churn().rate)
        return test.p_value

    answer = assessed(suite(**{f"c{size}": [STEADY] * size for size in sizes}), has_reference=True)
    assert sum(map(charge, answer.slices.values())) + answer.count_alpha_left == pytest.approx(0.05)
    assert answer.count_alpha_left >= 0.05 / 9


def test_no_cases_give_no_slices():
    assert assessed([]).slices == {}


def test_gpt_35_from_march_to_june_is_blocked_for_composites():
    with shared_data("llmdrift/scores.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    march, june = (
        {(row["case_id"], row["category"]): [float(row["score"])] for row in rows if row["system"] == system}
        for system in ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613")
    )
    answer = assessed([Pair(*case, march[case], june[case], 1, 1) for case in march])
    assert (answer.slices[SUITE].rule, round(answer.slices[SUITE].change, 2)) == (None, 0.22)
    composite = category(answer, "composite")
    assert (composite.rule, round(composite.change, 2)) == ("count", -0.22)


@pytest.mark.parametrize(("cases", "total"), [(1, 50), (2, 50), (2, 5), (12, 50), (30, 200), (47, 50)])
@pytest.mark.parametrize("has_reference", [False, True])
def test_the_fewest_to_block_is_the_first_that_blocks(cases, total, has_reference):
    def blocks(broken):
        part = [BROKE] * broken + [STEADY] * (cases - broken)
        return assessed(suite(part=part, rest=[STEADY] * (total - cases)), has_reference=has_reference).blocks

    first = next((broken for broken in range(cases + 1) if blocks(broken)), None)
    assert fewest_to_block(cases, [total - cases], Strictness(has_reference=has_reference)) == first


scores = st.lists(st.sampled_from([0.0, 0.0, 1.0, 1.0, 1.0, 0.5, 0.93]), min_size=1, max_size=5)
cases = st.lists(st.tuples(scores, scores) | st.sampled_from([STEADY, STEADY, BROKE, FIXED]), min_size=1, max_size=20)
suites = st.dictionaries(st.sampled_from("abcd"), cases, min_size=1).map(lambda named: suite(**named))
starts = st.sampled_from([(3, 1), (1, 1), (1, 3), (5, 5)])
churns = st.sampled_from([Churn(), Churn(0.1, 0.005), Churn(0.025)])


@given(suites, churns, st.sampled_from([0, 0.05, 0.5]), st.randoms(use_true_random=False))
def test_breaking_more_never_lifts_a_block(pairs, churn, tolerance, rng):
    pairs = [replace(pair, steady=rng.random() < 0.5, inputs=rng.choice(["", "", "", "copy"])) for pair in pairs]
    for pair in pairs:
        pair.tags = rng.sample("xyz", rng.randrange(3))
        pair.label = rng.choice([pair.category, "rare", "common", "common"])
    in_grader = [index for index in range(len(pairs)) if rng.random() < 0.7]
    breakable = [index for index, pair in enumerate(pairs) if min(pair.before) == 1 and pair.inputs != "copy"]
    rng.shuffle(breakable)

    settings = {"churn": churn, "tolerance": tolerance, "has_reference": rng.random() < 0.5}
    fields = {SliceName("some", field=name): list(pairs) for name in ("total", "vendor")}

    def blocking():
        graders = {"some": [pairs[index] for index in in_grader]} if in_grader else {}
        return set(assessed(pairs, graders | fields, **settings).blocking)

    blocked = blocking()
    for index in breakable[:8]:
        # The case breaks, or one field does, or both.
        for scores in rng.sample([pairs, *fields.values()], rng.randint(1, 2)):
            scores[index] = replace(scores[index], after=[0.0] * len(scores[index].after))
        assert blocking() >= blocked
        blocked = blocking()


@given(suites, starts, st.randoms(use_true_random=True))
def test_the_same_trials_get_the_same_assessment_in_any_order(full, start, rng):
    answer, pairs, _ = check(full, start=start)
    rng.shuffle(pairs)
    assert assessed(pairs) == answer


@given(suites, starts, st.sampled_from([0, 0.05, 0.9]))
def test_every_row_adds_up(full, start, tolerance):
    answer, _, _ = check(full, {"some": full[::2]}, start, tolerance=tolerance)
    for row in answer.slices.values():
        assert all(0 <= share <= 1 for share in (row.baseline, row.candidate, row.margin, row.p_value))
        assert row.rule or -row.change <= row.margin
        assert row.rule != "count" or (row.p_value <= row.level and row.counts.broke >= row.counts.fixed + 2)


@given(suites, starts)
def test_unchanged_trials_ask_for_nothing(full, start):
    answer, _, rounds = check([replace(p, after=p.before, after_limit=99) for p in full], start=start)
    assert (answer.blocks, answer.moved, rounds) == (False, {}, 0)
