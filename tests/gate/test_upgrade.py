"""A baseline whose grades an earlier evalfence got wrong neither blocks nor hides a regression."""

import json

import pytest

from tests.support.workspace import numbered, wrong_on


def record_with_scores(workspace, score):
    """Records a baseline, and gives every trial this score under the same graders' fingerprints."""
    run = workspace.record()
    for entry in run["cases"]:
        for trial in entry["trials"]:
            trial["score"] = trial["grades"][0]["score"] = score
    workspace.write("baseline.json", json.dumps(run))


@pytest.mark.parametrize(
    ("stored", "wrong_before", "wrong_after", "verdict"),
    [(0, 0, 0, "allow"), (1, 29, 29, "allow"), (1, 15, 15, "allow"), (0, 0, 10, "block"), (1, 15, 25, "block")],
)
def test_only_the_change_to_the_app_decides(workspace, stored, wrong_before, wrong_after, verdict):
    workspace.cases(numbered(30))
    workspace.configure()
    workspace.write("app.py", wrong_on(range(wrong_before)))
    record_with_scores(workspace, stored)
    workspace.write("app.py", wrong_on(range(wrong_after)))
    assert workspace.check()["verdict"] == verdict
