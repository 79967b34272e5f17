"""Through the Action, a gate that cannot see does not allow, and a weaker grader carries nothing."""

import json

import pytest

from tests.gate.test_base_graders import LAX, STRICT, hedging
from tests.gate.test_blindness import crashing
from tests.gate.test_ways_round import RULES
from tests.support.action import act, baselines, gate, propose
from tests.support.workspace import app, config, jsonl, numbered, wrong_on


def commit_suite(hub, source, **settings):
    files = {"evalfence.yaml": config(**settings), "cases.jsonl": jsonl(numbered(20)), "rules.py": STRICT}
    hub.commit("main", files | {"app.py": source})


@pytest.mark.parametrize(
    ("source", "exit_code", "said"), [(crashing(16), 3, "ABSENT"), (app("'wrong'"), 1, "No case passes")]
)
def test_a_blind_suite_is_neither_recorded_nor_allowed_and_can_be_mended(hub, source, exit_code, said):
    commit_suite(hub, source)
    assert (act(hub.job("push")).exit_code, baselines(hub)) == (3, [])
    pr = propose(hub, {"app.py": source + "# a note\n"})
    assert gate(hub, pr).exit_code == exit_code
    assert said in hub.comments(pr)[0].body
    hub.commit("feature", {"app.py": wrong_on([])})
    assert gate(hub, pr).exit_code == 0


@pytest.mark.parametrize("recorded", [True, False])
def test_a_weaker_grader_cannot_carry_a_worse_target(hub, recorded):
    commit_suite(hub, wrong_on([]), graders=[RULES])
    if recorded:
        assert act(hub.job("push")).exit_code == 0
    step = gate(hub, propose(hub, {"rules.py": LAX, "app.py": hedging(10)}))
    assert (step.exit_code, "graders would block it" in step.summary) == (1, True), step.log


def test_pushes_carry_history_so_that_small_losses_add_up(hub):
    commit_suite(hub, wrong_on([]))
    for lost in range(3):
        hub.commit("main", {"app.py": wrong_on(range(lost)) + "# pushed\n"})
        assert act(hub.job("push")).exit_code == 0
    assert len(json.loads(baselines(hub)[-1].files["run.json"])["cases"][9]["history"]) == 2
    step = gate(hub, propose(hub, {"app.py": wrong_on(range(3))}))
    assert (step.exit_code, "Small losses have added up" in step.summary) == (1, True), step.log
