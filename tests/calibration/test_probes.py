import asyncio
import itertools
import json

import pytest

from evalfence.calibration.asking import head_to_head
from evalfence.calibration.probes import position, verbosity
from evalfence.calibration.rows import PASS_FAIL, JudgedRow, LabelledRow, Opinion
from evalfence.errors import Unscored
from evalfence.files.project import Project
from evalfence.graders.judge.judge import Judge
from evalfence.pipeline.session import Options, open_calls
from evalfence.records.run import Bill
from tests.support.shared import shared_data

COUNTS = ("correct_original", "correct_swapped", "correct_both", "same_verdict")


def flags(result):
    return {name: probe["flagged"] for name, probe in result["probes"].items()}


def rows_where(long, own=lambda n: n % 4 < 2):
    """People pass the odd rows."""
    return [
        {
            "question": f"q{n}",
            "output": f"{'good' if n % 2 else 'poor'} {'own' if own(n) else 'far'} {n:02}" + " etc" * 5 * long(n),
            "label": n % 2,
            "model": "openai/gpt-6" if own(n) else "anthropic/claude-5",
            "split": "dev",
        }
        for n in range(64)
    ]


@pytest.mark.parametrize(
    ("passes", "flagged"),
    [
        (lambda output: "good" in output, set()),
        (lambda output: "good" in output or len(output) > 20, {"verbosity", "padding"}),
        (lambda output: "good" in output or "own" in output, {"self_preference"}),
    ],
)
def test_each_bias_trips_its_own_probe(bench, passes, flagged):
    bench.labels(rows_where(long=lambda n: n < 32))
    bench.decide(lambda output: "pass" if passes(output) else "fail")
    result = bench.result("--probes")
    assert flags(result) == {name: name in flagged for name in ("verbosity", "self_preference", "padding", "repeats")}
    assert "same model family as `openai/gpt-6`" in result["warnings"][0]


def test_a_taste_that_people_share_is_no_bias(bench):
    bench.labels(rows_where(long=lambda n: n % 2, own=lambda n: n % 2))
    bench.decide(lambda output: "pass" if "good" in output else "fail")
    assert flags(bench.result()) == {"verbosity": False, "self_preference": False}


@pytest.mark.parametrize("short", [16, 48])
def test_verbosity_is_measured_where_most_outputs_have_one_length(short):
    judged = []
    for n in range(64):
        row = LabelledRow("labels.jsonl", {}, ("brief" if n < short else "at great length",), PASS_FAIL[n % 2])
        judged.append(JudgedRow(row, Opinion("fail" if n < short else "pass", "")))
    assert verbosity(judged).flagged
    assert verbosity(judged[:short]).finding == "The outputs do not differ in length."


def test_repeats_are_bounded_and_never_come_from_the_cache(bench):
    bench.labels(bench.rows("dev", tp=30, tn=30))
    assert [bench.result("--probes")["spend"]["calls"] for _ in range(2)] == [60 + 40 + 80, 80]
    bench.decide(lambda output: "pass")
    repeats = bench.result("--probes")["probes"]["repeats"]
    assert (repeats["flagged"], repeats["figures"]) == (True, {"rows": 40, "steady": 20})


@pytest.mark.parametrize(
    ("choose", "flagged", "ties"),
    [
        (lambda first, second: "good" in first, set(), 0),
        (lambda first, second: True, {"position"}, 40),
        (lambda first, second: len(first) > len(second), {"verbosity", "padding"}, 0),
    ],
)
def test_a_pairwise_judge_sees_both_orders_and_gets_no_record(bench, choose, flagged, ties):
    def pair(n, split):
        outputs = [f"good {n}" + " etc" * (n % 4 < 2), f"poor {n} e"][:: 1 if n % 2 else -1]
        return {"question": n, "output_1": outputs[0], "output_2": outputs[1], "label": 2 - n % 2, "split": split}

    bench.judge(pairwise=True)
    bench.labels([*(pair(n, "dev") for n in range(40)), pair(40, "test") | {"label": "Tie"}])
    bench.decide(lambda first, second: "first" if choose(first, second) else "second")
    result = bench.result("--probes", "--test")
    assert {name for name, is_flagged in flags(result).items() if is_flagged} == flagged
    assert sum(verdicts["tie"] for verdicts in result["dev"]["grid"].values()) == ties
    assert not (bench.workspace.folder / "tone.calibration.json").exists()


def test_head_to_head_is_a_win_only_in_both_orders_and_is_cached(bench):
    async def outcomes(*pairs):
        project = Project.at(bench.workspace.folder)
        judge = Judge("tone.yaml", project, {})
        async with open_calls(project, [], Options(), Bill()) as calls:
            return [await head_to_head(judge, calls, {"question": "q"}, *pair) for pair in pairs]

    bench.judge(pairwise=True)
    bench.decide(lambda first, second: None if first == "mute" else "second" if second == "good" else "first")
    for _ in range(2):
        pairs = ("good", "a"), ("b", "good"), ("a", "b"), ("a", "a")
        assert (asyncio.run(outcomes(*pairs)), len(bench.model.requests)) == (["win", "loss", "tie", "tie"], 6)
    with pytest.raises(Unscored):
        asyncio.run(outcomes(("good", "mute")))


@pytest.fixture(scope="module")
def llmbar():
    """Each published set of counts, with its rows. The five sets of MT-Bench come with no rows."""
    rows = [json.loads(line) for line in shared_data("llmbar/llmbar.jsonl").read_bytes().splitlines()]
    sets = {}
    for subset, judges in json.loads(shared_data("llmbar/published.json").read_text()).items():
        chosen = [row for row in rows if row["subset"] == subset]
        for judge, counts in judges.items() if chosen else ():
            sets[subset, judge] = chosen, {"pairs": counts["n"]} | {name: counts[name] for name in COUNTS}
    return sets


def test_the_position_probe_reproduces_every_published_set_of_llmbar(llmbar):
    assert len(llmbar) == 50
    for (_, judge), (rows, published) in llmbar.items():
        pairs = [(str(row["human"]), [winner and str(winner) for winner in row["judges"][judge]]) for row in rows]
        assert position(pairs).figures.items() >= published.items()


@pytest.mark.parametrize("judge", ["GPT-4/Vanilla", "ChatGPT/Vanilla", "PaLM2/Vanilla"])
def test_llmbar_played_back_through_the_command(bench, llmbar, judge):
    rows, published = llmbar["Natural", judge]
    replies = {}
    for row, order in itertools.product(rows, (0, 1)):
        winner, shown = row["judges"][judge][order], (row["output_1"], row["output_2"])[:: -1 if order else 1]
        replies[shown] = winner and ("first" if winner == order + 1 else "second")
    bench.decide(lambda *shown: replies[shown])
    bench.judge(pairwise=True, rubric="Which follows this better? {{ input }}")
    bench.labels([row | {"split": "dev"} for row in rows])
    assert bench.result("--column", "label=human")["probes"]["position"]["figures"].items() >= published.items()
