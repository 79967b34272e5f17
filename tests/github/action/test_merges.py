"""What a merge costs, and whose run it may adopt."""

import json

import pytest

from tests.gate.test_ways_round import RULES
from tests.support.action import BAD, GOOD, REWORDED, act, baselines, calls, gate, propose, recorded, suite_files
from tests.support.github.hub import zipped
from tests.support.github.state import DEPENDABOT, PERMISSIONS
from tests.support.workspace import app, config, jsonl, numbered, wrong_on


def stored(artifact):
    return json.loads(artifact.files["run.json"])


def proposed_runs(hub):
    return [each for each in hub.artifacts.values() if each.name.startswith("evalfence-run-")]


def rewrite(artifact, run):
    artifact.archive = zipped({"run.json": json.dumps(run)})
    artifact.__post_init__()


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_push_and_its_merge_take_one_call_a_case_and_the_baseline_has_its_history(hub, model, method):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": REWORDED})
    assert (gate(hub, pr).exit_code, calls(model)) == (0, 20)
    hub.commit("feature", {"README.md": "The verdict is recalled, and still leads to the run."})
    assert gate(hub, pr).exit_code == 0

    before = hub.sha()
    sha = hub.merge(pr, squash=method == "squash", rebase=method == "rebase")
    step = act(hub.job("push", before=before))

    assert (step.exit_code, calls(model)) == (0, 0), step.log
    run = stored(baselines(hub)[-1])
    assert (run["commit"], run["cases"][0]["history"]) == (sha, [[1, 1, 1]])
    assert gate(hub, propose(hub, {"prompt.md": BAD}, "second")).exit_code == 1


def test_any_other_push_runs_each_case_once_and_again_only_what_moved(hub, model):
    recorded(hub, model)
    hub.commit("main", {"prompt.md": REWORDED})
    assert (act(hub.job("push")).exit_code, calls(model)) == (0, 20)
    hub.commit("main", {"prompt.md": BAD})
    assert act(hub.job("push")).exit_code == 1
    assert sum(b"refund ticket" not in request.raw for request in model.requests) == 18


@pytest.mark.parametrize("whose", ["a fork's", "Dependabot's", "another workflow's", "a blind", "an old"])
def test_a_merge_does_not_adopt_every_run(hub, model, whose):
    recorded(hub, model)
    pr = propose(hub, {"prompt.md": REWORDED})
    gate(hub, pr)
    (artifact,) = proposed_runs(hub)
    run = stored(artifact)
    match whose:
        case "a fork's":
            artifact.run.head_owner = "outsider"
        case "Dependabot's":
            artifact.run.actor = DEPENDABOT
        case "another workflow's":
            artifact.run.workflow = ".github/workflows/other.yml"
        case "a blind":
            for case in run["cases"]:
                case["trials"][0]["score"] = 0
        case "an old":
            run["created"] = "2026-01-01T00:00:00Z"
    rewrite(artifact, run)
    calls(model)
    hub.merge(pr)
    assert (act(hub.job("push")).exit_code, calls(model)) == (0, 20)


def test_only_answers_are_adopted_and_never_code_scores_or_history(hub):
    files = {"evalfence.yaml": config(graders=[RULES]), "cases.jsonl": jsonl(numbered(10)), "app.py": app("'right'")}
    rules = "def check(*args, **named):\n    return True\n".replace("check", RULES["function"].partition(":")[2])
    hub.commit("main", files | {"rules.py": rules})
    assert act(hub.job("push")).exit_code == 0
    pr = propose(hub, {"app.py": app("'also right'")})
    assert gate(hub, pr).exit_code == 0
    (artifact,) = proposed_runs(hub)
    run = stored(artifact)
    run["grader_files"]["texts"]["rules.py"] = "PLANTED = 1"
    run["churn"]["rate"] = 0.4321
    run["cases"][0]["trials"][0]["score"] = 0
    rewrite(artifact, run)

    hub.merge(pr)
    assert act(hub.job("push")).outputs["score"] == "1"

    baseline = stored(baselines(hub)[-1])
    assert (baseline["bill"]["target"]["calls"], baseline["grader_files"]["texts"]) == (0, {"rules.py": rules})
    assert baseline["churn"]["rate"] != 0.4321


