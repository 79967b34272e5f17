"""Cost and latency. Latencies are written into stored runs, since no test may depend on the clock."""

import json
import random

import pytest

from tests.support.workspace import app, numbered

REPORTING = {"python": "app.py:answer", "output": "text", "cost": "cost"}


def costing(workspace, dollars, **gate):
    workspace.write("app.py", app(f"{{'text': 'right', 'cost': {dollars}}}"))
    workspace.configure(target=REPORTING, gate=gate)


@pytest.mark.parametrize(
    ("limit", "after", "expected"),
    [
        ({"max_increase": 0.25}, "0.012 * (1 + inputs['n'])", "allow"),
        ({"max_increase": 0.25}, "0.013 * (1 + inputs['n'])", "block"),
        ({"max_increase": 0}, "0.01 * (1 + inputs['n']) + [0.01, -0.009][inputs['n'] % 2]", "allow"),
        ({"max": 0.2}, "0.19", "allow"),
        ({"max": 0.2}, "0.21", "block"),
    ],
)
def test_cost_is_held_to_its_limits_with_an_allowance_for_noise(workspace, limit, after, expected):
    workspace.cases(numbered(20))
    costing(workspace, "0.01 * (1 + inputs['n'])", cost=limit)
    workspace.record()
    costing(workspace, after, cost=limit)
    assert workspace.check()["verdict"] == expected


def test_an_unknown_cost_is_never_taken_for_zero(workspace, model):
    workspace.cases(numbered(5))
    workspace.prompted(model, "right")
    workspace.record()
    assert workspace.check()["measures"]["cost"]["candidate"] is None
    workspace.prompted(model, "right", gate={"cost": {"max": 1}})
    assert workspace.check()["verdict"] == "error"


def test_reused_trials_are_not_free(workspace, model):
    priced = {"price": {"input": 1000, "output": 1000}}
    workspace.cases(numbered(5))
    workspace.prompted(model, "right", target=priced)
    workspace.record()
    workspace.prompted(model, "right", target=priced, gate={"cost": {"max": 0.01}})
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["calls"]["target"]) == ("block", 0)
    assert verdict["measures"]["cost"]["candidate"] == pytest.approx(0.03)


@pytest.mark.parametrize(
    ("gate", "slower", "expected"),
    [
        ({"latency_p50": {"max_increase": 0}, "latency_p95": {"max_increase": 0}}, 1, "allow"),
        ({"latency_p50": {"max_increase": 0.25}}, 2, "block"),
        ({"latency_p95": {"max": 2.5}}, 1, "allow"),
        ({"latency_p95": {"max": 2.5}}, 2, "block"),
    ],
)
def test_latency_is_held_to_its_limits_with_an_allowance_for_noise(workspace, gate, slower, expected):
    workspace.cases(numbered(100))
    costing(workspace, 0, **gate)
    run, rng = workspace.record(), random.Random(1)
    for name, factor in (("a.json", 1), ("b.json", slower)):
        for trial in (trial for entry in run["cases"] for trial in entry["trials"]):
            trial["output"]["latency"] = factor * rng.lognormvariate(0, 0.4)
        workspace.write(name, json.dumps(run))
    assert workspace.verdict("compare", "a.json", "b.json")["verdict"] == expected


def test_that_cases_differ_in_cost_is_no_excuse_for_passing_a_limit(workspace):
    workspace.cases(numbered(20))
    costing(workspace, "0.005 * (1 + inputs['n'])", cost={"max": 0.09})
    workspace.record()
    costing(workspace, "0.01 * (1 + inputs['n'])", cost={"max": 0.09})
    assert workspace.check()["verdict"] == "block"


@pytest.mark.parametrize(("after", "expected"), [(0.21, "allow"), (2, "block")])
def test_a_limit_that_the_baseline_was_over_still_stops_a_further_rise(workspace, after, expected):
    workspace.cases(numbered(5))
    costing(workspace, 0.2)
    run = workspace.record()
    run["policy"]["cost"]["max"] = 0.1
    workspace.write("baseline.json", json.dumps(run))
    costing(workspace, after, cost={"max": 0.1})
    assert workspace.check()["verdict"] == expected


def test_dropping_a_limit_together_with_its_figure_can_be_accepted(workspace):
    workspace.cases(numbered(5))
    costing(workspace, 0.1, cost={"max": 1})
    workspace.record()
    workspace.configure(target={"python": "app.py:answer", "output": "text"})
    assert workspace.check()["verdict"] == "block"
    assert workspace.check("--accept", "maintainer")["verdict"] == "allow"


@pytest.mark.parametrize(("had_the_limit", "expected"), [(True, "block"), (False, "allow")])
def test_a_rise_that_cannot_be_checked_needs_accepting_unless_the_limit_is_new(workspace, had_the_limit, expected):
    limit = {"cost": {"max_increase": 0.25}}
    workspace.cases(numbered(5))
    workspace.write("app.py", app("'right'"))
    workspace.configure(gate=limit if had_the_limit else {})
    workspace.record()
    costing(workspace, 9, **limit)
    assert workspace.check()["verdict"] == expected
