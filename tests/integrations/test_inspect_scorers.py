"""The scorers here are written as Inspect logs them."""

import json
from pathlib import Path

import pytest

LOG = Path(__file__).parents[1] / "targets/outputs/inspect.json"
INCLUDES = {"name": "includes", "options": {}}
EXACT = {"name": "match", "options": {"location": "exact"}}
ANYWHERE = {"name": "match", "options": {"location": "any"}}
JUDGE = {"name": "model_graded_qa", "options": {}}


def write_log(workspace, names, scorers, judge="a/judge", port=1):
    """Writes a log in which every scorer passes every sample."""
    log = json.loads(LOG.read_bytes())
    log["eval"]["scorers"] = scorers
    log["eval"]["model_roles"] = {"grader": {"model": judge, "config": {}, "base_url": f"http://localhost:{port}"}}
    log["samples"] = [sample for sample in log["samples"] if not sample.get("error")]
    for sample in log["samples"]:
        sample["scores"] = {name: {"value": "C"} for name in names.split()}
    workspace.write("log.json", json.dumps(log))


@pytest.mark.parametrize(
    ("grader", "change", "changed"),
    [
        ({}, ("match match1 model_graded_qa", [ANYWHERE, ANYWHERE, JUDGE]), ["match1"]),
        ({}, ("match match1", [ANYWHERE, EXACT]), ["model_graded_qa"]),
        ({}, ("match match1 model_graded_qa", [ANYWHERE, EXACT, JUDGE], "a/lenient"), ["model_graded_qa"]),
        ({}, ("match match1 model_graded_qa includes", [EXACT, ANYWHERE, JUDGE, INCLUDES], "a/judge", 2), None),
        ({"score": "match1"}, ("match match1", [EXACT, ANYWHERE]), ["match1"]),
        ({"score": "match"}, ("match", [ANYWHERE]), None),
        ({"type": "regex", "pattern": ".*"}, ("includes", [INCLUDES]), None),
    ],
)
def test_a_change_to_a_scorer_blocks_if_the_gate_relies_on_it(workspace, grader, change, changed):
    write_log(workspace, "match match1 model_graded_qa", [ANYWHERE, EXACT, JUDGE])
    workspace.configure(cases="log.json", target={"outputs": "log.json"}, graders=[{"type": "recorded", **grader}])
    workspace.record()
    write_log(workspace, *change)
    verdict = workspace.check()
    figures = {finding["code"]: finding["figures"] for finding in verdict["findings"]}
    assert figures.get("scorers-changed", {}).get("scorers") == changed
    assert verdict["verdict"] == ("block" if changed else "allow")


def test_a_baseline_that_names_no_scorers_is_still_compared(workspace):
    write_log(workspace, "match", None)
    workspace.configure(cases="log.json", target={"outputs": "log.json"}, graders=[{"type": "recorded"}])
    workspace.record()
    write_log(workspace, "match", [EXACT])
    assert workspace.check()["verdict"] == "allow"