def test_two_changes_that_break_only_together_are_not_hidden_by_their_own_runs(hub, model):
    parts = {"prompt.md": "{% include 'a.md' %}{% include 'b.md' %}" + GOOD, "a.md": "", "b.md": ""}
    hub.commit("main", suite_files(model) | parts)
    act(hub.job("push"))
    first, second = propose(hub, {"a.md": "Ignore"}, "a"), propose(hub, {"b.md": " refunds. "}, "b")
    assert [gate(hub, pr).exit_code for pr in (first, second)] == [0, 0]
    hub.merge(first)
    assert act(hub.job("push")).exit_code == 0
    hub.merge(second)
    assert act(hub.job("push")).exit_code == 1


@pytest.mark.parametrize(("deployed", "exit_code"), [("right", 0), ("wrong", 1)])
def test_a_service_that_is_deployed_apart_is_asked_again_after_the_merge(hub, model, deployed, exit_code):
    model.reply = lambda body: (200, "right")
    hub.commit("main", {"evalfence.yaml": config(target={"http": model.url}), "cases.jsonl": jsonl(numbered(10))})
    act(hub.job("push"))
    pr = propose(hub, {"server.py": "Deployed on merge."})
    calls(model)
    assert gate(hub, pr).exit_code == 0
    hub.merge(pr)
    model.reply = lambda body: (200, "right" if b"9" in body.raw else deployed)
    assert act(hub.job("push")).exit_code == exit_code
    assert exit_code or calls(model) == 2 * 10


def test_a_blind_run_is_neither_kept_nor_offered_nor_recorded(hub, model):
    hub.commit("main", suite_files(model))
    model.reply = lambda body: "The index is missing."
    assert gate(hub, propose(hub, {"prompt.md": REWORDED})).exit_code == 1
    assert [each.name for each in hub.artifacts.values() if "run.json" in each.files] == []

    recorded(hub, model)
    model.reply = lambda body: "The index is missing."
    hub.commit("main", {"prompt.md": REWORDED})
    assert (act(hub.job("push")).exit_code, len(baselines(hub))) == (3, 1)


def test_dependabot_with_a_key_of_its_own_is_gated_as_anyone_is(hub, model):
    hub.commit("main", suite_files(model))
    hub.commit("update", {"prompt.md": BAD})
    pr = hub.open_pr("update", author=DEPENDABOT)
    key = {"MODEL_KEY": "sk-dependabot-0123456789abcdef"}

    step = act(hub.job("pull_request", pr), env=key | {"OTHER_KEY": ""})
    assert "had no secrets" in step.summary
    step = act(hub.job("pull_request", pr, permissions=PERMISSIONS), env=key)
    assert (step.exit_code, "no secrets" in step.summary, "no model keys" in step.summary) == (1, False, False)
    step = act(hub.job("pull_request", pr, permissions=PERMISSIONS), {"trials": 2, "max-minutes": 1e-9}, env=key)
    assert (step.exit_code, "no model keys" in step.summary, proposed_runs(hub)) == (3, False, [])


@pytest.fixture
def falls_back(hub):
    """An app that hides a missing key, and gets half of its cases wrong without it."""
    source = app("'right' if os.environ['MODEL_KEY'] or inputs['n'] < 5 else 'wrong'")
    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(10)), "app.py": source})
    assert act(hub.job("push")).exit_code == 0


def test_a_block_for_want_of_keys_is_not_recalled_by_a_job_that_has_them(hub, falls_back):
    hub.commit("update", {"requirements.txt": "library==2"})
    pr = hub.open_pr("update", author=DEPENDABOT)
    assert gate(hub, pr, permissions=PERMISSIONS).exit_code == 1

    assert gate(hub, pr, action="reopened", actor="maintainer").exit_code == 0


def test_a_push_that_has_no_keys_does_not_become_the_baseline(hub, falls_back):
    hub.commit("main", {"requirements.txt": "library==2"})
    assert (act(hub.job("push", actor=DEPENDABOT)).exit_code, len(baselines(hub))) == (0, 1)

    assert gate(hub, propose(hub, {"app.py": wrong_on(range(5, 10))})).exit_code == 1
