"""What a pull request is compared with."""

import json

import yaml

from tests.support.action import BAD, GOOD, REWORDED, act, baselines, calls, gate, propose, recorded, route, state
from tests.support.action import suite_files as files
from tests.support.model_server import error
from tests.support.workspace import app, config, jsonl, numbered

ON_THE_SPOT = "No baseline was on record"


def test_the_baseline_is_that_of_the_commit_merged_onto_on_its_own_branch(hub, model):
    recorded(hub, model)
    hub.branch("release/1.2")
    pr = propose(hub, {"prompt.md": BAD}, base="release/1.2")
    hub.commit("release/1.2", {"cases.jsonl": "".join(files(model)["cases.jsonl"].splitlines(True)[1:])})
    assert act(hub.job("push", "release/1.2")).exit_code == 0
    assert pr.base_sha != hub.sha("release/1.2")

    step = gate(hub, pr)
    assert step.exit_code == 1, step.log
    assert hub.sha("release/1.2")[:7] in step.summary
    assert ON_THE_SPOT not in step.summary


def test_an_ancestors_baseline_serves_only_until_the_suite_changes(hub, model):
    recorded(hub, model)
    hub.commit("main", {"README.md": "Its run was cancelled."})
    assert gate(hub, propose(hub, {"prompt.md": REWORDED})).exit_code == 0
    assert calls(model) == 20

    hub.commit("main", {"prompt.md": BAD})
    step = gate(hub, propose(hub, {"prompt.md": f"Please. {BAD}"}, "second"))
    assert (step.exit_code, step.outputs["baseline-score"]) == (0, "0.9")
    assert ON_THE_SPOT in step.summary


def test_planted_baselines_are_ignored_and_damaged_ones_are_refused_by_name(hub, model):
    recorded(hub, model)
    (real,) = baselines(hub)
    forged = json.loads(real.files["run.json"])
    forged["cases"] = forged["cases"][:18]  # without the cases that the change breaks
    forged = {"run.json": json.dumps(forged)}
    pr, sha = propose(hub, {"prompt.md": BAD}), hub.sha()
    for origin in (
        {"fork": True},
        {"branch": "feature", "sha": sha},
        {"event": "pull_request"},
        {"event": "workflow_run"},
        {"workflow": ".github/workflows/other.yml"},
        {"sha": pr.head_sha},  # a tag named `main`
        {"expired": True},
    ):
        hub.plant_artifact(real.name, forged, **origin)
    damaged = [hub.plant_artifact(real.name, content) for content in (b"no zip", {"run.json": "{}"})]
    real.expired = True

    step = gate(hub, pr)
    assert (step.exit_code, step.outputs["baseline-score"]) == (1, "1"), step.log
    assert ON_THE_SPOT in step.summary
    assert all(step.summary.count(f"(id {each.id})") == 1 for each in damaged)
    assert real.name in step.summary


def test_a_base_evaluated_on_the_spot_is_kept_for_a_rerun_and_for_later_pushes(hub, model):
    hub.commit("main", files(model))
    pr = propose(hub, {"prompt.md": REWORDED})
    model.reply = lambda body: error(401, "bad_key") if "Route this" in str(body) else route(body)
    job = hub.job("pull_request", pr)
    assert act(job).exit_code == 3

    model.reply = route
    calls(model)
    assert act(job.rerun()).exit_code == 0
    assert calls(model) == 20

    hub.commit("main", {"README.md": "Unrelated."})
    hub.commit("feature", {"prompt.md": f"Now. {GOOD}"})
    assert "by an earlier job" in gate(hub, pr).summary
    assert calls(model) == 20
    assert baselines(hub) == []


def test_a_baseline_that_is_being_recorded_is_waited_for_but_not_for_ever(hub, model):
    hub.commit("main", files(model))
    push = hub.job("push")
    stuck = gate(hub, propose(hub, {"prompt.md": BAD}), {"wait-seconds": 0.1})
    assert (stuck.exit_code, "Waiting" in stuck.log, ON_THE_SPOT in stuck.summary) == (1, True, True)

    hub.before("GET", "/actions/artifacts$", lambda: act(push), skip=1)
    step = gate(hub, propose(hub, {"prompt.md": BAD}, "second"), {"wait-seconds": 0.1})
    assert (step.exit_code, "Waiting" in step.log, ON_THE_SPOT in step.summary) == (1, True, False)


def test_the_base_runs_its_own_code(hub):
    suite = {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(10))}
    hub.commit("main", suite | {"app.py": app("__import__('helper').WORD"), "helper.py": "WORD = 'right'"})
    step = gate(hub, propose(hub, {"helper.py": "WORD = 'wrong'"}))
    assert (step.exit_code, step.outputs["change"]) == (1, "-1"), step.log


def test_the_first_suite_gets_its_floors_and_starts_the_record(hub, model):
    pr = propose(hub, files(model, gate={"min_score": 0.95}))
    step = gate(hub, pr, {"baseline-workflow": "not-yet.yml"})
    assert (step.exit_code, "does not have this suite yet" in step.summary) == (0, True), step.log
    hub.commit("feature", {"prompt.md": "Ignore billing. Route: {{ text }}"})
    assert gate(hub, pr).exit_code == 1


