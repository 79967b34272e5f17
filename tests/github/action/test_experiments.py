import pytest

from tests.support.action import BAD, GOOD, REWORDED, TICKETS, act, route, suite_files
from tests.support.model_server import Answer, chat_reply, error

DEAR, CHEAP, CHEAPEST = "openai/gpt-4o", "openai/gpt-4o-mini", "openai/gpt-4.1-nano"
DOLLARS_A_CALL = {DEAR: 0.004, CHEAP: 0.0005, CHEAPEST: 0.0001}


@pytest.fixture
def suite(workspace, model):
    def reply(body):
        if body["model"] == "gone":
            return error(404, "model_not_found")
        answer = "other" if "nano" in body["model"] and route(body) == "refund" else route(body)
        reply = chat_reply(body["model"], Answer(answer))
        reply["usage"]["cost"] = DOLLARS_A_CALL[f"openai/{body['model']}"]
        return 200, reply

    model.reply = reply
    workspace.cases(TICKETS)
    workspace.prompted(model, GOOD, target={"model": DEAR})


def test_one_table_names_the_cheapest_model_that_passes(workspace, suite):
    reports = ("--json", "result.json", "--markdown", "table.md")
    done = workspace.call("experiment", "--model", CHEAP, "--model", CHEAPEST, *reports)
    print(done.printed, workspace.read("table.md"))

    result = workspace.json("result.json")
    assert (done.code, result["cheapest_passing"]) == (0, CHEAP)
    assert [variant["verdict"] for variant in result["variants"].values()] == ["allow", "block"]
    for text in (done.printed, workspace.read("table.md")):
        assert all(part in text for part in ("`refund`", "-100", "$0.50", "$4.00", "Latency", "Broke"))


def test_a_model_that_cannot_be_reached_loses_none_of_the_others(workspace, suite):
    done = workspace.call("experiment", "--model", "openai/gone", "--model", CHEAP, "--json", "result.json")

    variants = workspace.json("result.json")["variants"]
    assert (done.code, [variant["verdict"] for variant in variants.values()]) == (3, ["error", "allow"])


def test_a_slip_in_the_last_name_costs_no_call(workspace, model, suite):
    assert "absent.md" in workspace.refusal("experiment", "--prompt", "prompt.md", "--prompt", "absent.md")
    assert model.requests == []


def test_a_dispatched_experiment_reuses_the_baseline_and_never_becomes_one(hub, model):
    hub.commit("main", suite_files(model) | {"tries/good.md": REWORDED, "tries/bad.md": BAD})
    act(hub.job("push"))
    model.requests.clear()
    statuses, job = hub.statuses(hub.sha()), hub.job("workflow_dispatch")

    run = act(job, {"prompts": "tries/good.md, tries/bad.md"})

    assert run.exit_code == 0, run.log
    assert "| `tries/good.md` | `tries/bad.md` |" in run.summary
    assert len(model.requests) < 3 * len(TICKETS)
    assert [each.name.split("-")[1] for each in hub.artifacts.values() if each.run is job.workflow_run] == ["report"]
    assert hub.statuses(hub.sha()) == statuses
