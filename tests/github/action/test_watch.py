"""`watch` hides nothing that the code was seen to read from a skip or a remembered verdict."""

import sys

import pytest

from tests.support.action import act, gate, propose
from tests.support.workspace import app, config, jsonl, numbered

RIGHT, WRONG = "WORD = 'right'", "WORD = 'wrong'"
SKIPPED, CARRIED = "touches nothing", "was carried over"
FILES = {
    "evalfence.yaml": config(target={"python": "app.py:answer", "watch": ["app.py"]}),
    "cases.jsonl": jsonl(numbered(6)),
    "app.py": "from rules import WORD\n" + app("os.getenv('WORD', WORD)"),
    "rules.py": RIGHT,
}


def record(hub, files):
    hub.commit("main", files)
    step = act(hub.job("push"))
    assert step.exit_code == 0, step.log
    return step


@pytest.mark.parametrize("recorded", [True, False])
def test_an_omitted_module_blocks_a_pull_request(hub, recorded):
    if recorded:
        record(hub, FILES)
    else:
        hub.commit("main", FILES)
    step = gate(hub, propose(hub, {"rules.py": WRONG}))
    assert (step.exit_code, step.outputs["score"]) == (1, "0"), step.log


def test_unrelated_changes_are_still_skipped_and_an_omitted_module_is_not_carried_over(hub):
    record(hub, FILES)
    assert CARRIED in record(hub, {"README.md": "One"}).summary
    pr = propose(hub, {"README.md": "Two"})
    assert f"{SKIPPED} that the suite depends on." in gate(hub, pr).summary
    hub.commit("main", {"rules.py": WRONG})
    step = act(hub.job("push"))
    assert (step.exit_code, "No case passes" in step.summary) == (3, True), step.log


def test_a_changed_variable_is_neither_skipped_nor_carried_over(hub):
    record(hub, FILES)
    pr = propose(hub, {"README.md": "Two"})
    step = act(hub.job("pull_request", pr), env={"WORD": "wrong"})
    assert (step.exit_code, step.outputs["score"]) == (1, "0"), step.log
    hub.commit("main", {"README.md": "One"})
    step = act(hub.job("push"), env={"WORD": "wrong"})
    assert (step.exit_code, "No case passes" in step.summary) == (3, True), step.log


def test_an_allow_is_not_remembered_once_a_module_that_the_change_added_breaks(hub):
    record(hub, FILES)
    pr = propose(hub, {"app.py": "from extra import WORD\n" + app("WORD"), "extra.py": RIGHT})
    assert gate(hub, pr).exit_code == 0
    hub.commit("feature", {"extra.py": WRONG})
    assert gate(hub, pr).exit_code == 1


def test_an_older_baseline_does_not_stand_for_a_base_whose_omitted_module_has_changed(hub):
    record(
        hub,
        FILES
        | {
            "app.py": "from rules import BAD\n" + app("'wrong' if inputs['n'] < BAD else 'right'"),
            "rules.py": "BAD = 5",
        },
    )
    hub.commit("main", {"rules.py": "BAD = 0"})
    step = gate(hub, propose(hub, {"rules.py": "BAD = 5"}))
    assert (step.exit_code, step.outputs["baseline-score"]) == (1, "1"), step.log


def test_a_module_that_a_grader_imports_counts(hub):
    grader = {"type": "python", "function": "checks.py:fine", "watch": ["checks.py"]}
    target = {"python": "app.py:answer", "watch": ["app.py"]}
    checks = "from words import WORD\ndef fine(output, case):\n    return output == WORD\n"
    settings = config(target=target, graders=[grader])
    record(hub, FILES | {"evalfence.yaml": settings, "checks.py": checks, "words.py": RIGHT})
    assert SKIPPED in gate(hub, propose(hub, {"README.md": "Two"}, "docs")).summary
    step = gate(hub, propose(hub, {"words.py": WRONG}))
    assert (step.exit_code != 0, step.outputs["score"]) == (True, "0"), step.log


@pytest.mark.parametrize(
    "target", [{"command": [sys.executable, "-S", "app.py"]}, {"python": "app.py:answer", "setup": "true"}]
)
def test_a_skip_says_that_it_takes_a_commands_watch_on_trust(hub, target):
    settings = config(target=target | {"watch": ["app.py"]})
    record(hub, FILES | {"evalfence.yaml": settings, "app.py": app("'right'") + "print('right')"})
    step = gate(hub, propose(hub, {"README.md": "Two"}))
    assert "This holds only if `watch` lists all" in step.summary