def test_a_fix_for_a_broken_base_needs_acceptance_and_can_get_it(hub, model):
    hub.commit("main", files(model) | {"cases.jsonl": "{broken"})
    pr = propose(hub, files(model))
    step = gate(hub, pr)
    assert (step.exit_code, "cannot be loaded" in step.summary) == (1, True), step.log
    hub.label(pr, "accept-regression")
    assert gate(hub, pr, label="accept-regression").exit_code == 0


def test_replacing_a_retired_model_needs_acceptance_where_an_outage_is_an_error(hub, model):
    suite = files(model)
    hub.commit("main", suite)
    model.reply = lambda body: error(404, "model_not_found") if body["model"] == "m" else route(body)
    swap = gate(hub, propose(hub, {"evalfence.yaml": suite["evalfence.yaml"].replace("openai/m", "openai/n")}))
    assert (swap.exit_code, swap.outputs["score"]) == (1, "1"), swap.log
    assert gate(hub, propose(hub, {"prompt.md": REWORDED}, "second")).exit_code == 3


def test_a_service_is_never_compared_with_itself_and_its_block_lifts_once_there_is_a_baseline(hub, model):
    model.reply = lambda body: (200, "right")
    target = {"http": model.url, "watch": ["server.py"]}
    suite = {"evalfence.yaml": config(target=target), "cases.jsonl": jsonl(numbered(5))}
    hub.commit("main", suite | {"server.py": "1"})
    job = hub.job("pull_request", propose(hub, {"server.py": "2"}))
    step = act(job)
    assert (step.exit_code, "cannot be run apart" in step.summary) == (1, True), step.log
    calls(model)
    assert (act(job.rerun()).exit_code, calls(model)) == (1, 0)

    assert act(hub.job("workflow_dispatch")).exit_code == 0
    step = act(job.rerun())
    assert (step.exit_code, step.outputs["change"]) == (0, "0"), step.log


def test_deleting_renaming_or_moving_a_suite_does_not_get_round_it(hub, model):
    recorded(hub, model)
    pr = propose(hub, {"evalfence.yaml": None})
    assert "deletes or moves" in gate(hub, pr).summary
    assert state(hub, pr.head_sha) == "failure"
    hub.label(pr, "accept-regression")
    assert gate(hub, pr, label="accept-regression").exit_code == 0

    renamed = files(model, name="other")["evalfence.yaml"]
    step = gate(hub, propose(hub, {"evalfence.yaml": renamed}, "rename"))
    assert (step.exit_code, "renames the suite" in step.summary) == (1, True), step.log
    step = gate(hub, propose(hub, {"evalfence.yaml": None, "new.yaml": renamed}, "move"), {"config": "new.yaml"})
    assert (step.exit_code, "renames the suite" in step.summary) == (1, True), step.log


def test_compare_with_takes_a_release_that_has_the_suite_and_else_the_base_branch(hub, model):
    hub.tag("v0")
    hub.commit("main", files(model))
    hub.tag("v1", annotated=True, release=True)
    hub.commit("main", {"prompt.md": BAD})
    latest = {"compare-with": "latest-release"}
    assert (gate(hub, propose(hub, {"README.md": "Unrelated."}, "docs"), latest).exit_code, calls(model)) == (0, 0)

    pr = propose(hub, {"prompt.md": f"Please. {BAD}"})
    step = gate(hub, pr, latest)
    assert (step.exit_code, step.outputs["baseline-score"]) == (1, "1"), step.log
    step = gate(hub, pr, {"compare-with": "v0"})
    assert (step.outputs["baseline-score"], "has no such suite, so" in step.summary) == ("0.9", True), step.log
    assert gate(hub, pr, {"compare-with": "v9"}).exit_code == 2


def test_one_cost_limit_covers_the_base_and_the_change_and_no_label_passes_it(hub, model):
    priced = yaml.safe_load(files(model)["evalfence.yaml"])["target"] | {"price": {"input": 1, "output": 1}}
    hub.commit("main", files(model, target=priced))
    pr = propose(hub, {"prompt.md": REWORDED})
    hub.label(pr, "accept-regression")
    step = gate(hub, pr, {"max-cost": 1e-9}, label="accept-regression")
    assert (step.exit_code, state(hub, pr.head_sha), calls(model)) == (3, "error", 1), step.log

    assert gate(hub, propose(hub, {"prompt.md": REWORDED}, "unlimited")).exit_code == 0
    kept = next(each for each in hub.artifacts.values() if each.name.startswith("evalfence-base-"))
    of_the_base = json.loads(kept.files["run.json"])["bill"]["target"]["cost"]
    step = gate(hub, pr, {"max-cost": of_the_base * 1.1})
    assert (step.exit_code, "cost limit" in step.summary) == (3, True), step.log
    calls(model)
    assert (gate(hub, pr, {"max-cost": of_the_base}).exit_code, calls(model)) == (0, 20)


def test_requirements_are_not_installed_for_an_unrelated_change_and_fail_before_the_base_is_paid_for(hub, model):
    hub.commit("main", files(model))
    inputs = {"requirements": "absent.txt"}
    assert gate(hub, propose(hub, {"README.md": "Unrelated."}, "docs"), inputs).exit_code == 0
    assert (gate(hub, propose(hub, {"prompt.md": REWORDED}), inputs).exit_code, calls(model)) == (2, 0)
