import json
from pathlib import Path

import pytest

from tests.support.workspace import jsonl, numbered

WRITTEN = Path(__file__).parent / "outputs"
SHOP = Path(__file__).parents[1] / "integrations/promptfoo/results.json"


def gate_on(workspace, file, score=None, **choice):
    workspace.write(file.name, file.read_bytes())
    graders = [{"type": "recorded", "score": score}]
    workspace.configure(cases=file.name, target={"outputs": file.name, **choice}, graders=graders)


def scores(run):
    return [sorted((trial["score"] for trial in entry["trials"]), key=str) for entry in run["cases"]]


def test_promptfoo_s_verdicts_stand_unless_it_checked_nothing_or_its_grader_was_down(workspace):
    gate_on(workspace, WRITTEN / "promptfoo.json", prompt="plain")
    run, unscored = workspace.record(), [None, None]
    assert scores(run) == [[1, 1], [0, 1], unscored, [0, 0], unscored, [1, 1], unscored]
    assert run["cases"][0]["case"]["category"] == "greetings"


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
@pytest.mark.parametrize(("score", "hello"), [(None, [0, 0]), ("includes", [1, 1])])
def test_inspect_s_lowest_score_counts_unless_one_is_named(workspace, name, score, hello):
    gate_on(workspace, WRITTEN / name, score)
    assert scores(workspace.record()) == [[1, 1], [0, 0], [0, 1], hello, [None, None]]


def test_a_misspelt_score_is_never_a_pass(workspace):
    gate_on(workspace, WRITTEN / "inspect.json", "include")
    done = workspace.call("run")
    assert (done.code, "Did you mean `includes`?" in done.printed) == (3, True)


def test_the_results_file_alone_gates_a_change(workspace):
    gate_on(workspace, SHOP)
    workspace.record()
    assert workspace.check()["verdict"] == "allow"
    results = workspace.json("results.json")
    for row in results["results"]["results"]:
        row["success"] = False
    workspace.write("results.json", json.dumps(results))
    assert workspace.check()["verdict"] == "block"


def test_every_trial_in_the_file_is_used(workspace):
    workspace.cases(numbered(1))
    workspace.write("outputs.jsonl", jsonl({"id": "c0", "output": "", "score": s} for s in (1, "PASS", 0.5, False, 7)))
    workspace.configure(target={"outputs": "outputs.jsonl"}, graders=[{"type": "recorded"}])
    assert scores(workspace.record()) == [[0, 0.5, 1, 1, None]]
