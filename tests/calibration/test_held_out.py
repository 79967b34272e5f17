"""Labels that a judge was never tuned on all serve as its test."""

import json

import pytest

from tests.support.workspace import app


def unsplit(bench, name="a", **counts):
    return [row | {"split": None} for row in bench.rows(name, **counts)]


@pytest.fixture
def thirty(bench):
    rows = unsplit(bench, tp=15, tn=15)
    bench.labels(rows)
    bench.workspace.write("app.py", app("'says-pass'"))
    bench.workspace.cases([{"question": "q"}])
    bench.workspace.configure(graders=[{"type": "judge", "judge": "tone.yaml"}])
    return rows


def test_thirty_labels_earn_a_record_that_counts_and_can_be_rechecked(bench, thirty):
    result = bench.result("--test", "--probes")
    assert (result["test"]["rows"], result["dev"], result["warnings"]) == (30, None, [])
    assert "The test also uses" in " ".join(bench.printed.split())
    assert result["probes"]["repeats"]["flagged"] is False
    bench.workspace.record()
    assert bench.result("--recheck", labels=None)["outcome"] == "steady"


def test_none_of_them_is_shown(bench):
    bench.labels(unsplit(bench, tp=10, fp=5, fn=5, tn=10))
    result = bench.result("--test", "--no-cache", code=1)
    assert not [name for name, text in bench.everything_written().items() if "-a-" in text]
    assert result["standing"]["more_labels"] is None


def test_the_report_says_how_many_more_labels_and_so_many_are_enough(bench, thirty):
    rows = unsplit(bench, tp=13, fp=2, fn=2, tn=13)
    bench.labels(rows)
    more = bench.result("--test", code=1)["standing"]["more_labels"]
    assert 1 <= more <= 15
    assert f"about {more} more labels" in " ".join(bench.printed.split())
    assert f"about {more} more labels" in bench.workspace.refusal()
    bench.labels(rows + unsplit(bench, "b", tp=more // 2, tn=more - more // 2))
    result = bench.result("--test")
    assert (result["test"]["rows"], result["times_opened"], result["warnings"]) == (30 + more, 1, [])


@pytest.mark.parametrize(
    ("counts", "more"), [({"tp": 10, "tn": 10}, 10), ({"tp": 28, "tn": 2}, 45), ({"tp": 30}, None)]
)
def test_too_few_labels_of_a_kind_are_forecast_too(bench, counts, more):
    bench.labels(unsplit(bench, **counts))
    assert bench.result("--test", code=1)["standing"]["more_labels"] == more


def test_a_look_that_changes_nothing_costs_no_labels(bench, thirty):
    bench.result()
    assert bench.result("--test")["test"]["rows"] == 30


CHANGES = {
    "rubric": lambda bench, rows: bench.judge(rubric="Is {{ question }} answered?"),
    "label": lambda bench, rows: bench.labels([rows[0] | {"label": "fail"}, *rows[1:]]),
    "row dropped": lambda bench, rows: bench.labels(rows[1:]),
}


@pytest.mark.parametrize("look", [[], ["--test"]])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_after_a_look_leaves_only_the_test_split(bench, thirty, look, change):
    bench.result(*look)
    CHANGES[change](bench, thirty)
    result = bench.result("--test", code=1)
    assert (result["untuned"], result["test"]["rows"]) == (0, 12)


def test_undoing_the_change_does_not_undo_the_tuning(bench, thirty):
    bench.result()
    bench.judge(rubric="Is {{ question }} answered?")
    bench.result()
    bench.judge()
    assert bench.result("--test", code=1)["untuned"] == 0


def test_labels_added_after_tuning_all_join_the_test(bench, thirty):
    bench.result()
    bench.judge(rubric="Is {{ question }} answered?")
    bench.labels(thirty + unsplit(bench, "b", tp=9, tn=9))
    result = bench.result("--test")
    assert (result["test"]["rows"], result["dev"]["rows"]) == (30, 14)


def test_a_split_column_cannot_put_tuned_rows_in_the_test(bench, thirty):
    bench.result()
    bench.judge(rubric="Is {{ question }} answered?")
    bench.labels([row | {"split": "test"} for row in thirty])
    assert bench.result("--test", code=1)["test"]["rows"] == 12


def test_a_record_without_its_history_leaves_only_the_test_split(bench, thirty):
    bench.result("--test")
    (bench.workspace.folder / "tone.history.json").unlink()
    assert bench.result("--test", code=1)["untuned"] == 0


def test_a_row_that_is_an_example_never_serves(bench, thirty):
    line = int(bench.result()["train"][0].rpartition(":")[2])
    (bench.workspace.folder / "tone.history.json").unlink()
    row = thirty[line - 1]
    inputs = {"question": row["question"]}
    bench.judge(examples=[{"inputs": inputs, "output": row["output"], "verdict": row["label"], "reasoning": "r"}])
    assert bench.result("--test", code=1)["test"]["rows"] == 29


def test_many_labels_of_a_few_inputs_are_not_enough(bench, thirty):
    bench.labels([row | {"case": f"c{n // 5}"} for n, row in enumerate(thirty)])
    assert "interval" in bench.result("--test", code=1)["standing"]["shortfall"]


def label_a_run(bench, answer, label_of):
    """Records 100 cases under an advisory judge, and labels 30 of the outputs that `label` picks."""
    workspace = bench.workspace
    workspace.write("app.py", app(answer))
    workspace.cases([{"id": f"c{n}", "question": f"q{n}", "n": n} for n in range(100)])
    judge = {"type": "judge", "judge": "tone.yaml"}
    workspace.configure(graders=[{"type": "length", "min_words": 1}, judge | {"trust": "advisory"}])
    workspace.record()
    workspace.call("label", "baseline.json", "--count", 30, stdin="p\n" * 30)
    rows = [json.loads(line) for line in workspace.read("labels.jsonl").splitlines()]
    rows = [row | {"label": label_of(row, position)} for position, row in enumerate(rows)]
    bench.labels(rows)
    workspace.configure(graders=[judge])
    return rows


def test_thirty_outputs_that_label_picks_have_both_verdicts_and_earn_a_record(bench):
    rows = label_a_run(bench, "'says-fail' if inputs['n'] < 10 else 'says-pass'", lambda row, _: row["output"][5:])
    assert sum(row["label"] == "fail" for row in rows) == 8
    assert bench.result("--test")["confusion"] == {"tp": 22, "fp": 0, "fn": 0, "tn": 8}
    (grader,) = bench.workspace.record()["graders"].values()
    assert grader["agreement"] == {"tp": 27, "fp": 0, "fn": 0, "tn": 3}


def test_favouring_rare_verdicts_does_not_flatter_a_lenient_judge(bench):
    def label_of(row, position):
        return "fail" if position in range(10, 14) else row["output"][5:]

    label_a_run(bench, "'says-fail' if inputs['n'] < 10 else 'says-pass'", label_of)
    result = bench.result("--test", code=1)
    assert result["confusion"] == {"tp": 19, "fp": 3, "fn": 0, "tn": 8}  # unweighted, a kappa of 0.77
    assert result["kappa"] == pytest.approx(0.56, abs=0.01)


def test_a_damaged_stratum_is_named(bench, thirty):
    bench.labels([thirty[0] | {"label_stratum": {"outputs": 0}}])
    assert "labels.jsonl:1: `label_stratum`" in bench.call().printed
